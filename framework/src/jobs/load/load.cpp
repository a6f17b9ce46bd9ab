// Reads a scene with its overrides, and checks the tables of all jobs, so that any command refuses a typo in one.
#include <fmt/format.h>
#include <fnmatch.h>

#include "formats/document/document.hpp"
#include "formats/document/labels.hpp"
#include "formats/recording/format.hpp"
#include "jobs/learn/collect_settings.hpp"
#include "jobs/solve/worlds.hpp"
#include "scene/program.hpp"
#include "scene/robot_file.hpp"
#include "scene/wildcards.hpp"

namespace saltus {
namespace {

/// The last override wins, so one that a waiting pattern may also name must wait behind it.
bool follows_pattern(const std::vector<std::pair<std::string, std::string>>& waiting, const std::string& path) {
  return std::ranges::any_of(waiting, [&](const auto& earlier) {
    return is_pattern(earlier.first) && fnmatch(earlier.first.c_str(), path.c_str(), 0) == 0;
  });
}

Scene checked_scene(Node root, const LoadOptions& options, const std::filesystem::path& folder) {
  // Indexed paths and patterns need the rest of the scene, so they wait, unless a later override replaces their whole
  // value.
  std::vector<std::pair<std::string, std::string>> indexed;
  for (const std::string& assignment : options.overrides) {
    const std::size_t equals = assignment.find('=');
    const std::size_t first = assignment.find_first_not_of(' ');
    if (equals == std::string::npos || first >= equals)
      throw InputError(fmt::format("--set {}: write PATH=VALUE, as in ball.mass=2", assignment));
    const std::string path = assignment.substr(first, assignment.find_last_not_of(' ', equals - 1) + 1 - first);
    const std::string text = assignment.substr(equals + 1);
    // A table such as `bounds` has patterns as its keys.
    const bool pattern = is_pattern(path) && !is_reserved(path.substr(0, path.find('.')));
    if (pattern || looks_indexed(path) || follows_pattern(indexed, path)) {
      indexed.emplace_back(path, text);
    } else {
      std::erase_if(indexed, [&](const auto& waiting) { return waiting.first.starts_with(path + '.'); });
      put(root, path, parse_value(text, folder));
    }
  }
  Scene scene = SceneAccess::make({std::move(root), options.plugin_paths});
  for (const auto& [pattern, text] : indexed) {
    const bool reserved = is_reserved(pattern.substr(0, pattern.find('.')));
    for (const std::string& path : reserved ? std::vector{pattern} : paths_matching(scene, pattern))
      scene.configure(path, text);
  }
  SceneAccess::program(scene)->schema();
  check_optimize_table(scene);
  check_randomize_table(scene);
  check_collect_table(scene);
  read_recording_format(SceneAccess::program(scene)->source().root["recording"]);
  return scene;
}

}  // namespace

Scene Scene::load(const std::filesystem::path& file, const LoadOptions& options) {
  return checked_scene(is_robot_file(file) ? robot_document(file) : read_document(file), options, file.parent_path());
}

Scene Scene::parse(std::string_view toml, const LoadOptions& options) {
  return checked_scene(parse_document(toml), options, {});
}

}  // namespace saltus
