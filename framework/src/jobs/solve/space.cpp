#include "jobs/solve/space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "jobs/learn/seeds.hpp"
#include "rollout/objective.hpp"
#include "scene/inspect.hpp"

namespace saltus::inline jobs {
namespace {

void narrow(const Scene& scene, const std::string& path, const Bound& bound, std::span<Axis> axes) {
  for (const auto& [axis_index, bound_index] : common_numbers(scene, path, bound.path)) {
    Axis& axis = axes[axis_index];
    axis.lower = std::max(axis.lower, bound.lower[bound_index]);
    axis.upper = std::min(axis.upper, bound.upper[bound_index]);
    if (axis.lower > axis.upper || (axis.logarithmic && axis.upper <= 0)) {
      bound.written.fail(fmt::format("these bounds leave no value that '{}' may take; widen them", path));
    }
  }
}

/// The root mean square of the value, or 1 in SI units where that says nothing.
double typical_size(const Quantity& quantity, const Array& value) {
  if (quantity.layout == Layout::angle) return 1;
  double squares = 0;
  for (const double x : value.data) squares += x * x;
  const double size = std::sqrt(squares / static_cast<double>(std::max<std::size_t>(value.size(), 1)));
  if (size < 1e-12) return 1;
  return quantity.unit.empty() ? std::max(size, 0.25) : size;
}

class Noise {
 public:
  Noise(std::uint64_t seed, std::uint64_t index) {
    std::seed_seq words{seed, seed >> 32U, index, index >> 32U};
    engine_.seed(words);
  }

  /// Box and Muller's, since std::normal_distribution differs between libraries.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  double uniform() { return uniform_from(engine_()); }

  std::mt19937_64 engine_;
};

/// Adds a few slow cosines over the pieces. A value without pieces is one piece, and gets plain noise.
void add_noise(const Quantity& quantity, Noise& noise, std::span<double> steps) {
  constexpr std::size_t most_waves = 4;
  const bool has_pieces = quantity.shape.size() > quantity.shape_in_time.size();
  const std::size_t pieces = has_pieces ? quantity.shape.front() : 1, width = steps.size() / pieces;
  for (std::size_t column = 0; column < width; ++column) {
    for (std::size_t wave = 0; wave < std::min(pieces, most_waves); ++wave) {
      const double amplitude = noise.normal() / static_cast<double>(wave + 1);
      const double pitch = std::numbers::pi * static_cast<double>(wave) / static_cast<double>(pieces);
      for (std::size_t piece = 0; piece < pieces; ++piece) {
        steps[piece * width + column] += amplitude * std::cos(pitch * (static_cast<double>(piece) + 0.5));
      }
    }
  }
}

/// Adds the first two harmonics of the pieces' period, each at a random phase.
void add_oscillation(const Quantity& quantity, Noise& noise, std::span<double> steps) {
  const std::size_t pieces = quantity.shape.front(), width = steps.size() / pieces;
  for (std::size_t column = 0; column < width; ++column) {
    for (const double harmonic : {1.0, 2.0}) {
      const double cosine = noise.normal(), sine = noise.normal();
      for (std::size_t piece = 0; piece < pieces; ++piece) {
        const double phase = 2 * std::numbers::pi * harmonic * static_cast<double>(piece) / static_cast<double>(pieces);
        steps[piece * width + column] += (cosine * std::cos(phase) + sine * std::sin(phase)) / std::pow(harmonic, 2);
      }
    }
  }
}

}  // namespace

double Axis::moved(double from, double step) const {
  return std::clamp(logarithmic ? from * std::exp(step) : from + size * step, lower, upper);
}

double Axis::step_to(double from, double to) const { return logarithmic ? std::log(to / from) : (to - from) / size; }

Point moved(const Space& space, const Point& from, std::span<const double> steps) {
  Point to(from.size());
  for (std::size_t i = 0; i < to.size(); ++i) to[i] = space[i].moved(from[i], steps[i]);
  return to;
}

Space bind_variables(Scene& scene, const std::vector<std::string>& paths, const std::vector<Bound>& bounds,
                     std::vector<std::string>& warnings) {
  const Objective as_given(scene, paths);  // It also knows the paths of contact models that are not in use.
  for (const std::string& path : paths) require_movable(scene, path);
  scene = as_given.scene_at(as_given.start());
  for (std::string& warning : variable_warnings(scene, paths)) warnings.push_back(std::move(warning));
  Space space;
  for (std::size_t index = 0; index < paths.size(); ++index) {
    const std::string& path = paths[index];
    const Quantity quantity = scene.describe(path);
    for (const std::string& earlier : std::span(paths).first(index)) {
      if (!common_numbers(scene, path, earlier).empty()) {
        throw InputError(fmt::format("the variables '{}' and '{}' name the same numbers; keep one", earlier, path));
      }
    }
    const Array given = scene.get(path);
    const Range& range = quantity.range;
    const bool logarithmic = range.excludes_lower && range.lower == 0;
    const double lowest = range.excludes_lower && !logarithmic ? std::nextafter(range.lower, range.upper) : range.lower;
    std::vector<Axis> axes(given.size(), {lowest, range.upper, 1, logarithmic});
    for (const Bound& bound : bounds) narrow(scene, path, bound, axes);

    Array value = given;
    for (std::size_t i = 0; i < value.size(); ++i) value[i] = std::clamp(value[i], axes[i].lower, axes[i].upper);
    if (value != given) {
      warnings.push_back(fmt::format("{} lies outside its bounds, so the search starts from the nearest one", path));
    }
    const double size = typical_size(quantity, value);
    for (Axis& axis : axes) axis.size = axis.lower < axis.upper ? std::min(size, axis.upper - axis.lower) : size;
    space.insert(space.end(), axes.begin(), axes.end());
    if (value != given) scene.set(path, value);
  }
  if (space.empty()) throw InputError("the variables hold no numbers; name a path that does");
  return space;
}

void set_all(Scene& scene, const std::vector<std::string>& paths, std::span<const double> numbers) {
  for (const std::string& path : paths) {
    Array value = scene.get(path);
    if (value.size() > numbers.size()) throw InputError(path + " has another shape with this recording than without");
    std::copy_n(numbers.begin(), value.size(), value.data.begin());
    numbers = numbers.subspan(value.size());
    scene.set(path, value);
  }
}

Point draw_around(const Space& space, const std::vector<Quantity>& variables, const Point& center, double spread,
                  std::uint64_t seed, std::uint64_t index, const std::vector<bool>& oscillating) {
  Noise noise(seed, index);
  std::vector<double> steps(center.size(), 0.0);
  std::size_t first = 0;
  for (std::size_t k = 0; k < variables.size(); ++k) {
    const std::size_t count = element_count(variables[k].shape);
    const auto add = k < oscillating.size() && oscillating[k] ? add_oscillation : add_noise;
    if (count > 0) add(variables[k], noise, std::span(steps).subspan(first, count));
    first += count;
  }
  for (std::size_t i = 0; i < first; ++i) {
    steps[i] *= spread;
    // Reflected, so that starts do not pile up on a bound.
    const double low = space[i].step_to(center[i], space[i].lower), high = space[i].step_to(center[i], space[i].upper);
    if (steps[i] < low) steps[i] = 2 * low - steps[i];
    if (steps[i] > high) steps[i] = 2 * high - steps[i];
  }
  return moved(space, center, steps);
}

}  // namespace saltus::inline jobs
