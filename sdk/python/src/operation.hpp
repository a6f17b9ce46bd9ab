// A function of flat vectors, applied to each member of a batch. NumPy, PyTorch and JAX all call these.
#pragma once

#include <functional>
#include <saltus/simulator.hpp>
#include <span>

namespace saltus::python {

using Numbers = std::span<const double>;
using Warnings = std::vector<std::string>;

struct BatchReport {
  Warnings warnings;
  /// The members that failed, with the cause. Their values are NaN, and their gradients zero.
  std::vector<std::pair<std::size_t, std::string>> failures;

  bool empty() const { return warnings.empty() && failures.empty(); }
};

struct Operation {
  using Inputs = std::span<const Numbers>;
  using Outputs = std::span<const std::span<double>>;

  std::vector<std::size_t> input_sizes, output_sizes;  ///< For one member.
  std::function<Warnings(Inputs, Outputs)> apply;
  bool gives_gradients = false;

  /// An input holds either one member's numbers, for all, or those of each. Outside a batch, a failure throws.
  BatchReport run(std::size_t members, bool is_batch, Inputs inputs, Outputs outputs) const;
};

/// step, observe, linearize, linearize_outputs, tangent, transposed, displace or difference.
Operation step_operation(const Simulator& simulator, const std::string& name);
/// From the numbers of `inputs`, a vector for each, to the trajectory of each of `outputs`; or the transpose of that.
Operation rollout_operation(const Scene& scene, const std::vector<std::string>& inputs,
                            const std::vector<std::string>& outputs, bool transposed);

}  // namespace saltus::python
