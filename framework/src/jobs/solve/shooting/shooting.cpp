#include "jobs/solve/shooting/shooting.hpp"

#include "jobs/solve/constraints.hpp"
#include "jobs/solve/shooting/shooting_problem.hpp"
#include "scene/inspect.hpp"

namespace saltus::inline jobs {
namespace {

using Survey = ShootingProblem::Survey;
using Weights = ShootingProblem::Weights;

/// The multipliers are updated long before a round's minimum is exact.
constexpr long iterations_of_round = 40;
constexpr Levelling level_round{1e-2, 20};
constexpr double closed_gap = 1e-6;

/// The variables' run in one piece, which is what the user gets.
struct Replay {
  Point x;
  double loss = HUGE_VAL, violation = HUGE_VAL;

  bool is_feasible() const { return violation <= constraint_tolerance; }
};

struct Round {
  Survey found;
  double gain = 0;  ///< In the merit.
  bool met_kink = false;
  bool converged = false;  ///< It was not cut short, and did not merely level off.
};

class Shooting {
 public:
  Shooting(Worlds& worlds, const Space& space, const ShootingOptions& options, Search& search)
      : worlds_(worlds),
        options_(options),
        search_(search),
        size_(space.size()),
        problem_(worlds.scenes(), worlds.paths(), search.best(), options.segments),
        squares_(problem_.squares()),
        space_(problem_.space(space)),
        z_(problem_.start(search.best(), options.guess)) {}

  Ending run() {
    constexpr int most_rounds = 200;
    constexpr double settled_share = 1e-2;
    // Enough are kept back to make the constraints hold at the end.
    const long reserve = std::min(iterations_of_round, search_.iterations_left() / 4);
    // The result is no worse than a feasible start.
    replay();
    Weights weights = start_multipliers();
    PenaltySchedule schedule;
    double loss_before = HUGE_VAL;
    bool feasible = false, met_kink = false;
    for (int index = 0; index < most_rounds && search_.running() && search_.iterations_left() > reserve; ++index) {
      const Round round = descend(std::min(iterations_of_round, search_.iterations_left() - reserve), level_round);
      feasible = feasible_in_replay(round.found);
      met_kink = met_kink || round.met_kink;
      if (feasible && round.converged) return Ending::minimum;
      if (feasible && round.gain <= options_.tolerance * std::abs(round.found.merit)) return Ending::level;
      // At a kink the multipliers do not converge, so the loss is left where it has settled.
      const double change = std::abs(round.found.loss - std::exchange(loss_before, round.found.loss));
      if (!feasible && round.met_kink && change <= settled_share * std::abs(loss_before)) {
        if (restore(weights)) return Ending::level;
        if (change == 0) return Ending::open_at_kink;
      }
      const double factor = feasible ? 1.0 : schedule.growth_after(std::max(round.found.violation, round.found.defect));
      if (schedule.is_stuck()) break;
      weights = {factor * weights.constraints, factor * weights.defects};
      problem_.update(round.found, weights);
    }
    const bool ran_out = search_.iterations_left() <= reserve;
    const bool restored = !feasible && search_.running() && restore(weights);
    if (ran_out) search_.use_up_iterations();
    return restored || feasible ? Ending::level : met_kink ? Ending::open_at_kink : Ending::open;
  }

  const Replay& best() const { return best_; }

 private:
  std::span<const double> x() const { return std::span(z_).first(size_); }

  Weights start_multipliers() {
    problem_.reset({1, 0});
    const Survey first = problem_.survey(z_);
    // A low weight would give up an earlier solution, or a guess, that already meets the constraints.
    const bool is_met =
        first.violation <= constraint_tolerance && !document(worlds_.scenes().front())["constraint"].keys.empty();
    const double weight = (is_met ? 100 : 1) * first_weight(first.loss, first.merit - first.loss);
    // Each of n springs in a row must be n times as stiff as the whole.
    const Weights weights{weight, weight * static_cast<double>(options_.segments)};
    problem_.reset({});
    problem_.update(first, weights);
    return weights;
  }

