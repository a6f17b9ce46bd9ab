// What a scene is built from, and what its tables share while that goes on.
#pragma once

#include <functional>
#include <mutex>
#include <saltus/plugin/node.hpp>
#include <saltus/recording.hpp>

#include "scene/schema.hpp"

namespace saltus::inline scene {

/// What is slow to read, kept once for all instances of a scene. Safe to use from any thread.
class SharedCache {
 public:
  std::shared_ptr<const void> get(const std::string& key, const std::function<std::shared_ptr<const void>()>& make);

 private:
  std::recursive_mutex mutex_;
  std::map<std::string, std::shared_ptr<const void>> made_;
};

/// All that a scene is built from.
struct SceneSource {
  Node root;
  std::vector<std::filesystem::path> plugin_paths;
  std::shared_ptr<const Recording> recording;  ///< The one being followed, if any.
  std::shared_ptr<SharedCache> cache = std::make_shared<SharedCache>();
};

/// What the tables of one scene share while they are read.
struct Reading {
  const SceneSource& source;
  Schema schema;
  std::size_t dimension = 0;  ///< Zero until settle_dimension().
  double duration = 0;
  long steps = 0;
  std::size_t numbers = 0;  ///< In all parameters so far.

  /// The spatial vectors seen so far, with their lengths.
  std::vector<std::pair<const Node*, std::size_t>> vectors;
  /// Takes the length that most vectors have, and refuses the others.
  void settle_dimension();
};

}  // namespace saltus::inline scene
