// The public single steps: each call checks its vectors and borrows a workspace.
#include <saltus/simulate.hpp>
#include <thread>

#include "rollout/step_workspace.hpp"

namespace saltus {

using Purpose = StepWorkspace::Purpose;

struct Simulator::Impl {
  Impl(const Scene& scene, const SimulatorOptions& options) : plan(scene, options) {}

  /// Returns job(a workspace that no other thread has).
  template <class Job>
  auto with_workspace(Job job) {
    std::unique_ptr<StepWorkspace> workspace = take();
    try {
      auto result = job(*workspace);
      give_back(std::move(workspace));
      return result;
    } catch (...) {
      if (workspace) {
        workspace->forget();
        give_back(std::move(workspace));
      }
      throw;
    }
  }

  template <class Out, class Derive>
  Out run(Numbers x, Numbers u, Numbers p, Purpose purpose, Derive derive) {
    plan.check_state(x);
    return with_workspace([&](StepWorkspace& workspace) {
      Out out;
      workspace.run(x, u, p, purpose, out);
      derive(workspace, out);
      return out;
    });
  }

  const StepPlan plan;

 private:
  using Idle = std::pair<std::thread::id, std::unique_ptr<StepWorkspace>>;

  /// Prefers the one that this thread had last, which is still in its cache.
  std::unique_ptr<StepWorkspace> take() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      return std::make_unique<StepWorkspace>(plan);
    }
    const auto own = std::ranges::find(idle_, std::this_thread::get_id(), &Idle::first);
    if (own != idle_.end()) std::swap(*own, idle_.back());
    std::unique_ptr<StepWorkspace> workspace = std::move(idle_.back().second);
    idle_.pop_back();
    return workspace;
  }

  void give_back(std::unique_ptr<StepWorkspace> workspace) {
    const std::lock_guard lock(mutex_);
    idle_.emplace_back(std::this_thread::get_id(), std::move(workspace));
  }

  std::mutex mutex_;
  std::vector<Idle> idle_;
};

namespace {

void check_unless_empty(std::string_view what, Numbers numbers, std::size_t size, const std::vector<Slice>& slices) {
  if (!numbers.empty()) check_numbers(what, numbers, size, slices);
}

}  // namespace

Simulator::Simulator(const Scene& scene, const SimulatorOptions& options)
    : impl_(std::make_shared<Impl>(scene, options)) {}

const SimulatorLayout& Simulator::layout() const { return impl_->plan.layout; }
const std::vector<std::string>& Simulator::warnings() const { return impl_->plan.warnings; }
std::vector<double> Simulator::initial_state() const { return impl_->plan.initial_state; }

std::vector<double> Simulator::initial_control() const {
  const Numbers u = Numbers(impl_->plan.inputs.start).first(layout().control_size);
  return {u.begin(), u.end()};
}

std::vector<double> Simulator::default_parameters() const {
  const Numbers p = Numbers(impl_->plan.inputs.start).last(layout().parameter_size);
  return {p.begin(), p.end()};
}

Transition Simulator::step(Numbers x, Numbers u, Numbers p) const {
  return impl_->run<Transition>(x, u, p, Purpose::step, [](StepWorkspace& /*used*/, Transition& /*out*/) {});
}

Transition Simulator::observe(Numbers x, Numbers u, Numbers p) const {
  return impl_->run<Transition>(x, u, p, Purpose::observe, [](StepWorkspace& /*used*/, Transition& /*out*/) {});
}

LinearizedStep Simulator::linearize(Numbers x, Numbers u, Numbers p) const {
  return impl_->run<LinearizedStep>(x, u, p, Purpose::differentiate,
                                    [](StepWorkspace& workspace, LinearizedStep& out) { workspace.linearize(out); });
}

TransposedStep Simulator::step_transposed(Numbers x, Numbers u, Numbers p, Numbers by_next, Numbers by_outputs) const {
  check_unless_empty("the gradient by the next state", by_next, layout().state_size, layout().states);
  check_unless_empty("the gradient by the outputs", by_outputs, layout().output_size, layout().outputs);
  return impl_->run<TransposedStep>(
      x, u, p, Purpose::differentiate,
      [&](StepWorkspace& workspace, TransposedStep& out) { workspace.transpose(by_next, by_outputs, out.gradient); });
}

TangentStep Simulator::step_tangent(Numbers x, Numbers u, Numbers p, const InputVectors& direction) const {
  check_unless_empty("the state's direction", direction.state, layout().state_size, layout().states);
  check_unless_empty("the control's direction", direction.control, layout().control_size, layout().controls);
  check_unless_empty("the parameters' direction", direction.parameter, layout().parameter_size, layout().parameters);
  return impl_->run<TangentStep>(x, u, p, Purpose::differentiate, [&](StepWorkspace& workspace, TangentStep& out) {
    workspace.push_forward(direction, out);
  });
}

std::vector<double> Simulator::displace(Numbers x, Numbers dx) const {
  impl_->plan.check_state(x);
  check_numbers("the displacement", dx, layout().tangent_size);
  return impl_->with_workspace([&](StepWorkspace& workspace) { return workspace.displace(x, dx); });
}

std::vector<double> Simulator::difference(Numbers to, Numbers from) const {
  impl_->plan.check_state(to);
  impl_->plan.check_state(from);
  return impl_->with_workspace([&](StepWorkspace& workspace) { return workspace.difference(to, from); });
}

LinearStep linearize_step(const Scene& scene, const std::vector<std::string>& controls) {
  LinearStep step;
  for (const Quantity& quantity : scene.quantities()) {
    if (quantity.role == Quantity::Role::state) step.states.push_back(quantity.path);
  }
  SimulatorOptions options{.parameters = step.states};
  options.parameters.insert(options.parameters.end(), controls.begin(), controls.end());
  const StepPlan plan(scene, options, true);
  StepWorkspace workspace(plan);
  Transition transition;
  workspace.run({}, {}, {}, Purpose::differentiate, transition);
  const std::vector<double> jacobian = workspace.parameter_jacobian();

  const std::size_t rows = plan.vectors_size;
  const std::size_t columns = plan.layout.parameter_size;
  step.next.shape = {rows};
  step.by_state.shape = {rows, rows};
  step.by_control.shape = {rows, columns - rows};
  for (const std::string& path : step.states) {
    const Slice& slice = *std::ranges::find(plan.layout.states, path, &Slice::path);
    for (std::size_t row = slice.offset; row < slice.offset + slice.count; ++row) {
      const double* numbers = &jacobian[row * columns];
      step.next.data.push_back(transition.next[row]);
      step.by_state.data.insert(step.by_state.data.end(), numbers, numbers + rows);
      step.by_control.data.insert(step.by_control.data.end(), numbers + rows, numbers + columns);
    }
  }
  step.warnings = plan.warnings;
  for (const std::string& warning : transition.warnings) {
    if (std::ranges::count(step.warnings, warning) == 0) step.warnings.push_back(warning);
  }
  return step;
}

}  // namespace saltus
