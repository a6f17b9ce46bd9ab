// Rollouts and their derivatives. Each throws InputError for a bad scene or path, and JobError if the
// motion or a derivative is not finite.
#pragma once

#include <array>
#include <cstddef>
#include <saltus/scene.hpp>
#include <string>
#include <vector>

namespace saltus {

struct Impact {
  double time = 0;  ///< s
  std::array<std::string, 2> between;
  double impulse = 0;         ///< N s, along the normal, summed over the pair's contact points.
  double speed = 0;           ///< m/s, of approach.
  bool grazing = false;       ///< It barely touches, so the gradient is very large or does not exist.
  bool simultaneous = false;  ///< It coincides with another pair's impact that it affects: a kink.
  bool flat = false;          ///< Several points of a face or an edge land at once: the loss can jump with their tilt.
};

/// Values over time.
struct Trajectory {
  std::vector<double> time;  ///< s
  Values values;             ///< By path: one row for each time, then the path's shape.
};

struct Result {
  double loss = 0;
  Values final;  ///< Each state at the end, and `world.energy`.
  std::vector<Impact> impacts;
  /// Steps that were taken without locating all their events, or with a solve that did not converge. Any warns.
  long approximate_steps = 0;
  Trajectory trajectory;  ///< Empty unless asked for.
  Values gradient;        ///< Filled by gradient() and pull_back(): by path, each in its value's shape.
  std::vector<std::string> warnings;
  std::map<std::string, double> losses;     ///< By name, each times its weight. They add up to `loss`.
  std::map<std::string, double> violation;  ///< By constraint: its greatest, in the unit of its path.
};

struct SimulateOptions {
  /// How many rows of trajectory to keep at most, evenly spread from the start to the end.
  std::size_t rows = 0;
  /// What the trajectory holds. Default: states, signals that are set, contact forces and the energy.
  std::vector<std::string> paths;
};

SALTUS_API Result simulate(const Scene& scene, const SimulateOptions& options = {});

enum class Mode {
  automatic,  ///< Forward for up to four numbers, else reverse.
  reverse,    ///< One backward pass, whatever the number of variables.
  forward,    ///< Ceres Jets, one pass for every four variables.
  finite,     ///< Central differences of the same stepping.
};

struct GradientOptions {
  Mode mode = Mode::automatic;
  std::size_t memory = std::size_t{1} << 30U;  ///< Bytes that reverse mode may hold in checkpoints and tape.
};

/// The loss and its derivative with respect to each path in `wrt`. Here and in all other calls, an empty `wrt` means
/// the scene's `[optimize] variables`.
SALTUS_API Result gradient(const Scene& scene, const std::vector<std::string>& wrt,
                           const GradientOptions& options = {});

/// For a loss that lives outside the scene: given its derivative with respect to values at some times,
/// gives its derivative with respect to `wrt`. The scene's own losses are left out, and `loss` is the sum of those
/// derivatives times the values.
SALTUS_API Result pull_back(const Scene& scene, const Trajectory& derivative, const std::vector<std::string>& wrt,
                            const GradientOptions& options = {});

/// One step as a function x' = f(x, u), with its Jacobians, for iLQR and MPC.
struct LinearStep {
  std::vector<std::string> states;  ///< The paths whose numbers make up x, in order.
  Array next;                       ///< x'
  Array by_state;                   ///< df/dx: one row for each number of x'.
  Array by_control;                 ///< df/du
  std::vector<std::string> warnings;
};

/// Linearises the scene's first step. Choose x and u with Scene::set(); `controls` are any input paths.
SALTUS_API LinearStep linearize_step(const Scene& scene, const std::vector<std::string>& controls);

}  // namespace saltus
