#include "scene/program.hpp"

#include <fmt/format.h>

#include "scene/assembly.hpp"
#include "scene/inspect.hpp"

namespace saltus {

std::shared_ptr<void> Program::take(std::type_index type) {
  const std::lock_guard lock(pooling_);
  std::vector<std::shared_ptr<void>>& pool = pools_[type];
  if (pool.empty()) return nullptr;
  std::shared_ptr<void> object = std::move(pool.back());
  pool.pop_back();
  return object;
}

void Program::give_back(std::type_index type, std::shared_ptr<void> object) {
  const std::lock_guard lock(pooling_);
  pools_[type].push_back(std::move(object));
}

const Node& document(const Scene& scene) { return SceneAccess::program(scene)->source().root; }

const std::vector<std::filesystem::path>& plugin_paths(const Scene& scene) {
  return SceneAccess::program(scene)->source().plugin_paths;
}

bool has_fixed_frame_time(const Scene& scene) { return SceneAccess::program(scene)->has_fixed_frame_time(); }

std::string idle_warning(std::string_view path) {
  return fmt::format("{} belongs to a contact model that is not in use, so it has no effect", path);
}

std::vector<std::string> variable_warnings(const Scene& scene, const std::vector<std::string>& paths) {
  const Schema& schema = SceneAccess::program(scene)->schema();
  std::vector<std::string> warnings;
  for (const std::string& path : paths) {
    if (schema.entries[schema.input(path).entry].idle) warnings.push_back(idle_warning(path));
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

}  // namespace saltus
