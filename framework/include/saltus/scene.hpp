// A scene: what to simulate, and every value that can be set or differentiated, by path.
#pragma once

#include <filesystem>
#include <memory>
#include <saltus/array.hpp>
#include <saltus/error.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace saltus {

struct Recording;
namespace detail {
struct SceneAccess;
}

/// What a path names.
struct Quantity {
  enum class Role {
    parameter,  ///< Constant over a rollout.
    state,      ///< As an input its initial value; in a loss or a result, the value at that time.
    signal,     ///< As an input all its pieces; in a loss or a result, the value at that time.
    result,     ///< Computed; it cannot be set.
  };

  std::string path;
  Role role = Role::parameter;
  Extents shape;          ///< As an input. A signal of several pieces has them as its first axis.
  Extents shape_in_time;  ///< At one instant; differs from `shape` only for signals.
  Layout layout = Layout::plain;
  std::string unit;
  Range range;
  std::string rate;                   ///< For a position or an orientation, the path of its velocity.
  bool given = false;                 ///< The scene sets it; otherwise it has its default.
  bool conserved = false;             ///< The motion keeps its sum, as with an amount of smoke.
  std::vector<std::size_t> periodic;  ///< Which numbers are angles without limits, which a log may wrap.
  /// A name for each number of the last axis, such as its joint's; or none. Paths take them as indices.
  std::vector<std::string> labels;
  /// Where a vector of joint positions holds a quaternion. The rate of each is three numbers, in the turned axes.
  std::vector<std::size_t> quaternions;

  /// The path of each number at one instant, as in CSV headers: `ball.position.x`, `arm.torque.0`.
  SALTUS_API std::vector<std::string> components() const;
};

struct LoadOptions {
  std::vector<std::string> overrides;               ///< `PATH=TOML_VALUE`, applied in order; a bare word is a string.
  std::vector<std::filesystem::path> plugin_paths;  ///< Folders searched before the installed plugins.
};

/// Copies are cheap and independent. Any number of threads may use one const Scene.
/// Every member throws InputError for a wrong path or value.
class SALTUS_API Scene {
 public:
  /// An empty scene, to be filled with configure(); it is checked when first used.
  Scene();
  /// A TOML scene; or a robot's file (.xml, .mjcf, .urdf), which becomes the model `robot`.
  static Scene load(const std::filesystem::path& file, const LoadOptions& options = {});
  /// File names inside `toml` are relative to the working directory.
  static Scene parse(std::string_view toml, const LoadOptions& options = {});

  /// Sets any key as `--set` does: configure("contact.type", "lcp"), configure("body.ball", "{ radius = 1 }").
  Scene& configure(std::string_view path, std::string_view toml_value);
  Scene& configure(std::string_view path, std::nullptr_t) = delete;  ///< A bare 0 is no text; write "0".
  /// Changes the numbers of a real-valued path, keeping its shape. Defaults taken from the scene as read stay.
  Scene& set(std::string_view path, const Array& value);
  Array get(std::string_view path) const;

  Quantity describe(std::string_view path) const;
  std::vector<Quantity> quantities() const;

  int dimension() const;    ///< 2 for a planar scene, else 3.
  double duration() const;  ///< s
  long steps() const;
  /// What reading the scene found worth saying.
  std::vector<std::string> warnings() const;

  /// This scene with its duration, its signals and its initial state taken from a recording, which
  /// `tracking` losses then compare against. Its time starts at zero with the first row.
  Scene following(const Recording& recording) const;

  /// Writes a scene that replays to the same result, with big arrays in files beside it.
  void save(const std::filesystem::path& file) const;

 private:
  friend struct detail::SceneAccess;
  struct Impl;
  std::shared_ptr<const Impl> impl_;
};

}  // namespace saltus
