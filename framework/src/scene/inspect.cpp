#include "scene/inspect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "scene/assembly.hpp"
#include "scene/program.hpp"
#include "scene/wildcards.hpp"

namespace saltus::inline scene {

Quantity input_named(const Scene& scene, const std::string& path, const Node& written) {
  Quantity quantity;
  try {
    quantity = scene.describe(path);
  } catch (const InputError& error) {
    written.fail(error.what());
  }
  if (quantity.role == Quantity::Role::result) {
    written.fail("'" + path + "' is a result, which cannot be set; name an input instead");
  }
  return quantity;
}

std::vector<std::string> listed_variables(const Scene& scene) {
  const Node& node = document(scene)["optimize"]["variables"];
  std::vector<std::string> paths;
  if (!node) return paths;
  for (const Node& item : node.kind == Node::Kind::text ? std::vector{node} : node.as_list()) {
    const std::string& path = item.as_text();
    if (!is_pattern(path)) input_named(scene, path, node);
    if (std::ranges::find(paths, path) != paths.end()) node.fail(fmt::format("lists '{}' twice; remove one", path));
    paths.push_back(path);
  }
  try {
    return paths_matching(scene, paths);
  } catch (const InputError& error) {
    node.fail(error.what());
  }
}

std::vector<std::string> variables_or_default(const Scene& scene, const std::vector<std::string>& asked) {
  if (!asked.empty()) return paths_matching(scene, asked);
  std::vector<std::string> listed = listed_variables(scene);
  if (listed.empty()) {
    throw InputError("there is nothing to vary; give --wrt PATH, or list paths as `variables` under [optimize]");
  }
  return listed;
}

std::string whole_path(const Scene& scene, const std::string& path) {
  const Schema& schema = SceneAccess::program(scene)->schema();
  return schema.entries[schema.any(path).entry].quantity.path;
}

std::vector<std::pair<std::size_t, std::size_t>> common_numbers(const Scene& scene, const std::string& a,
                                                                const std::string& b) {
  const Schema& schema = SceneAccess::program(scene)->schema();
  const Selection first = schema.input(a), second = schema.input(b);
  std::vector<std::pair<std::size_t, std::size_t>> common;
  if (first.entry != second.entry) return common;
  // The indices of a selection rise.
  const std::size_t first_count = element_count(first.quantity.shape),
                    second_count = element_count(second.quantity.shape);
  for (std::size_t i = 0, j = 0; i < first_count && j < second_count;) {
    if (first.index(i) == second.index(j)) {
      common.emplace_back(i++, j++);
    } else {
      ++(first.index(i) < second.index(j) ? i : j);
    }
  }
  return common;
}

std::vector<std::string> number_names(const Scene& scene, const std::string& path) {
  Quantity quantity = scene.describe(path);
  quantity.shape_in_time = quantity.shape;
  return quantity.components();
}

std::vector<TrackedPath> tracked_paths(const Scene& scene) {
  const Schema& schema = SceneAccess::program(scene)->schema();
  std::vector<TrackedPath> paths;
  for (const Tracked& compared : schema.tracked) {
    const Selection& selection = compared.selection;
    TrackedPath& tracked = paths.emplace_back(
        TrackedPath{compared.loss, selection.quantity.path, schema.entries[selection.entry].quantity.path});
    for (std::size_t i = 0; i < element_count(selection.quantity.shape_in_time); ++i)
      tracked.indices.push_back(selection.index(i));
  }
  return paths;
}

std::vector<std::string> loss_names(const Scene& scene, bool tracking) {
  const std::vector<Tracked>& tracked = SceneAccess::program(scene)->schema().tracked;
  std::vector<std::string> names;
  for (const std::string& name : document(scene)["loss"].keys) {
    if ((std::ranges::count(tracked, name, &Tracked::loss) > 0) == tracking) names.push_back(name);
  }
  return names;
}

std::function<double(long, std::size_t)> signal_reader(const Scene& scene, const std::string& path) {
  const std::shared_ptr<Program>& program = SceneAccess::program(scene);
  const Pieces pieces = program->schema().find(path)->pieces;
  return [program, pieces, numbers = scene.get(path)](long step, std::size_t i) {
    const auto [index, blend] = program->timeline().piece(pieces, step);
    const std::size_t width = numbers.size() / pieces.count;
    return std::lerp(numbers[index * width + i], numbers[(index + 1) % pieces.count * width + i], blend);
  };
}

const Node& document(const Scene& scene) { return SceneAccess::program(scene)->source().root; }

const std::vector<std::filesystem::path>& plugin_paths(const Scene& scene) {
  return SceneAccess::program(scene)->source().plugin_paths;
}

bool has_fixed_frame_time(const Scene& scene) { return SceneAccess::program(scene)->has_fixed_frame_time(); }

Scene with_tables_for(Scene scene, const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    const std::size_t last_dot = path.find('.', path.find('.') + 1);
    if (!path.starts_with("contact.") || last_dot == std::string::npos) continue;
    const std::string table = path.substr(0, last_dot);
    const Schema& schema = SceneAccess::program(scene)->schema();
    const bool known = std::any_of(schema.entries.begin(), schema.entries.end(), [&](const Entry& entry) {
      return entry.quantity.path == table || entry.quantity.path.starts_with(table + '.');
    });
    if (!known && !schema.options.contains(table) && !document(scene)["contact"][table.substr(table.find('.') + 1)])
      scene.configure(table, "{}");
  }
  return scene;
}

std::vector<std::string> variable_warnings(const Scene& scene, const std::vector<std::string>& paths) {
  const Schema& schema = SceneAccess::program(scene)->schema();
  std::vector<std::string> warnings;
  for (const std::string& path : paths) {
    if (!schema.entries[schema.input(path).entry].idle) continue;
    warnings.push_back(path + " belongs to a contact model that is not in use, so it has no effect");
  }
  return warnings;
}

void require_movable(const Scene& scene, const std::string& path) {
  const Entry* entry = SceneAccess::program(scene)->schema().find(path);
  if (entry != nullptr && entry->follows && !entry->idle && path.starts_with("contact.") &&
      !scene.describe(path).given) {
    throw InputError(
        fmt::format("{0}: its default differs from contact to contact, so there is no value to start from; give one, "
                    "as in --set {0}=10",
                    path));
  }
}

std::vector<ModelHandle> instantiate_models(const Scene& scene) {
  struct Owner {
    explicit Owner(std::shared_ptr<Program> of) : program(std::move(of)), assembly(program->source()) {}
    std::shared_ptr<Program> program;
    Assembly<double> assembly;
  };
  const auto owner = std::make_shared<Owner>(SceneAccess::program(scene));
  owner->assembly.load(SceneAccess::changes(scene));
  owner->assembly.prepare();
  std::vector<ModelHandle> handles;
  for (Part<double>& part : owner->assembly.parts) handles.push_back({part.name, part.type, {owner, part.model.get()}});
  return handles;
}

}  // namespace saltus::inline scene
