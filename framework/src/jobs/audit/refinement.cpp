#include "jobs/audit/refinement.hpp"

#include <fmt/format.h>

#include <cmath>

#include "scene/inspect.hpp"
#include "scene/program.hpp"

namespace saltus::inline jobs {
namespace {

constexpr std::size_t many_impacts = 8;
/// Of the gradient's length. At second order the error itself is a third more than the change, and at first order
/// double.
constexpr double notable_change = 0.01, useless_change = 0.3;
/// A gradient is rounding if a change of the variables by their own size would change the loss by less than this share.
constexpr double rounding = 1e-9;

}  // namespace

void warn_if_unconverged(const Scene& scene, const std::vector<std::string>& wrt, const GradientOptions& options,
                         Result& result) {
  const bool is_doubtful = result.impacts.size() >= many_impacts || SceneAccess::program(scene)->has_soft_laws();
  if (!is_doubtful || !result.warnings.empty() || has_fixed_frame_time(scene)) return;
  SceneAccess::program(scene)->empty_pools();
  Values finer;
  try {
    finer = gradient(Scene(scene).configure("world.steps", std::to_string(2 * scene.steps())), wrt, options).gradient;
  } catch (const Error& error) {
    result.warnings.push_back(fmt::format("the gradient could not be checked at half the step: {}", error.what()));
    return;
  }
  double change = 0, length = 0, size = 0;
  for (const auto& [path, numbers] : result.gradient) {
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      change = std::hypot(change, numbers[i] - finer.at(path)[i]);
      length = std::hypot(length, std::max(std::abs(numbers[i]), std::abs(finer.at(path)[i])));
    }
    for (const double number : scene.get(path).data) size = std::hypot(size, number);
  }
  if (change <= notable_change * length || change * (size > 0.0 ? size : 1.0) <= rounding * std::abs(result.loss))
    return;
  result.warnings.push_back(fmt::format(
      "at half the step the gradient changes by {:.3g}%; {}", 100.0 * change / length,
      change > useless_change * length
          ? "the motion may be chaotic, and the gradient of no use. Shorten world.duration, or raise world.steps"
          : "raise world.steps"));
}

}  // namespace saltus::inline jobs
