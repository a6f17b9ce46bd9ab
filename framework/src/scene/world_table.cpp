#include "scene/world_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/limits.hpp"

namespace saltus::inline scene {

long count_steps(double duration, const Node& steps, const Node& step, std::optional<double> file_step) {
  if (steps && step) step.fail("says the same as world.steps; keep one");
  if (steps) return steps.as_integer(1, most_steps);
  if (!step && !file_step) steps.fail("is missing; give the number of steps, or their length as world.step");

  constexpr double rounding = 1e-9;
  const double length = step ? step.as_number(positive) : *file_step;
  const double exact = duration / length, count = std::max(1.0, std::ceil(exact * (1.0 - rounding)));
  if (!(count <= static_cast<double>(most_steps))) {
    step.fail(fmt::format("steps of {} s would be more than {}; lengthen them, or shorten world.duration", length,
                          most_steps));
  }
  if (step && count - exact > rounding * count) {
    step.fail(fmt::format("must divide world.duration, but {} / {} is {:.9g}; change one, or set world.steps = {:.0f}",
                          duration, length, exact, count));
  }
  return static_cast<long>(count);
}

}  // namespace saltus::inline scene
