#include <algorithm>
#include <cmath>
#include <optional>
#include <saltus/fit.hpp>

#include "jobs/fit/findings.hpp"
#include "jobs/fit/predict.hpp"
#include "jobs/fit/stages.hpp"
#include "scene/inspect.hpp"

namespace saltus {
namespace {

constexpr long default_starts = 4, default_iterations = 200;

/// Throws what makes the scene as given a bad input. A guess may diverge, though, and still lead somewhere.
double loss_at_start(const FitProblem& problem, Misfit& whole) {
  try {
    return total_loss(whole.terms(problem.start, false));
  } catch (const JobError&) {
    return HUGE_VAL;
  }
}

Uncertainty uncertainty_of(const FitProblem& problem, const Staged& staged, double prior_weight) {
  UncertaintySettings settings{.prior_weight = prior_weight,
                               .rounding = problem.rounding,
                               .ripple = staged.ripple,
                               .least_errors = staged.least_errors};
  for (std::size_t i = 0; i < problem.shared; ++i) {
    settings.fixed.push_back(problem.is_fixed(i));
    settings.size.push_back(problem.space[i].stretch(staged.outcome.x[i]));
    settings.deviation.push_back(problem.deviation[i]);
  }
  return estimate_uncertainty(staged.evidence, settings);
}

/// The priors bring a number without effect close to its guess, and this puts it there exactly.
void restore_idle_numbers(const FitProblem& problem, const Uncertainty& uncertainty, Misfit& whole, Point& x) {
  Point restored = x;
  for (const std::vector<std::size_t>& group : uncertainty.undetermined) {
    if (group.size() == 1) restored[group.front()] = problem.start[group.front()];
  }
  if (restored == x || !problem.bodies.are_real(restored)) return;
  if (whole.loss(restored) <= 1.000001 * whole.loss(x) + problem.rounding * problem.rounding) x = restored;
}

Evaluation predict_at(const FitProblem& problem, const std::vector<Recording>& recordings, const Scene& fitted,
                      std::span<const double> x) {
  std::vector<Scene> scenes;
  std::size_t first = problem.shared;
  for (std::size_t index = 0; index < recordings.size(); ++index) {
    const InitialState& state = problem.states[index];
    scenes.push_back(fitted.following(recordings[index]));
    set_all(scenes.back(), problem.variables, x);  // A state among them holds for every recording.
    set_all(scenes.back(), state.paths, x.subspan(first));
    first += state.guess.size();
  }
  return predict(std::move(scenes), recordings);
}

/// What is known against the derivatives, such as a contact model whose gradients are not those of the physics. One
/// recording stands for all.
void warn_of_derivatives(const FitProblem& problem, const Scene& followed, Fit& result) {
  try {
    const std::vector<std::string> of_motion = simulate(followed).warnings;
    for (const std::string& warning : gradient(followed, problem.variables, {.mode = Mode::forward}).warnings) {
      if (std::ranges::count(of_motion, warning) + std::ranges::count(result.warnings, warning) > 0) continue;
      result.warnings.push_back(problem.recordings.front().name + ": " + warning);
    }
  } catch (const JobError&) {  // The search has met this too, and gives it as its reason.
  }
}

}  // namespace

Fit fit(const Scene& scene, const std::vector<Recording>& recordings, const FitOptions& options) {
  Fit result;
  const OptimizeSettings settings = read_optimize_table(scene);
  const FitProblem problem = pose_fit(scene, recordings, options, settings, result.warnings);
  Misfit whole(problem, 1, 1);
  result.initial_loss = loss_at_start(problem, whole);

  Watch watch(options.monitor);
  const StageSettings stages{settings.starts.value_or(default_starts), settings.iterations.value_or(default_iterations),
                             settings.spread, options.seed, options.robust};
  const Staged staged = search_in_stages(problem, whole, stages, watch);
  Point x = staged.outcome.x;
  std::optional<Uncertainty> uncertainty;
  if (!staged.evidence.empty()) {
    uncertainty = uncertainty_of(problem, staged, whole.weights.stated);
    restore_idle_numbers(problem, *uncertainty, whole, x);
  }

  result.scene = problem.scene;
  set_all(result.scene, problem.variables, x);
  result.variables = problem.by_path(x);
  result.evaluation = predict_at(problem, recordings, result.scene, x);  // Throws if every start diverges.
  whole.outlier_size = 0;
  whole.weights = {};
  result.loss = whole.loss(x);
  result.names = problem.names();
  result.standard_error = problem.by_path(std::vector<double>(problem.shared, NAN));
  result.covariance = Array::filled({problem.shared, problem.shared}, NAN);
  if (uncertainty) state_findings(problem, x, *uncertainty, result);
  result.evaluations = staged.outcome.evaluations;
  result.stop = staged.outcome.stop;
  const bool all_idle = result.undetermined.size() == problem.shared;
  if (result.stop == Stop::converged && all_idle) result.stop = Stop::flat;
  result.reason = reason_for(result.stop, stages.iterations, staged.outcome.failure);
  if (result.stop == Stop::converged && staged.rough) {
    result.reason = "converged as far as the loss allows: it is rough, as chaotic motion makes it";
  }
  if (result.stop == Stop::failed) result.warnings.push_back(result.reason);
  append_distinct(result.warnings, result.evaluation.warnings);
  warn_of_derivatives(problem, result.evaluation.predictions.front().scene, result);
  return result;
}

}  // namespace saltus
