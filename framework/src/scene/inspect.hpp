// What the library's own jobs may ask of a scene, beyond the public interface.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <saltus/plugin/node.hpp>
#include <saltus/scene.hpp>
#include <string>
#include <vector>

namespace saltus {
template <class T>
class Model;
}  // namespace saltus

namespace saltus::inline scene {

/// The root table as read, with overrides: document(scene)["optimize"]["variables"].
SALTUS_API const Node& document(const Scene& scene);
SALTUS_API const std::vector<std::filesystem::path>& plugin_paths(const Scene& scene);

/// The input that `path` names, or an error at the place where it is written.
Quantity input_named(const Scene& scene, const std::string& path, const Node& written);
/// The scene's `[optimize] variables`, checked.
std::vector<std::string> listed_variables(const Scene& scene);
/// `asked`, or else the scene's `[optimize] variables`, with patterns spelt out. Throws InputError if both are empty.
SALTUS_API std::vector<std::string> variables_or_default(const Scene& scene, const std::vector<std::string>& asked);

/// `ball.position` for `ball.position.x`.
std::string whole_path(const Scene& scene, const std::string& path);
/// The numbers that two inputs both name, however they are spelt: each as its index in `a` and in `b`.
std::vector<std::pair<std::size_t, std::size_t>> common_numbers(const Scene& scene, const std::string& a,
                                                                const std::string& b);
/// The path of each number of an input, with a signal's pieces.
SALTUS_API std::vector<std::string> number_names(const Scene& scene, const std::string& path);
/// Gives a whole signal's number `i` during a step, as reader(step, i).
std::function<double(long, std::size_t)> signal_reader(const Scene& scene, const std::string& path);

/// What a loss compares with recordings.
struct TrackedPath {
  std::string loss, path, whole_path;
  std::vector<std::size_t> indices;  ///< Into one row of `whole_path`.
};
std::vector<TrackedPath> tracked_paths(const Scene& scene);
/// The names of the scene's losses that track a recording, or of all the others.
std::vector<std::string> loss_names(const Scene& scene, bool tracking);
Scene without_losses(const Scene& scene, const std::vector<std::string>& names);

/// Some model (a fluid, a network) has no limit as the step shrinks.
bool has_fixed_frame_time(const Scene& scene);

/// A setting of a contact model that the scene does not mention is still a path, with no effect. This adds its table.
Scene with_tables_for(Scene scene, const std::vector<std::string>& paths);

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

}  // namespace saltus::inline scene
