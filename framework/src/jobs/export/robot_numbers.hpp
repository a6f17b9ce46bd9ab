// A model's numbers in a scene, beside those that its robot's file gives.
#pragma once

#include <optional>
#include <saltus/export.hpp>
#include <saltus/plugin/node.hpp>
#include <set>

namespace saltus::inline jobs {

/// Keys are paths without the model's name, such as `hand.mass`.
class RobotNumbers {
 public:
  RobotNumbers(const Scene& scene, std::string model);

  const Scene& scene() const { return scene_; }
  /// The model's table.
  const Node& table() const;
  bool has(const std::string& key) const { return known_.contains(key); }
  Array get(const std::string& key) const { return scene_.get(model_ + '.' + key); }
  /// Whether the scene's value is not the file's. Asking counts as writing it.
  bool take(const std::string& key);
  /// One of the `count` numbers of a key such as `damping`, if it is not the file's.
  std::optional<double> take(const std::string& key, std::size_t index, std::size_t count);
  /// Undoes take(), for a number that the format cannot hold.
  void leave(const std::string& key) { left_.insert(key); }

  /// What was written, and a warning of what was not.
  Exported account() const;

  std::vector<std::string> warnings;
  std::vector<std::string> also_written;  ///< Paths outside the model.

 private:
  Scene scene_, filed_;
  std::string model_;
  std::set<std::string> known_, differing_, taken_, left_;
};

}  // namespace saltus::inline jobs
