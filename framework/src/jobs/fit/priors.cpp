#include "jobs/fit/priors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "scene/inspect.hpp"

namespace saltus::inline jobs {
namespace {

/// What a percentage is of. A centre of mass and a product of inertia may be zero only by the choice of axes, so they
/// take their body's size. Any other zero takes the largest number of its value.
double hundred_percent(const std::string& path, const Array& whole, std::size_t index, const Axis& axis) {
  if (path.ends_with(".center_of_mass") || (path.ends_with(".inertia") && index >= 3)) return axis.size;
  if (whole[index] != 0) return std::abs(whole[index]);
  return std::abs(std::ranges::max(whole.data, {}, [](double number) { return std::abs(number); }));
}

}  // namespace

std::vector<double> prior_deviations(const Scene& scene, const std::vector<std::string>& variables, const Space& space,
                                     const std::vector<Prior>& priors) {
  std::vector<double> deviations;
  for (const std::string& path : variables) {
    const std::string whole = whole_path(scene, path);
    const Array value = scene.get(whole);
    const auto in_whole = common_numbers(scene, path, whole);
    const std::size_t first = deviations.size();
    deviations.resize(first + in_whole.size(), HUGE_VAL);
    std::vector<const Prior*> sources(in_whole.size());
    for (const Prior& prior : priors) {
      for (const auto& [own, index] : common_numbers(scene, path, prior.path.empty() ? path : prior.path)) {
        sources[own] = &prior;
        deviations[first + own] =
            prior.share > 0 ? prior.share * hundred_percent(whole, value, in_whole[own].second, space[first + own])
                            : prior.deviation[index];
      }
    }
    for (std::size_t own = 0; own < sources.size(); ++own) {
      if (deviations[first + own] > 0) continue;
      sources[own]->written.fail(fmt::format(
          "{} is zero, and so is any percentage of it; give it another guess, or a prior in its own unit", path));
    }
  }
  return deviations;
}

}  // namespace saltus::inline jobs
