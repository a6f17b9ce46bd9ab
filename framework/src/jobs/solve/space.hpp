// Where a search may go, and how large a step is: each variable's range, bounds and size.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "jobs/solve/settings.hpp"

namespace saltus::inline jobs {

using Point = std::vector<double>;

/// One number of a search. Steps are counted in its own size, or in its logarithm if it must stay positive, so
/// that a step of 1 is a large one for every number alike.
struct Axis {
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
  double size = 1;
  bool logarithmic = false;

  /// Where a step from `from` ends, inside the bounds.
  double moved(double from, double step) const;
  /// The step that leads from `from` to `to`.
  double step_to(double from, double to) const;
  /// dx/dstep at x.
  double stretch(double x) const { return logarithmic ? x : size; }
  /// At x a bound stops the descent against this derivative.
  bool blocks(double x, double derivative) const {
    return lower == upper || (x <= lower && derivative > 0) || (x >= upper && derivative < 0);
  }
};

using Space = std::vector<Axis>;

Point moved(const Space& space, const Point& from, std::span<const double> steps);

/// The axes of these paths' numbers, in order. A value outside its bounds is moved onto them in `scene`, with a
/// warning. Every path is set in `scene`, so that a default which follows other values no longer does.
Space bind_variables(Scene& scene, const std::vector<std::string>& paths, const std::vector<Bound>& bounds,
                     std::vector<std::string>& warnings);

/// Writes the numbers of each path in turn into the scene.
void set_all(Scene& scene, const std::vector<std::string>& paths, std::span<const double> numbers);

/// A random point around `center`, the same for the same seed and index on every machine. A signal is shifted as a
/// whole and bent slowly, since independent noise in its pieces would cancel. A variable that is marked in
/// `oscillating` swings about its value instead, once or twice over its pieces.
Point draw_around(const Space& space, const std::vector<Quantity>& variables, const Point& center, double spread,
                  std::uint64_t seed, std::uint64_t index, const std::vector<bool>& oscillating = {});

}  // namespace saltus::inline jobs
