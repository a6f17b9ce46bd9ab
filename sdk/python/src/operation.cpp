#include "operation.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <saltus/simulate.hpp>
#include <saltus/threads.hpp>
#include <utility>

namespace saltus::python {
namespace {

using Inputs = Operation::Inputs;
using Outputs = Operation::Outputs;

bool all_nan(Numbers numbers) {
  return !numbers.empty() && std::ranges::all_of(numbers, [](double x) { return std::isnan(x); });
}

bool all_finite(Numbers numbers) {
  return std::ranges::all_of(numbers, [](double x) { return std::isfinite(x); });
}

std::vector<double> copy_of(Numbers numbers) { return {numbers.begin(), numbers.end()}; }

void write(Outputs outputs, std::initializer_list<Numbers> results) {
  auto output = outputs.begin();
  for (const Numbers result : results) std::ranges::copy(result, (output++)->begin());
}

Operation transposed_step(const Simulator& simulator) {
  const SimulatorLayout& n = simulator.layout();
  const auto apply = [simulator](Inputs in, Outputs out) {
    // The NaN of a member that diverged comes back in its gradient. That is the divergence, and no wrong input.
    if (!all_finite(in[3]) || !all_finite(in[4])) simulator.step(in[0], in[1], in[2]);
    const TransposedStep step = simulator.step_transposed(in[0], in[1], in[2], in[3], in[4]);
    write(out, {step.gradient.state, step.gradient.control, step.gradient.parameter});
    return step.warnings;
  };
  return {{n.state_size, n.control_size, n.parameter_size, n.state_size, n.output_size},
          {n.state_size, n.control_size, n.parameter_size},
          apply,
          true};
}

/// The scene's steps, without the instants that its losses add between them.
Trajectory on_grid(const Scene& scene, const Trajectory& all) {
  Trajectory kept;
  const double h = scene.duration() / static_cast<double>(scene.steps());
  for (std::size_t row = 0; row < all.time.size(); ++row) {
    const double due = h * static_cast<double>(kept.time.size());
    if (row + 1 < all.time.size() && std::abs(all.time[row + 1] - due) < std::abs(all.time[row] - due)) continue;
    kept.time.push_back(all.time[row]);
    for (const auto& [path, rows] : all.values) {
      const Numbers numbers = Numbers(rows.data).subspan(row * (rows.size() / all.time.size()));
      std::copy_n(numbers.begin(), rows.size() / all.time.size(), std::back_inserter(kept.values[path].data));
    }
  }
  return kept;
}

}  // namespace

BatchReport Operation::run(std::size_t members, bool is_batch, Inputs inputs, Outputs outputs) const {
  const auto fits = [&](std::size_t size, std::size_t each) { return size == members * each; };
  const auto fits_input = [&](Numbers all, std::size_t each) { return all.size() == each || fits(all.size(), each); };
  if (!std::ranges::equal(inputs, input_sizes, fits_input) ||
      !std::ranges::equal(outputs, output_sizes, fits, &std::span<double>::size)) {
    throw InputError("the arrays do not have the sizes of this operation");
  }
  const auto input = [&](std::size_t k, std::size_t member) {
    return inputs[k].size() == input_sizes[k] ? inputs[k] : inputs[k].subspan(member * input_sizes[k], input_sizes[k]);
  };
  // A member that failed in an earlier call stays failed. If all are NaN, that is a wrong input.
  bool any_alive = false;
  for (std::size_t member = 0; member < members && !any_alive && !inputs.empty(); ++member)
    any_alive = !all_nan(input(0, member));

  BatchReport report;
  std::mutex reporting;
  parallel_for(members, [&](std::size_t member) {
    std::vector<Numbers> in(inputs.size());
    std::vector<std::span<double>> out(outputs.size());
    for (std::size_t k = 0; k < in.size(); ++k) in[k] = input(k, member);
    for (std::size_t k = 0; k < out.size(); ++k) out[k] = outputs[k].subspan(member * output_sizes[k], output_sizes[k]);
    try {
      if (any_alive && all_nan(in[0])) throw JobError("it had diverged before");
      Warnings warnings = apply(in, out);
      if (warnings.empty()) return;
      const std::lock_guard lock(reporting);
      std::ranges::move(warnings, std::back_inserter(report.warnings));
    } catch (const InputError& error) {
      if (!is_batch) throw;
      throw InputError("member " + std::to_string(member) + " of the batch: " + error.what());
    } catch (const JobError& error) {
      if (!is_batch) throw;
      for (const std::span<double> numbers : out) std::ranges::fill(numbers, gives_gradients ? 0.0 : NAN);
      const std::lock_guard lock(reporting);
      report.failures.emplace_back(member, error.what());
    }
  });
  return report;
}

Operation step_operation(const Simulator& simulator, const std::string& name) {
  const SimulatorLayout& layout = simulator.layout();
  const std::size_t x = layout.state_size;
  const std::size_t dx = layout.tangent_size;
  const std::size_t u = layout.control_size;
  const std::size_t p = layout.parameter_size;
  const std::size_t y = layout.output_size;
  if (name == "step" || name == "observe") {
    const auto method = name == "step" ? &Simulator::step : &Simulator::observe;
    return {{x, u, p}, {name == "step" ? x : 0, y}, [simulator, method](Inputs in, Outputs out) {
              const Transition step = (simulator.*method)(in[0], in[1], in[2]);
              write(out, {step.next, step.outputs});
              return step.warnings;
            }};
  }
  if (name == "linearize") {
    return {{x, u, p}, {x, dx * dx, dx * u}, [simulator](Inputs in, Outputs out) {
              const LinearizedStep step = simulator.linearize(in[0], in[1], in[2]);
              write(out, {step.next, step.by_state.data, step.by_control.data});
              return step.warnings;
            }};
  }
  if (name == "linearize_outputs") {
    return {{x, u, p}, {y, y * dx, y * u}, [simulator](Inputs in, Outputs out) {
              const LinearizedStep step = simulator.linearize(in[0], in[1], in[2]);
              write(out, {step.outputs, step.outputs_by_state.data, step.outputs_by_control.data});
              return step.warnings;
            }};
  }
  if (name == "tangent") {
    return {{x, u, p, x, u, p}, {x, y}, [simulator](Inputs in, Outputs out) {
              const TangentStep step =
                  simulator.step_tangent(in[0], in[1], in[2], {copy_of(in[3]), copy_of(in[4]), copy_of(in[5])});
              write(out, {step.next_tangent, step.outputs_tangent});
              return step.warnings;
            }};
  }
  if (name == "transposed") return transposed_step(simulator);
  if (name != "displace" && name != "difference") throw InputError("a simulator has no operation " + name);
  const bool displaces = name == "displace";
  return {{x, displaces ? dx : x}, {displaces ? x : dx}, [simulator, displaces](Inputs in, Outputs out) {
            write(out, {displaces ? simulator.displace(in[0], in[1]) : simulator.difference(in[0], in[1])});
            return Warnings{};
          }};
}

Operation rollout_operation(const Scene& scene, const std::vector<std::string>& inputs,
                            const std::vector<std::string>& outputs, bool transposed) {
  Operation operation;
  const auto rows = static_cast<std::size_t>(scene.steps()) + 1;
  for (const std::string& path : inputs) operation.input_sizes.push_back(scene.get(path).size());
  const Simulator reader(scene, {.outputs = outputs});
  for (const Slice& output : reader.layout().outputs) operation.output_sizes.push_back(rows * output.count);
  const auto scene_at = [scene, inputs](Inputs in) {
    Scene changed = scene;
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      // A default that follows other parameters goes on doing so until it is moved.
      if (!std::ranges::equal(in[k], scene.get(inputs[k]).data)) changed.set(inputs[k], copy_of(in[k]));
    }
    return changed;
  };

