#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <saltus/export.hpp>

#include "base/ranks.hpp"
#include "base/write_file.hpp"
#include "jobs/export/writers.hpp"
#include "scene/inspect.hpp"

namespace saltus {
namespace {

namespace fs = std::filesystem;

std::string choose_model(const Node& models, const std::string& key, const std::string& asked) {
  std::vector<std::string> names;
  for (const std::string& name : models.keys) {
    if (models[name][key]) names.push_back(name);
  }
  if (names.empty()) {
    throw InputError(
        fmt::format("no model of the scene has `{}`; the export edits the robot's own file, and converts none", key));
  }
  if (std::ranges::count(names, asked) > 0) return asked;
  if (!asked.empty())
    throw InputError(fmt::format("'{}' is no model with `{}`{}", asked, key, suggestion(asked, names)));
  if (names.size() > 1) {
    throw InputError(
        fmt::format("several models have `{}` ({}); choose one with --model", key, fmt::join(names, ", ")));
  }
  return names.front();
}

fs::path resolved(const fs::path& file) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(file, ignored).parent_path(), ignored) / file.filename();
}

}  // namespace

Exported export_robot(const Scene& scene, const fs::path& file, const ExportOptions& options) {
  const bool urdf = options.format == RobotFormat::urdf;
  const std::string key = urdf ? "urdf" : "mjcf";
  RobotNumbers numbers(scene, choose_model(document(scene)["model"], key, options.model));
  const RobotFile edited = (urdf ? edited_urdf : edited_mjcf)(resolved(numbers.table()[key].as_file()),
                                                              resolved(file).parent_path(), numbers);
  for (const fs::path& source : edited.sources) {
    std::error_code missing;
    if (!fs::equivalent(source, file, missing)) continue;
    throw InputError(file.string() + " is the robot's own file, so it is not overwritten; name a new file to write");
  }
  if (rank() == 0) write_file(file, edited.text);
  return numbers.account();
}

}  // namespace saltus
