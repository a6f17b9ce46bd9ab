// Forward mode as Ceres runs it: inside a DynamicAutoDiffCostFunction, four variables to a pass.
#include "autodiff/jet_jacobian.hpp"

#include <ceres/dynamic_autodiff_cost_function.h>

namespace saltus::inline autodiff {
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

}  // namespace saltus::inline autodiff
