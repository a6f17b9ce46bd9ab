// Forward mode as Ceres runs it: inside a DynamicAutoDiffCostFunction, four variables to a pass.
#include <ceres/dynamic_autodiff_cost_function.h>

#include <saltus/ceres.hpp>

#include "derivatives/evaluator.hpp"

namespace saltus {
namespace {

struct JetFunctor {
  const std::function<void(const Jet*, Jet*)>& function;

  bool operator()(const Jet* const* x, Jet* outputs) const {
    function(x[0], outputs);
    return true;
  }
  /// Ceres takes this overload only when no Jacobian is asked for.
  bool operator()(const double* const* /*x*/, double* /*outputs*/) const { return false; }
};

/// Residuals of a rollout, with one parameter block for each variable.
class RolloutFunctor {
 public:
  RolloutFunctor(const Scene& scene, const std::vector<std::string>& variables)
      : evaluator_(scene, variables, {.mode = Mode::forward}) {}

  Evaluator& evaluator() { return evaluator_; }

  template <class T>
  bool operator()(const T* const* blocks, T* residuals) const {
    const std::lock_guard lock(mutex_);
    std::vector<T> x;
    for (const Variable& variable : evaluator_.request.variables) {
      x.insert(x.end(), *blocks, *blocks + variable.count);
      ++blocks;
    }
    try {
      if constexpr (is_differentiated<T>) {
        std::ranges::copy(evaluator_.evaluate(x.data(), true).scorer.residuals, residuals);
      } else {
        std::ranges::copy(evaluator_.evaluate(x, true).scorer.residuals, residuals);
      }
    } catch (const Error&) {
      return false;  // Ceres then tries a shorter step.
    }
    return true;
  }

 private:
  mutable Evaluator evaluator_;
  mutable std::mutex mutex_;
};

}  // namespace

void jet_jacobian(std::span<const double> x, std::size_t outputs, const std::function<void(const Jet*, Jet*)>& function,
                  std::span<double> jacobian) {
  if (x.empty() || outputs == 0) return;
  ceres::DynamicAutoDiffCostFunction<JetFunctor, Jet::DIMENSION> cost(new JetFunctor{function});
  cost.AddParameterBlock(static_cast<int>(x.size()));
  cost.SetNumResiduals(static_cast<int>(outputs));
  std::vector<double> values(outputs);
  const double* parameters = x.data();
  double* rows = jacobian.data();
  cost.Evaluate(&parameters, values.data(), &rows);
}

std::unique_ptr<ceres::CostFunction> cost_function(const Scene& scene, const std::vector<std::string>& variables) {
  auto functor = std::make_unique<RolloutFunctor>(scene, variables);
  Evaluator& evaluator = functor->evaluator();
  const Scorer<double>& scorer = evaluator.evaluate(evaluator.request.start, true).scorer;
  if (evaluator.size() == 0) throw InputError("a cost function needs at least one variable");
  if (!scorer.only_squares || scorer.residuals.empty()) {
    throw InputError(
        "a cost function needs a loss that is a sum of squares; use target, limit, effort or tracking, with positive "
        "weights");
  }
  auto cost = std::make_unique<ceres::DynamicAutoDiffCostFunction<RolloutFunctor, Jet::DIMENSION>>(functor.release());
  for (const Variable& variable : evaluator.request.variables)
    cost->AddParameterBlock(static_cast<int>(variable.count));
  cost->SetNumResiduals(static_cast<int>(scorer.residuals.size()));
  return cost;
}

}  // namespace saltus
