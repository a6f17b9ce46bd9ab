// A rollout as a part of your own ceres::Problem. examples/own_problem shows one.
#pragma once

#include <ceres/cost_function.h>

#include <memory>
#include <saltus/scene.hpp>
#include <string>
#include <vector>

namespace saltus {

/// The residuals of the scene's losses, differentiated by Ceres Jets. Their squares add up to the loss, so Ceres'
/// cost is half of it. There is one parameter block for each variable, with the numbers of Scene::get(); a point that
/// is out of range, overlaps or diverges is reported to Ceres as a failed evaluation.
/// It gives no warnings: call gradient() at the solution for those.
/// Throws InputError unless the loss is a sum of squares. The result keeps its own copy of the scene.
SALTUS_API std::unique_ptr<ceres::CostFunction> cost_function(const Scene& scene,
                                                              const std::vector<std::string>& variables);

}  // namespace saltus