  /// Until one is feasible the latest counts as the best, since the first guess often violates the least.
  Replay replay() {
    try {
      const Result result = worlds_.result(x()).result;
      Replay whole{{x().begin(), x().end()}, result.loss, greatest_violation(result)};
      if (!best_.is_feasible() || (whole.is_feasible() && whole.loss < best_.loss)) best_ = whole;
      return whole;
    } catch (const Error&) {  // While there are gaps, the whole may diverge where its segments do not.
      return {};
    }
  }

  bool feasible_in_replay(const Survey& found) {
    const Replay whole = replay();
    const bool agrees = std::abs(whole.loss - found.loss) <= 1e-6 * std::abs(found.loss) + 1e-12;
    return found.defect <= closed_gap && whole.is_feasible() && agrees;
  }

  /// A run moves its initial state out of any overlap, so the search could sink it ever deeper at no cost. Returns the
  /// merit.
  double lift_initial_state() {
    const double merit = problem_.survey(z_).merit;
    const Point lifted = problem_.as_started(z_, space_);
    if (lifted == z_) return merit;
    try {
      const double there = problem_.survey(lifted).merit;
      if (!(there <= merit + 1e-3 * std::abs(merit))) return merit;
      z_ = lifted;
      return there;
    } catch (const Error&) {
      return merit;
    }
  }

  /// Minimises at the current multipliers, until the merit is at most `enough`.
  Round descend(long iterations, const Levelling& levelling, double enough = -HUGE_VAL) {
    const double offset = problem_.offset(), merit = lift_initial_state();
    search_.move_to(x(), merit);
    Watch silent({.stop_requested = [&] { return !search_.running() || search_.best_loss() <= enough; }});
    Search inner(silent, "", z_, merit + offset, iterations);
    inner.stop_when_level(levelling);
    std::size_t told = 1;
    const auto catch_up = [&] {
      for (; told < inner.curve().size(); ++told) search_.end_iteration();
    };
    const auto evaluate = [&](const Point& z, bool derivatives) {
      catch_up();
      std::vector<Linearization> terms = squares_.evaluate(z, derivatives);
      search_.record(std::span(z).first(size_), total_loss(terms) - offset);
      return terms;
    };
    // With the merit as the damping, no step is longer than 1/2.
    const double most_damping = std::max(std::abs(merit), 1e-12);
    damping_ = std::clamp(10 * damping_, 1e-10 * most_damping, most_damping);
    const bool met_kink =
        minimize_sparse({squares_.sparsity, evaluate, squares_.repair}, space_, std::abs(merit), damping_, inner);
    catch_up();
    if (inner.stop() == Stop::failed) search_.fail(inner.failure());
    z_ = inner.best();
    return {problem_.survey(z_), merit + offset - inner.best_loss(), met_kink,
            inner.stop() == Stop::converged && !inner.levelled()};
  }

  /// Steps to the nearest point at which the constraints hold and the gaps are closed, by weights at which the loss no
  /// longer counts. Returns whether it got there. If not, it goes back.
  bool restore(const Weights& weights) {
    constexpr double scale = 1e14, least_violation = 1e-9;
    const ShootingProblem before = problem_;
    const Point from = z_;
    const double violation = best_.violation;
    const double damping = std::exchange(damping_, HUGE_VAL), loss = problem_.survey(z_).loss;
    problem_.reset({scale * weights.constraints, scale * weights.defects});
    const double enough = loss + std::abs(loss) + scale * weights.constraints * least_violation * least_violation;
    const long iterations = std::min(2 * iterations_of_round, search_.iterations_left());
    if (feasible_in_replay(descend(iterations, {0.1, 20}, enough).found)) return true;
    problem_ = before;
    z_ = from;
    damping_ = damping;
    if (best_.violation > violation) replay();
    return false;
  }

  Worlds& worlds_;
  const ShootingOptions& options_;
  Search& search_;
  std::size_t size_;
  ShootingProblem problem_;
  SparseSquares squares_;
  Space space_;
  Point z_;
  double damping_ = HUGE_VAL;
  Replay best_;
};

}  // namespace

Ending minimize_by_shooting(Worlds& worlds, const Space& space, const ShootingOptions& options, Search& search) {
  Shooting shooting(worlds, space, options, search);
  const Ending ending = shooting.run();
  search.move_to(shooting.best().x, shooting.best().loss);
  return ending;
}

}  // namespace saltus::inline jobs
