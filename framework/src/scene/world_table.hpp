// [world]: the length of a rollout and of its steps.
#pragma once

#include <optional>
#include <saltus/plugin/node.hpp>

namespace saltus::inline scene {

/// From `steps` or `step`. With neither, the fewest that are no longer than a model's file says.
long count_steps(double duration, const Node& steps, const Node& step, std::optional<double> file_step);

}  // namespace saltus::inline scene
