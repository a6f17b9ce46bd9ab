// A scene's `[optimize]` table.
#pragma once

#include <optional>
#include <saltus/plugin/node.hpp>
#include <saltus/scene.hpp>
#include <string>
#include <vector>

namespace saltus::inline jobs {

enum class Method { automatic, levenberg_marquardt, lbfgs, gradient_descent, adam };
std::string name_of(Method method);

/// What `[optimize] bounds` allows one path, number by number.
struct Bound {
  std::string path;
  Array lower, upper;
  Node written;  ///< For messages.
};

/// What `[optimize] prior` says of one path: each number's standard deviation about the scene's value.
struct Prior {
  std::string path;  ///< Empty for every variable.
  Array deviation;   ///< Empty if it is in percent.
  double share = 0;  ///< Of the value.
  Node written;
};

struct OptimizeSettings {
  std::vector<Prior> priors;  ///< Where two name the same number, the later counts.
  std::vector<Bound> bounds;
  Method method = Method::automatic;
  std::optional<long> iterations;
  std::optional<long> starts;
  std::optional<double> tolerance;  ///< See Levelling.
  std::size_t segments = 1;
  std::size_t samples = 0;     ///< Random points that each start tries before it descends.
  double rate = 0;             ///< Of gradient descent and Adam.
  double spread = 0.5;         ///< How far further starts lie from the first, in units of each variable's size.
  bool coarse_to_fine = true;  ///< For grids, under L-BFGS.
  double smoothness = 0;       ///< The weight of a grid's roughness in the search.
};

/// Reads [lower, upper], and replaces an earlier one of the same path.
void read_bound(const Scene& scene, const std::string& path, const Node& node, std::vector<Bound>& bounds);

/// Throws InputError for an unknown key, a wrong value or a path that the scene lacks.
OptimizeSettings read_optimize_table(const Scene& scene);
void check_optimize_table(const Scene& scene);

}  // namespace saltus::inline jobs
