#include <ceres/dynamic_autodiff_cost_function.h>

#include <mutex>
#include <saltus/ceres.hpp>
#include <saltus/plugin/scalar.hpp>

#include "rollout/objective.hpp"

namespace saltus {
namespace {

/// Residuals of a rollout, with one parameter block for each variable.
struct RolloutFunctor {
  template <class T>
  bool operator()(const T* const* blocks, T* residuals) const {
    const std::lock_guard lock(mutex);
    std::vector<T> x;
    for (const Quantity& variable : objective.variables()) {
      x.insert(x.end(), *blocks, *blocks + element_count(variable.shape));
      ++blocks;
    }
    try {
      objective.residuals(x.data(), residuals);
    } catch (const Error&) {
      return false;  // Ceres then tries a shorter step.
    }
    return true;
  }

  mutable Objective objective;
  mutable std::mutex mutex;
};

}  // namespace

std::unique_ptr<ceres::CostFunction> cost_function(const Scene& scene, const std::vector<std::string>& variables) {
  Objective objective(scene, variables, {.mode = Mode::forward});
  if (objective.size() == 0) throw InputError("a cost function needs at least one variable");
  if (objective.residual_count() == 0) {
    throw InputError(
        "a cost function needs a loss that is a sum of squares; use target, limit, effort or tracking, with positive "
        "weights");
  }
  auto* functor = new RolloutFunctor{std::move(objective)};
  auto cost = std::make_unique<ceres::DynamicAutoDiffCostFunction<RolloutFunctor, Jet::DIMENSION>>(functor);
  for (const Quantity& variable : functor->objective.variables())
    cost->AddParameterBlock(static_cast<int>(element_count(variable.shape)));
  cost->SetNumResiduals(static_cast<int>(functor->objective.residual_count()));
  return cost;
}

}  // namespace saltus
