// A rollout that is read at chosen times.
#pragma once

#include <saltus/simulate.hpp>

namespace saltus::inline rollout {

/// What a trajectory holds unless paths are asked for.
std::vector<std::string> default_paths(const Scene& scene);

/// The trajectory has a row for each of the rising `times` (s), from the nearest step boundary.
Result simulate_at(const Scene& scene, const std::vector<double>& times, const std::vector<std::string>& paths);

}  // namespace saltus::inline rollout
