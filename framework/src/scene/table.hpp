// Reads one plugin's table of a scene into the schema. It knows no scalar; binder.hpp connects it to the members.
#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <saltus/plugin/parameters.hpp>
#include <saltus/recording.hpp>

#include "scene/schema.hpp"

namespace saltus {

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

  /// The spatial vectors seen so far, with their lengths.
  std::vector<std::pair<const Node*, std::size_t>> vectors;
  /// Takes the length that most vectors have, and refuses the others.
  void settle_dimension();
};

class Table {
 public:
  enum class Form { number, vector, tensor, signal };

  /// `node` may be missing. `parent` gives the origin for messages then.
  Table(Reading& reading, const Node& node, const Node& parent, std::string name);

  const std::string& name() const { return name_; }
  Reading& reading() const { return reading_; }
  Entry& entry(std::size_t id) const { return reading_.schema.entries[id]; }
  /// The key may have dots. A missing node has its path and origin all the same.
  const Node& node(std::string_view key) const;

  /// Reads a real-valued key into a new entry, and returns that.
  std::size_t parameter(std::string_view key, const Spec& spec, Form form);
  /// Marks a key as known, but not differentiable.
  const Node& option(std::string_view key);
  std::size_t result(std::string_view key, const Extents& shape, const Spec& spec, Source source);

  void expect(std::size_t id, const std::vector<Extents>& shapes);
  void expect_signal(std::size_t id, const Extents& piece);
  void assign(std::size_t id, Array numbers);
  [[noreturn]] void fail(std::size_t id, std::string_view message) const;
  void warn(std::string_view message) const;

  /// Refuses unknown keys. Until `built`, it spares tables, which build() may still claim.
  void check_keys(bool built) const;
  /// After check_keys(false), so that a misspelt key is reported as that, and not as a missing one.
  void check_required() const;

 private:
  const Node& node_of(std::size_t id) const;
  std::shared_ptr<const Array> numbers_in(const Node& node, const Range& range) const;
  void check_keys_in(const Node& table, const std::string& prefix, bool built) const;
  void follow_recording(Entry& signal, const Array& recorded) const;

  Reading& reading_;
  const Node& node_;
  std::string name_, origin_;
  std::vector<std::string> known_, required_;
  mutable std::list<Node> missing_;
};

}  // namespace saltus
