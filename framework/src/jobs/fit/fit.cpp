#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <saltus/fit.hpp>

#include "jobs/fit/predict.hpp"
#include "jobs/fit/stages.hpp"
#include "jobs/fit/uncertainty.hpp"
#include "scene/inspect.hpp"

namespace saltus {
namespace {

constexpr std::size_t most_numbers = 256;
constexpr long default_starts = 4, default_iterations = 200;

/// Every recording must give the tracking losses something to compare, and set no signal that is a variable.
void check_suits(const Scene& scene, const Recording& recording, const std::vector<std::string>& variables) {
  const std::vector<TrackedPath> compared = tracked_paths(scene);
  bool tracked = false;
  for (const auto& entry : recording.values) {
    tracked = tracked || std::ranges::count(compared, entry.first, &TrackedPath::whole_path) > 0;
    for (const std::string& path : variables) {
      if (whole_path(scene, path) == entry.first && scene.describe(entry.first).role == Quantity::Role::signal) {
        throw InputError(
            fmt::format("it sets the signal {}, so that cannot be fitted; remove the one or the other", entry.first));
      }
    }
  }
  if (!tracked) throw InputError("it has no column for the `of` of any tracking loss, so there is nothing to compare");
}

/// Names a loss beside the tracking ones that is no sum of squares.
void check_squares(const FitProblem& problem) {
  const std::vector<std::string> others = loss_names(problem.scene, false);
  for (const std::string& name : others) {
    std::vector<std::string> rest = others;
    std::erase(rest, name);
    try {
      if (Objective(without_losses(problem.scene, rest).following(problem.recordings.front()), {}).residual_count() > 0)
        continue;
    } catch (const Error&) {  // The fit meets this too, and a guess that diverges may still lead somewhere.
      continue;
    }
    document(problem.scene)["loss"][name].fail("is no sum of squares, which a fit needs; remove this loss");
  }
}

FitProblem pose(const Scene& scene, const std::vector<Recording>& recordings, const FitOptions& options,
                const OptimizeSettings& settings, std::vector<std::string>& warnings) {
  check_recordings(recordings);
  FitProblem problem{.scene = scene,
                     .recordings = recordings,
                     .variables = variables_or_default(scene, options.variables),
                     .slopes = options.mode == Mode::finite ? Slopes::differences : Slopes::jets};
  if (loss_names(scene, true).empty()) {
    throw InputError(
        "the scene does not say what to compare with the recordings; add a [loss.NAME] table with "
        "type = \"tracking\" and of = \"PATH\"");
  }
  if (options.mode == Mode::reverse) warnings.emplace_back("a fit takes its Jacobian in forward mode, not in reverse");
  problem.space = bind_variables(problem.scene, problem.variables, settings.bounds, warnings);
  problem.shared = problem.space.size();
  if (problem.shared > most_numbers) {
    throw InputError(
        fmt::format("the variables hold {} numbers, and a fit takes {} at most; for more, give the "
                    "tracking loss a `file` and use optimize",
                    problem.shared, most_numbers));
  }
  for (const std::string& path : problem.variables) {
    const Array value = problem.scene.get(path);
    problem.start.insert(problem.start.end(), value.data.begin(), value.data.end());
  }
  for (const Recording& recording : recordings) {
    naming(recording, [&] {
      check_suits(problem.scene, recording, problem.variables);
      problem.add_state(state_to_estimate(problem.scene, recording, problem.variables, warnings));
    });
  }
  check_squares(problem);
  return problem;
}

/// Throws what makes the scene as given a bad input. A guess may diverge, though, and still lead somewhere.
double loss_at_start(const FitProblem& problem, Misfit& whole) {
  try {
    double loss = 0;
    for (const Linearization& term : whole.terms(problem.start, false)) loss += term.loss;
    return loss;
  } catch (const JobError&) {
    return HUGE_VAL;
  }
}

Values by_path(const FitProblem& problem, const std::vector<double>& numbers) {
  Values values;
  auto next = numbers.begin();
  for (const std::string& path : problem.variables) {
    Array& value = values[path] = problem.scene.get(path);
    std::copy_n(next, value.size(), value.data.begin());
    next += static_cast<std::ptrdiff_t>(value.size());
  }
  return values;
}

std::vector<std::string> names_of_numbers(const FitProblem& problem) {
  std::vector<std::string> names;
  for (const std::string& path : problem.variables) {
    const std::vector<std::string> components = number_names(problem.scene, path);
    names.insert(names.end(), components.begin(), components.end());
  }
  return names;
}

/// The size of a residual that is only rounding, or the contact solver's tolerance, of motion in SI units.
double rounding_of(const Scene& scene) {
  double weight = 0;
  for (const std::string& name : loss_names(scene, true)) weight += scene.get(name + ".weight")[0];
  return 1e-8 * std::sqrt(weight);
}

void state_uncertainty(const FitProblem& problem, const Staged& staged, Point& x, Misfit& whole, Fit& result) {
  std::vector<double> stretch;
  const auto is_held = [&](std::size_t i) { return problem.space[i].lower == problem.space[i].upper; };
  for (std::size_t i = 0; i < problem.shared; ++i) stretch.push_back(is_held(i) ? 0.0 : problem.space[i].stretch(x[i]));
  const double rounding = rounding_of(problem.scene);
  Uncertainty uncertainty = estimate_uncertainty(staged.terms, stretch, rounding, staged.ripple);
  std::erase_if(uncertainty.undetermined, [&](const auto& group) { return is_held(group.front()); });
  for (std::size_t i = 0; i < problem.shared; ++i) {
    if (is_held(i)) uncertainty.standard_error[i] = 0;
  }
  result.standard_error = by_path(problem, uncertainty.standard_error);

  const std::vector<std::string> names = names_of_numbers(problem);
  for (const std::vector<std::size_t>& group : uncertainty.undetermined) {
    std::vector<std::string>& listed = result.undetermined.emplace_back();
    for (const std::size_t i : group) listed.push_back(names[i]);
    if (group.size() > 1) {
      result.warnings.push_back(fmt::format(
          "the recordings cannot tell {} apart: other values fit as well. Fix one of them, or record other motion",
          fmt::join(listed, " and ")));
      continue;
    }
    result.warnings.push_back(
        fmt::format("the recordings do not determine {}: the predictions do not depend on it", listed.front()));
    Point as_given = x;  // Rounding alone may have moved it.
    as_given[group.front()] = problem.start[group.front()];
    if (as_given != x && whole.loss(as_given) <= 1.000001 * staged.outcome.loss + rounding * rounding) x = as_given;
  }
  for (std::size_t i = 0; i < problem.shared; ++i) {
    const Axis& axis = problem.space[i];
    const double error = uncertainty.standard_error[i];
    if (!std::isfinite(error) || is_held(i)) continue;
    if (x[i] == axis.lower || x[i] == axis.upper) {
      result.warnings.push_back(fmt::format("{} ends on its bound, {}", names[i], x[i]));
    } else if (error > std::max(stretch[i], std::abs(x[i]))) {
      result.warnings.push_back(
          fmt::format("the recordings barely determine {}: its standard error exceeds its size", names[i]));
    }
  }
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

/// What is known against the derivatives, such as a contact model whose slopes are not those of the physics. One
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
  const FitProblem problem = pose(scene, recordings, options, settings, result.warnings);
  Misfit whole(problem, 1, 1);
  result.initial_loss = loss_at_start(problem, whole);

  Watch watch(options.monitor);
  const StageSettings stages{settings.starts.value_or(default_starts), settings.iterations.value_or(default_iterations),
                             settings.spread, options.seed, options.robust};
  const Staged staged = search_in_stages(problem, whole, stages, watch);
  Point x = staged.outcome.x;
  result.standard_error = by_path(problem, std::vector<double>(problem.shared, NAN));
  if (!staged.terms.empty()) state_uncertainty(problem, staged, x, whole, result);

  result.scene = problem.scene;
  set_all(result.scene, problem.variables, x);
  result.variables = by_path(problem, x);
  result.evaluation = predict_at(problem, recordings, result.scene, x);  // Throws if every start diverges.
  whole.set_outlier_size(0);
  result.loss = whole.loss(x);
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
