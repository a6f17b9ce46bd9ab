#include "scene/wildcards.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <optional>
#include <set>

#include "scene/program.hpp"

namespace saltus::inline scene {
namespace {

using Words = std::vector<std::string>;
constexpr std::string_view inertial_key = ".inertial";

Words words_of(const std::string& path) {
  Words words(1);
  for (const char letter : path) letter == '.' ? void(words.emplace_back()) : words.back().push_back(letter);
  return words;
}

bool word_matches(const std::string& pattern, const std::string& word) {
  std::string escaped;  // Only `*` is special.
  for (const char letter : pattern) escaped += letter == '*' ? std::string("*") : std::string{'\\', letter};
  return fnmatch(escaped.c_str(), word.c_str(), 0) == 0;
}

/// The quantity's path with the pattern's indices, if the pattern names it.
std::optional<std::string> match(const Scene& scene, const Words& pattern, const Quantity& quantity) {
  const Words words = words_of(quantity.path);
  if (words.size() > pattern.size() || pattern.size() > words.size() + quantity.shape.size()) return std::nullopt;
  if (!std::equal(words.begin(), words.end(), pattern.begin(),
                  [](const std::string& word, const std::string& wanted) { return word_matches(wanted, word); })) {
    return std::nullopt;
  }
  std::size_t end = pattern.size();
  while (end > words.size() && pattern[end - 1] == "*") --end;
  std::string path = quantity.path;
  for (std::size_t i = words.size(); i < end; ++i) {
    if (pattern[i] != "*" && !is_index(pattern[i])) return std::nullopt;
    path += '.' + (pattern[i] == "*" ? fmt::format("0:{}", quantity.shape[i - words.size()]) : pattern[i]);
  }
  try {
    scene.describe(path);
  } catch (const InputError&) {  // It has no such index.
    return std::nullopt;
  }
  return path;
}

Words inputs_matching(const Scene& scene, const std::string& pattern) {
  const Words words = words_of(pattern);
  Words paths;
  for (const Quantity& quantity : scene.quantities()) {
    if (quantity.role == Quantity::Role::result) continue;
    if (std::optional<std::string> path = match(scene, words, quantity)) paths.push_back(std::move(*path));
  }
  return paths;
}

Words inertial_paths(const Scene& scene, const std::string& bodies) {
  const Schema& schema = SceneAccess::program(scene)->schema();
  Words paths;
  for (const std::string& inertia : inputs_matching(scene, bodies + ".inertia")) {
    const std::string body = inertia.substr(0, inertia.rfind('.'));
    if (schema.find(body + ".mass") == nullptr) continue;
    if (is_pattern(bodies) && scene.get(body + ".mass")[0] == 0) continue;  // A mere frame, such as a tool's.
    for (const char* key : {".mass", ".center_of_mass", ".inertia"}) {
      if (schema.find(body + key) != nullptr) paths.push_back(body + key);
    }
  }
  return paths;
}

using PathValues = std::vector<std::pair<std::string, const Node*>>;

void add_leaves(const Node& node, const std::string& path, PathValues& leaves) {
  if (node && node.kind != Node::Kind::table) leaves.emplace_back(path, &node);
  for (std::size_t i = 0; i < node.keys.size(); ++i) {
    add_leaves(node.items[i], path.empty() ? node.keys[i] : path + "." + node.keys[i], leaves);
  }
}

}  // namespace

bool is_pattern(std::string_view path) {
  return path.find('*') != std::string_view::npos || path.ends_with(inertial_key);
}

std::vector<std::string> paths_matching(const Scene& scene, const std::string& path) {
  if (!is_pattern(path) || SceneAccess::program(scene)->schema().find(path) != nullptr) return {path};
  const bool inertial = path.ends_with(inertial_key);
  Words paths = inertial ? inertial_paths(scene, path.substr(0, path.size() - inertial_key.size()))
                         : inputs_matching(scene, path);
  if (paths.empty()) {
    throw InputError(fmt::format("{}: no {} of the scene matches this; `*` stands for one word, as in arm.*.{}", path,
                                 inertial ? "body or link" : "input", inertial ? "inertial" : "mass"));
  }
  return paths;
}

std::vector<std::string> paths_matching(const Scene& scene, const std::vector<std::string>& paths) {
  std::set<std::string> taken(paths.begin(), paths.end());
  Words all;
  for (const std::string& path : paths) {
    for (std::string& found : paths_matching(scene, path)) {
      if (found == path || taken.insert(found).second) all.push_back(std::move(found));
    }
  }
  return all;
}

PathValues values_by_path(const Scene& scene, const Node& table) {
  PathValues leaves, values;
  add_leaves(table, "", leaves);
  std::stable_partition(leaves.begin(), leaves.end(), [](const auto& leaf) { return is_pattern(leaf.first); });
  for (const auto& [pattern, node] : leaves) {
    try {
      for (std::string& path : paths_matching(scene, pattern)) values.emplace_back(std::move(path), node);
    } catch (const InputError& error) {
      node->fail(error.what());
    }
  }
  return values;
}

}  // namespace saltus::inline scene
