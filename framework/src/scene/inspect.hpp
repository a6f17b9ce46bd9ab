// What the library's own jobs may ask of a scene, beyond the public interface.
#pragma once

#include <filesystem>
#include <memory>
#include <saltus/plugin/node.hpp>
#include <saltus/scene.hpp>
#include <string>
#include <vector>

namespace saltus {

template <class T>
class Model;

/// The root table as read, with overrides: document(scene)["optimize"]["variables"].
SALTUS_API const Node& document(const Scene& scene);
SALTUS_API const std::vector<std::filesystem::path>& plugin_paths(const Scene& scene);

/// Some model (a fluid, a network) has no limit as the step shrinks.
bool has_fixed_frame_time(const Scene& scene);

/// Warnings about using these paths as variables, such as a setting of a contact model that is not in use.
std::vector<std::string> variable_warnings(const Scene& scene, const std::vector<std::string>& paths);

/// Throws InputError if a path has no one value to be moved from: a contact model's default that differs from
/// contact to contact. It still has a gradient, which is that of raising it for all.
void require_movable(const Scene& scene, const std::string& path);

struct ModelHandle {
  std::string name;
  std::string type;
  std::shared_ptr<Model<double>> model;  ///< Built and prepared, and the caller's alone.
};
std::vector<ModelHandle> instantiate_models(const Scene& scene);

}  // namespace saltus
