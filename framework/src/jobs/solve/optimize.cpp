#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <saltus/optimize.hpp>

#include "jobs/solve/coarse_to_fine.hpp"
#include "jobs/solve/constraints.hpp"
#include "jobs/solve/minimize.hpp"
#include "jobs/solve/outcome.hpp"
#include "rollout/objective.hpp"
#include "scene/inspect.hpp"

namespace saltus {
namespace {

/// Jets cost one rollout for every four variables, which beyond this is more than their Jacobian is worth.
constexpr std::size_t few_variables = 32;
constexpr std::size_t most_jacobian_entries = 100'000'000;

/// What every start shares.
struct Job {
  Scene scene;
  std::vector<std::string> paths;
  OptimizeSettings settings;
  const OptimizeOptions& options;
  Space space;
  Method method = Method::automatic;

  bool is_constrained() const { return !document(scene)["constraint"].keys.empty(); }
};

Method choose_method(const Job& job, Objective& objective, std::vector<std::string>& warnings) {
  const bool reverse = job.options.gradient.mode == Mode::reverse;
  const std::size_t n = objective.size();
  if (job.settings.smoothness > 0 && std::ranges::none_of(objective.variables(), is_grid)) {
    warnings.emplace_back("optimize.smoothness has no effect, since no variable is a grid");
  }
  if (job.settings.method == Method::automatic) {
    if (job.settings.smoothness > 0) return Method::lbfgs;
    const std::size_t residuals = n <= few_variables && !reverse ? objective.residual_count() : 0;
    return residuals > 0 && residuals * n <= most_jacobian_entries ? Method::levenberg_marquardt : Method::lbfgs;
  }
  if (job.settings.method != Method::levenberg_marquardt) return job.settings.method;
  const Node& written = document(job.scene)["optimize"]["method"];
  if (objective.residual_count() == 0) written.fail("this loss is no sum of squares; use \"lbfgs\"");
  if (std::max(objective.residual_count(), n) * n > most_jacobian_entries) {
    written.fail(fmt::format("the Jacobian of {} variables would hold more than {} numbers; use \"lbfgs\"", n,
                             most_jacobian_entries));
  }
  if (reverse) warnings.emplace_back("levenberg_marquardt takes its Jacobian in forward mode, not in reverse mode");
  return Method::levenberg_marquardt;
}

long iteration_cap(const Job& job) {
  if (job.settings.iterations) return *job.settings.iterations;
  return job.method == Method::lbfgs ? 5000 : 1000;
}

void minimize(const Job& job, Worlds& worlds, Search& search) {
  const Objective& objective = worlds.nominal();
  Differentiable function = [&](std::span<const double> x, std::span<double> slope) {
    return worlds.gradient(x, slope);
  };
  if (job.settings.smoothness > 0) {
    function = with_smoothness(function, objective.variables(), search.best(), job.settings.smoothness);
  }
  if (job.method == Method::lbfgs && job.settings.coarse_to_fine &&
      std::ranges::any_of(objective.variables(), is_grid)) {
    return minimize_coarse_to_fine(function, objective.variables(), job.space, search);
  }
  if (job.method == Method::gradient_descent) {
    return minimize_gradient_descent(function, job.space, job.settings.rate, search);
  }
  if (job.method == Method::adam) return minimize_adam(function, job.space, job.settings.rate, search);
  if (job.method == Method::lbfgs) return minimize_lbfgs(function, job.space, search);

  const Derivatives how = job.options.gradient.mode == Mode::finite ? Derivatives::differences : Derivatives::jets;
  const SumOfSquares squares = worlds.squares(job.space, how);
  // Where a kink holds it, L-BFGS has ways over one, and if that finds better, there may be a valley to follow again.
  // In chaotic motion it would creep on for ever, so each of its turns has a budget, and must gain 1%.
  while (!minimize_levenberg_marquardt(squares, job.space, {}, search) && job.settings.method == Method::automatic) {
    const double stalled_at = search.best_loss();
    minimize_lbfgs(function, job.space, search, std::max(100L, 2 * search.evaluations()));
    if (!(search.best_loss() < 0.99 * stalled_at)) return;
  }
}

Outcome run_start(const Job& job, std::size_t index, double initial_loss, Watch& watch) {
  constexpr std::size_t most_draws = 20;
  const long starts = job.settings.starts.value_or(1);
  if (index > 0 && watch.stop_requested()) return {.stop = Stop::interrupted};
  Worlds worlds(job.scene, job.paths, job.options.gradient, job.options.seed);
  const Objective& objective = worlds.nominal();
  Point start = objective.start();
  double loss = index == 0 ? initial_loss : HUGE_VAL;
  std::size_t draws = 0;
  for (; draws < most_draws && !std::isfinite(loss); ++draws) {
    const double spread = job.settings.spread * std::pow(0.8, static_cast<double>(draws));
    start = draw_around(job.space, objective.variables(), objective.start(), spread, job.options.seed,
                        index * most_draws + draws);
    try {
      loss = worlds.loss(start);
    } catch (const Error&) {  // It overlaps or diverges: draw again, nearer to the start that works.
    }
  }
  Search search(watch, starts > 1 ? fmt::format("start {} of {}", index + 1, starts) : "", std::move(start), loss,
                iteration_cap(job), true);
  const auto descend = [&] {
    minimize(job, worlds, search);
    const bool textbook = job.method == Method::gradient_descent || job.method == Method::adam;
    if (textbook || objective.size() > few_variables || job.settings.smoothness > 0) return;
    const auto loss_at = [&](const Point& x) { return worlds.loss(x); };
    if (step_off_bounds(loss_at, job.space, objective.size(), search)) minimize(job, worlds, search);
  };
  if (!std::isfinite(loss)) return {.evaluations = static_cast<long>(draws)};
  job.is_constrained() ? minimize_with_constraints(worlds, descend, search) : descend();
  Outcome outcome = Outcome::of(search);
  const double violation = job.is_constrained() ? greatest_violation(worlds.result(outcome.x).result) : 0.0;
  outcome.violation = violation > constraint_tolerance ? violation : 0.0;
  outcome.evaluations += static_cast<long>(draws);
  return outcome;
}

/// The scene as given.
struct Beginning {
  Point slope;
  bool touched = false;
};

bool all_zero(std::span<const double> slope) {
  return std::ranges::all_of(slope, [](double number) { return number == 0; });
}

/// Says where the loss gave the search nothing to go by. Returns the reason if that is why it ended.
std::string explain_flatness(Worlds& worlds, const Outcome& best, const Beginning& first,
                             std::vector<std::string>& warnings) {
  Objective& objective = worlds.nominal();
  const Values slopes = objective.unpack(first.slope);
  const auto idle = [&](const auto& entry) { return all_zero(entry.second.data); };
  // Reaching zero exactly is how a sum of squares ends at its best.
  if (best.loss == 0 && objective.residual_count() > 0) return "";
  Point slope(first.slope.size());
  try {
    worlds.gradient(best.x, slope);
  } catch (const JobError&) {  // The search has met this too, and gives it as its reason.
    return "";
  }
  const bool touched = worlds.touches(best.x);
  const bool stayed = best.curve.front() == best.loss;
  const bool lost_contact = first.touched && !touched;
  if (all_zero(slope) && (stayed || lost_contact || (all_zero(first.slope) && !touched))) {
    const char* cause = touched ? "the loss does not depend on the variables here"
                                : "nothing touches, and without that the loss does not depend on the variables";
    return fmt::format("the gradient is zero: {}. Start from other values, or set `starts` under [optimize]", cause);
  }
  for (const auto& entry : objective.unpack(slope)) {
    if (idle(entry) && idle(*slopes.find(entry.first))) {
      warnings.push_back(fmt::format("the loss has no slope with respect to {}, at the start or the end", entry.first));
    }
  }
  return "";
}

}  // namespace

Optimum optimize(const Scene& scene, const OptimizeOptions& options) {
  Job job{scene, variables_or_default(scene, options.variables), read_optimize_table(scene), options};
  if (document(scene)["loss"].items.empty() && !job.is_constrained()) {
    throw InputError("the scene has no loss to minimise; add a [loss.NAME] table, such as one of type \"target\"");
  }
  std::vector<std::string> warnings;
  if (!job.settings.priors.empty()) warnings.emplace_back("optimize.prior has no effect here; only `fit` reads it");
  job.space = bind_variables(job.scene, job.paths, job.settings.bounds, warnings);
  Worlds worlds(job.scene, job.paths, options.gradient, options.seed);
  Objective& objective = worlds.nominal();
  Beginning first{Point(objective.size())};
  const double initial_loss = worlds.gradient(objective.start(), first.slope);
  first.touched = worlds.touches(objective.start());
  job.method = choose_method(job, objective, warnings);

  Watch watch(options.monitor);
  const auto starts = static_cast<std::size_t>(job.settings.starts.value_or(1));
  const auto run = [&](std::size_t index) { return run_start(job, index, initial_loss, watch); };
  // A lone start of a randomized scene runs on every rank, so that they can share its draws.
  const std::vector<Outcome> outcomes =
      starts == 1 && is_randomized(scene) ? std::vector{run(0)} : share_outcomes(starts, run);
  const Outcome& best =
      *std::ranges::min_element(outcomes, {}, [](const Outcome& one) { return std::pair(one.violation, one.loss); });

  Optimum optimum{.scene = objective.scene_at(best.x),
                  .variables = objective.unpack(best.x),
                  .initial_loss = initial_loss,
                  .curve = best.curve,
                  .evaluations = 1,
                  .method = name_of(job.method),
                  .stop = best.stop};
  for (const Outcome& outcome : outcomes) {
    optimum.evaluations += outcome.evaluations;
    if (outcome.stop == Stop::interrupted) optimum.stop = Stop::interrupted;
  }
  const std::string flat = job.is_constrained() ? "" : explain_flatness(worlds, best, first, warnings);
  if (!flat.empty() && optimum.stop == Stop::converged) optimum.stop = Stop::flat;
  optimum.reason = optimum.stop == Stop::flat ? flat : reason_for(optimum.stop, iteration_cap(job), best.failure);

  RandomizedResult found = worlds.result(best.x);
  optimum.result = std::move(found.result);
  optimum.spread = found.spread;
  if (best.violation > 0 && optimum.stop != Stop::interrupted) {
    const bool ran_out = std::exchange(optimum.stop, Stop::failed) == Stop::iteration_limit;
    const std::string advice = "relax a constraint or a bound, add variables, or start from another guess";
    optimum.reason =
        unmet_constraints(optimum.result) + ": " + (ran_out || !best.failure.empty() ? optimum.reason : advice);
  }
  if (optimum.stop == Stop::flat || optimum.stop == Stop::failed) warnings.push_back(optimum.reason);
  if (first.touched && !worlds.touches(best.x) && optimum.stop != Stop::flat) {
    warnings.emplace_back("nothing touches in the solution, though something did at the start");
  }
  append_distinct(optimum.result.warnings, warnings);
  return optimum;
}

}  // namespace saltus
