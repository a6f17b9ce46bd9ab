#include "jobs/export/robot_numbers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "formats/document/document.hpp"
#include "scene/inspect.hpp"
#include "scene/program.hpp"

namespace saltus::inline jobs {
namespace {

/// The scene with the model's table cut down to the keys that choose its joints and place it.
Scene as_filed(const Scene& scene, const std::string& model) {
  constexpr std::array kept{"type",     "urdf",     "mjcf",   "joints",  "locked", "shapes",        "keyframe",
                            "position", "velocity", "torque", "control", "limits", "base_position", "base_orientation"};
  Node root = document(scene);
  const Node whole = root["model"][model];
  Node table = whole;
  table.keys.clear();
  table.items.clear();
  for (const char* key : kept) {
    if (!whole[key]) continue;
    table.keys.emplace_back(key);
    table.items.push_back(whole[key]);
  }
  put(root, "model." + model, std::move(table));
  return SceneAccess::make({std::move(root), plugin_paths(scene)});
}

double each(const Array& value, std::size_t index) { return value[value.size() == 1 ? 0 : index]; }

bool same_numbers(const Array& a, const Array& b) {
  if (a.size() != b.size() && std::min(a.size(), b.size()) != 1) return false;
  for (std::size_t i = 0; i < std::max(a.size(), b.size()); ++i) {
    if (each(a, i) != each(b, i)) return false;
  }
  return true;
}

}  // namespace

RobotNumbers::RobotNumbers(const Scene& scene, std::string model)
    : scene_(scene), filed_(as_filed(scene, model)), model_(std::move(model)) {
  for (const Quantity& quantity : filed_.quantities()) {
    if (quantity.role != Quantity::Role::parameter || !quantity.path.starts_with(model_ + '.')) continue;
    const std::string key = quantity.path.substr(model_.size() + 1);
    known_.insert(key);
    if (!same_numbers(scene_.get(quantity.path), filed_.get(quantity.path))) differing_.insert(key);
  }
}

const Node& RobotNumbers::table() const { return document(scene_)["model"][model_]; }

bool RobotNumbers::take(const std::string& key) {
  if (!differing_.contains(key)) return false;
  taken_.insert(key);
  return true;
}

std::optional<double> RobotNumbers::take(const std::string& key, std::size_t index, std::size_t count) {
  if (!take(key)) return std::nullopt;
  const Array now = get(key), before = filed_.get(model_ + '.' + key);
  if ((now.size() != 1 && now.size() != count) || (before.size() != 1 && before.size() != count)) {
    throw InputError(
        fmt::format("{}.{}: its numbers cannot be matched to the {} of the file's joints", model_, key, count));
  }
  if (each(now, index) == each(before, index)) return std::nullopt;
  return each(now, index);
}

Exported RobotNumbers::account() const {
  Exported exported{.model = model_, .written = also_written, .warnings = warnings};
  std::vector<std::string> unwritten;
  for (const std::string& key : differing_) {
    (taken_.contains(key) && !left_.contains(key) ? exported.written : unwritten).push_back(model_ + '.' + key);
  }
  if (!unwritten.empty()) {
    exported.warnings.push_back(fmt::format(
        "the file has no place for {}, so set that in your own tool as the scene does", fmt::join(unwritten, ", ")));
  }
  return exported;
}

}  // namespace saltus::inline jobs