  if (!transposed) {
    operation.apply = [scene_at, outputs, rows](Inputs in, Outputs out) {
      const Scene changed = scene_at(in);
      Result result = simulate(changed, {.rows = std::numeric_limits<long>::max(), .paths = outputs});
      if (result.trajectory.time.size() != rows) result.trajectory = on_grid(changed, result.trajectory);
      for (std::size_t k = 0; k < outputs.size(); ++k) {
        const std::vector<double>& numbers = result.trajectory.values.at(outputs[k]).data;
        if (numbers.size() != out[k].size()) throw InputError(outputs[k] + " has another size over time");
        std::ranges::copy(numbers, out[k].begin());
      }
      return result.warnings;
    };
    return operation;
  }
  const std::vector<std::size_t> trajectory_sizes = std::exchange(operation.output_sizes, operation.input_sizes);
  operation.input_sizes.insert(operation.input_sizes.end(), trajectory_sizes.begin(), trajectory_sizes.end());
  operation.gives_gradients = true;
  operation.apply = [scene_at, inputs, outputs, rows](Inputs in, Outputs out) {
    const Scene changed = scene_at(in);
    Trajectory derivative;
    for (std::size_t row = 0; row < rows; ++row)
      derivative.time.push_back(changed.duration() * (static_cast<double>(row) / static_cast<double>(rows - 1)));
    for (std::size_t k = 0; k < outputs.size(); ++k) derivative.values[outputs[k]] = copy_of(in[inputs.size() + k]);
    const Result result = pull_back(changed, derivative, inputs);
    for (std::size_t k = 0; k < inputs.size(); ++k)
      std::ranges::copy(result.gradient.at(inputs[k]).data, out[k].begin());
    return result.warnings;
  };
  return operation;
}

}  // namespace saltus::python
