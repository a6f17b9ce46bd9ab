#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <saltus/optimize.hpp>

#include "jobs/learn/seeds.hpp"
#include "jobs/solve/coarse_to_fine.hpp"
#include "jobs/solve/constraints.hpp"
#include "jobs/solve/flatness.hpp"
#include "jobs/solve/minimize.hpp"
#include "jobs/solve/outcome.hpp"
#include "jobs/solve/plateau.hpp"
#include "jobs/solve/shooting/shooting.hpp"
#include "rollout/loss_warnings.hpp"
#include "rollout/objective.hpp"
#include "scene/inspect.hpp"

namespace saltus {
namespace {

/// Jets cost one rollout for every four variables, which beyond this is more than their Jacobian is worth.
constexpr std::size_t few_variables = 32;
constexpr std::size_t most_jacobian_entries = 100'000'000;
constexpr double default_tolerance = 1e-4;

/// What every start shares.
struct Job {
  Scene scene;
  std::vector<std::string> paths;
  OptimizeSettings settings;
  const OptimizeOptions& options;
  Space space;
  Method method = Method::automatic;
  bool suits_one_segment = false;  ///< The method of multiple shooting suits it, even without segments.
  std::optional<StateGuess> guess;

  bool is_textbook() const { return method == Method::gradient_descent || method == Method::adam; }
  bool has_peak() const {
    return std::ranges::any_of(document(scene)["loss"].items,
                               [](const Node& loss) { return loss["type"].text == "peak"; });
  }
  double tolerance() const { return settings.tolerance.value_or(is_textbook() ? 0.0 : default_tolerance); }
  bool is_constrained() const { return !document(scene)["constraint"].keys.empty(); }
};

/// Under constraints Gauss-Newton steps pay for a dense Jacobian, as long as the state and the variables are few.
bool suits_one_segment(const Job& job, Worlds& worlds) {
  constexpr double small_state = 64, most_variables = 400, most_entries = 2e7;
  const Mode mode = job.options.gradient.mode;
  const Method method = job.settings.method;
  if (!job.is_constrained() || job.settings.smoothness > 0 || mode == Mode::forward || mode == Mode::finite ||
      (method != Method::automatic && method != Method::levenberg_marquardt)) {
    return false;
  }
  const auto state = static_cast<double>(state_size(job.scene)), n = static_cast<double>(job.space.size());
  const auto steps = static_cast<double>(job.scene.steps()) * static_cast<double>(worlds.scenes().size());
  return state <= std::max(small_state, n) && n <= most_variables && steps * state * n <= most_entries &&
         why_not_in_segments(job.scene).empty();
}

void check_segments(const Job& job, std::vector<std::string>& warnings) {
  const Node& table = document(job.scene)["optimize"];
  if (job.settings.segments == 1) {
    if (table["guess"].kind == Node::Kind::text || !table["guess"].items.empty())
      warnings.emplace_back("optimize.guess has no effect in one segment; set `segments`");
    return;
  }
  if (std::cmp_greater(job.settings.segments, job.scene.steps()))
    table["segments"].fail(fmt::format("is more than the scene's {} steps; lower it", job.scene.steps()));
  if (const std::string reason = why_not_in_segments(job.scene); !reason.empty())
    table["segments"].fail(reason + "; remove this key");
  if (job.options.gradient.mode == Mode::forward || job.options.gradient.mode == Mode::finite)
    warnings.emplace_back("multiple shooting takes each step's Jacobian in reverse mode, whatever the mode asked for");
}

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

void minimize(const Job& job, Worlds& worlds, Search& search) {
  const Objective& objective = worlds.nominal();
  Differentiable function = [&](std::span<const double> x, std::span<double> gradient) {
    return worlds.gradient(x, gradient);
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

void descend(const Job& job, Worlds& worlds, Search& search) {
  minimize(job, worlds, search);
  search.resume();
  const std::size_t size = job.space.size();
  if (job.is_textbook() || size > few_variables || job.settings.smoothness > 0) return;
  const auto loss_at = [&](const Point& x) { return worlds.loss(x); };
  if (step_off_bounds(loss_at, job.space, size, search)) minimize(job, worlds, search);
  search.resume();
}

/// Returns whether it ended on a level loss.
bool solve(const Job& job, Worlds& worlds, Search& search) {
  const auto shoot = [&](std::size_t segments, const StateGuess* guess) {
    return minimize_by_shooting(worlds, job.space, {segments, guess, job.tolerance()}, search);
  };
  if (job.settings.segments > 1) {
    const Ending ending = shoot(job.settings.segments, job.guess ? &*job.guess : nullptr);
    // One run has no gaps to close, and no boundaries for impacts to cross.
    if (ending != Ending::open_at_kink || !search.running()) return ending == Ending::level;
  }
  if (job.suits_one_segment && !job.has_peak()) return shoot(1, nullptr) == Ending::level;

  const long reserve = job.suits_one_segment ? search.iterations_left() / 10 : 0;
  search.grant(-reserve);
  search.stop_when_level({job.tolerance()});
  const auto round = [&] { descend(job, worlds, search); };
  job.is_constrained() ? minimize_with_constraints(worlds, round, search) : round();
  const bool levelled = search.levelled();
  search.stop_when_level({});
  const bool ran_out = search.stop() == Stop::iteration_limit;
  search.grant(reserve);
  // L-BFGS gets further down a peak's kinks, but may not meet the constraints there.
  if (job.suits_one_segment && search.running() &&
      greatest_violation(worlds.result(search.best()).result) > constraint_tolerance) {
    return shoot(1, nullptr) == Ending::level;
  }
  if (ran_out) search.use_up_iterations();
  return levelled;
}

void add_history(Worlds& worlds, const Search& search, Outcome& outcome) {
  std::vector<std::pair<std::size_t, Point>> points = search.snapshots();
  if (points.back().first + 1 == outcome.curve.size()) points.pop_back();
  points.emplace_back(outcome.curve.size() - 1, outcome.x);
  const auto append = [](const std::map<std::string, double>& numbers, Values& curves) {
    for (const auto& [name, number] : numbers) {
      curves[name].data.push_back(number);
      ++curves[name].shape[0];
    }
  };
  for (const auto& [iteration, x] : points) {
    try {
      const Result result = worlds.result(x).result;
      outcome.iterations.push_back(static_cast<double>(iteration));
      append(result.losses, outcome.losses);
      append(result.violation, outcome.violations);
    } catch (const Error&) {  // While segments have gaps between them, a whole run may diverge.
    }
  }
}

/// Zero if all constraints hold.
double violation_at(const Job& job, Worlds& worlds, const Point& x) {
  const double violation = job.is_constrained() ? greatest_violation(worlds.result(x).result) : 0.0;
  return violation > constraint_tolerance ? violation : 0.0;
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
                *job.settings.iterations, true);
  if (!std::isfinite(loss)) return {.evaluations = static_cast<long>(draws)};
  if (job.options.keeps_history) search.keep_snapshots();
  const Point unsampled = search.best();
  if (job.settings.samples > 0) {
    const Sampling sampling{job.settings.samples, job.settings.spread, derived_seed(job.options.seed, index)};
    sample_for_start(worlds, job.space, sampling, search);
  }
  const bool levelled = solve(job, worlds, search);
  if (job.settings.samples > 0 && loss <= search.best_loss() && violation_at(job, worlds, unsampled) == 0)
    search.move_to(unsampled, loss);
  Outcome outcome = Outcome::of(search);
  outcome.levelled = levelled;
  if (job.options.keeps_history) add_history(worlds, search, outcome);
  outcome.violation = violation_at(job, worlds, outcome.x);
  outcome.evaluations += static_cast<long>(draws);
  return outcome;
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
  const double initial_loss = worlds.gradient(objective.start(), first.gradient);
  first.touched = worlds.touches(objective.start());
  if (document(scene)["loss"].keys.size() > 1) first.losses = worlds.result(objective.start()).result.losses;
  check_segments(job, warnings);
  job.suits_one_segment = suits_one_segment(job, worlds);
  const bool shoots = job.settings.segments > 1 || (job.suits_one_segment && !job.has_peak());
  job.method = shoots ? Method::lbfgs : choose_method(job, objective, warnings);
  if (!job.settings.iterations) job.settings.iterations = job.method == Method::lbfgs && !shoots ? 5000 : 1000;
  if (job.settings.segments > 1) job.guess.emplace(job.scene);

  Watch watch(options.monitor);
  const auto starts = static_cast<std::size_t>(job.settings.starts.value_or(1));
  const auto run = [&](std::size_t index) { return run_start(job, index, initial_loss, watch); };
  // A lone start runs on every rank if they can share its draws, its segments or its samples.
  const bool is_shared = is_randomized(scene) || job.settings.segments > 1 || job.settings.samples > 0;
  const std::vector<Outcome> outcomes = starts == 1 && is_shared ? std::vector{run(0)} : share_outcomes(starts, run);
  const Outcome& best =
      *std::ranges::min_element(outcomes, {}, [](const Outcome& one) { return std::pair(one.violation, one.loss); });

  Optimum optimum{.scene = objective.scene_at(best.x),
                  .variables = objective.unpack(best.x),
                  .initial_loss = initial_loss,
                  .curve = best.curve,
                  .history = {best.iterations, best.losses, best.violations},
                  .evaluations = 1,
                  .method = name_of(shoots ? Method::levenberg_marquardt : job.method),
                  .stop = best.stop};
  for (const Outcome& outcome : outcomes) {
    optimum.evaluations += outcome.evaluations;
    if (outcome.stop == Stop::interrupted) optimum.stop = Stop::interrupted;
  }
  const std::string flat = job.is_constrained() ? "" : explain_flatness(worlds, best, first, warnings);
  if (!flat.empty() && optimum.stop == Stop::converged) optimum.stop = Stop::flat;
  optimum.reason = optimum.stop == Stop::flat ? flat : reason_for(optimum.stop, *job.settings.iterations, best.failure);

  if (optimum.stop == Stop::converged && best.levelled) {
    optimum.reason = "converged: the loss has levelled off";
  }
  // Going on from the solution starts from it, and from its own states.
  if (job.guess && document(scene)["optimize"]["guess"]) optimum.scene.configure("optimize.guess", "{}");
  if (job.settings.samples > 0) optimum.scene.configure("optimize.samples", "0");

  RandomizedResult found = worlds.result(best.x);
  warn_of_idle_losses(job.scene, job.paths, warnings);
  warn_of_unchanged_losses(first, found.result, warnings);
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
