// The public derivatives of a rollout.
#include "rollout/evaluator.hpp"
#include "scene/inspect.hpp"

namespace saltus {
namespace {

Result differentiate(Evaluator& evaluator) {
  std::vector<double> slope(evaluator.size());
  evaluator.gradient(evaluator.request.start, slope);
  Result result = evaluator.result();
  result.gradient = evaluator.unpack(slope);
  return result;
}

}  // namespace

Result gradient(const Scene& scene, const std::vector<std::string>& wrt, const GradientOptions& options) {
  Evaluator evaluator(scene, variables_or_default(scene, wrt), options);
  return differentiate(evaluator);
}

Result pull_back(const Scene& scene, const Trajectory& derivative, const std::vector<std::string>& wrt,
                 const GradientOptions& options) {
  Evaluator evaluator(scene, variables_or_default(scene, wrt), options);
  Request& request = evaluator.request;
  const Timeline& timeline = SceneAccess::program(evaluator.scene())->timeline();
  request.scores_scene = false;
  for (const double time : derivative.time) {
    const double earliest = request.times.empty() ? 0.0 : request.times.back() - timeline.tolerance();
    if (!(time >= 0.0 && timeline.nearest(time) >= earliest && time <= timeline.duration() * (1.0 + 1e-9))) {
      throw InputError(fmt::format("pull_back: the times must rise from 0 to at most {} s, but one is {}",
                                   timeline.duration(), time));
    }
    request.times.push_back(timeline.nearest(time));
  }
  for (const auto& [path, rows] : derivative.values) {
    Selection selection = evaluator.schema().observed(path);
    if (rows.size() != derivative.time.size() * element_count(selection.quantity.shape_in_time)) {
      throw InputError(fmt::format("pull_back: {} needs {} for each of the {} times", path,
                                   shape_text(selection.quantity.shape_in_time), derivative.time.size()));
    }
    if (const std::string fault = range_fault(rows, {}); !fault.empty())
      throw InputError(fmt::format("pull_back: {} {}", path, fault));
    request.keeps_tallies =
        request.keeps_tallies || evaluator.schema().entries[selection.entry].source.kind == Source::Kind::tally;
    request.weights.push_back({std::move(selection), &rows});
  }
  return differentiate(evaluator);
}

LinearStep linearize_step(const Scene& scene, const std::vector<std::string>& controls) {
  LinearStep step;
  for (const Quantity& quantity : scene.quantities()) {
    if (quantity.role == Quantity::Role::state) step.states.push_back(quantity.path);
  }
  std::vector<std::string> inputs = step.states;
  inputs.insert(inputs.end(), controls.begin(), controls.end());
  Evaluator evaluator(scene, inputs, {.mode = Mode::forward});
  evaluator.request.most_steps = 1;
  evaluator.request.scores_scene = false;
  const std::span<const Variable> states = std::span(evaluator.request.variables).first(step.states.size());
  const std::size_t rows = states.empty() ? 0 : states.back().offset + states.back().count;
  const std::size_t columns = evaluator.size();
  if (rows * columns > 100'000'000)
    throw InputError("linearize_step: the state is too large for dense Jacobians; use pull_back");

  step.next = Array::filled({rows}, 0.0);
  std::vector<double> jacobian(rows * columns);
  Vector<Jet> buffer;
  const auto next_state = [&](const Jet* x, Jet* next) {
    Rollout<Jet>& rollout = evaluator.evaluate(x, false);
    for (const Variable& state : states) {
      const Vector<Jet>& numbers = rollout.observer.read(state.selection, buffer);
      for (std::size_t i = 0; i < state.count; ++i) {
        next[state.offset + i] = numbers[i];
        step.next[state.offset + i] = numbers[i].a;
      }
    }
  };
  jet_jacobian(evaluator.request.start, rows, next_state, jacobian);

  step.by_state.shape = {rows, rows};
  step.by_control.shape = {rows, columns - rows};
  for (std::size_t i = 0; i < jacobian.size(); ++i)
    (i % columns < rows ? step.by_state : step.by_control).data.push_back(jacobian[i]);
  step.warnings = evaluator.result().warnings;
  return step;
}

}  // namespace saltus
