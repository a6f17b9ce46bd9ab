// Reads a scene with its overrides, and checks the tables of all jobs, so that any command refuses a typo in one.
#include <fmt/format.h>

#include "formats/document/document.hpp"
#include "formats/recording/format.hpp"
#include "jobs/learn/collect_settings.hpp"
#include "jobs/solve/settings.hpp"
#include "scene/program.hpp"
#include "scene/robot_file.hpp"

namespace saltus {
namespace {

Scene checked_scene(Node root, const LoadOptions& options, const std::filesystem::path& folder) {
  // Indexed paths need the rest of the scene, so they wait, unless a later override replaces their whole value.
  std::vector<std::pair<std::string, std::string>> indexed;
  for (const std::string& assignment : options.overrides) {
    const std::size_t equals = assignment.find('=');
    const std::size_t first = assignment.find_first_not_of(' ');
    if (equals == std::string::npos || first >= equals)
      throw InputError(fmt::format("--set {}: write PATH=VALUE, as in ball.mass=2", assignment));
    const std::string path = assignment.substr(first, assignment.find_last_not_of(' ', equals - 1) + 1 - first);
    const std::string text = assignment.substr(equals + 1);
    if (looks_indexed(path)) {
      indexed.emplace_back(path, text);
    } else {
      std::erase_if(indexed, [&](const auto& waiting) { return waiting.first.starts_with(path + '.'); });
      put(root, path, parse_value(text, folder));
    }
  }
  Scene scene = SceneAccess::make({std::move(root), options.plugin_paths});
  for (const auto& [path, text] : indexed) scene.configure(path, text);
  SceneAccess::program(scene)->schema();
  check_optimize_table(scene);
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
