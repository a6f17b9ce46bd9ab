// Levenberg-Marquardt within bounds, and when to give up at a kink.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "jobs/solve/ceres_driver.hpp"

namespace saltus::inline jobs {
namespace {

/// The function in steps from the search's best point.
class ScaledSquares {
 public:
  ScaledSquares(const SparseSquares& function, const Space& space, Point origin, Search& search)
      : function_(function), space_(space), search_(search), origin_(std::move(origin)) {
    problem_ = {.sparsity = function.sparsity,
                .evaluate = [this](std::span<const double> steps, bool derivatives) { return at(steps, derivatives); },
                .first_loss = search.best_loss()};
    for (std::size_t i = 0; i < space.size(); ++i) {
      problem_.lowest.push_back(space[i].step_to(origin_[i], space[i].lower));
      problem_.highest.push_back(space[i].step_to(origin_[i], space[i].upper));
    }
  }

  const TrustRegionProblem& problem() const { return problem_; }
  /// At the latest accepted point, the residuals are orthogonal to every free column.
  bool stationary() const { return stationary_; }
  struct Trial {
    Point x;
    double loss = HUGE_VAL;
  };
  /// Those since the latest accepted point.
  const std::vector<Trial>& trials() const { return trials_; }
  /// Whether the function's repair of the latest trial is the best point so far.
  bool repair() {
    if (!function_.repair || trials_.empty() || !std::isfinite(trials_.back().loss)) return false;
    const std::optional<Point> x = function_.repair(trials_.back().x);
    const double before = search_.best_loss();
    try {
      if (x) search_.record(*x, total_loss(function_.evaluate(*x, false)));
    } catch (const Error&) {  // Rejected too.
    }
    return search_.best_loss() < before;
  }

 private:
  std::vector<Linearization> at(std::span<const double> steps, bool derivatives) {
    std::vector<Linearization> terms;
    if (derivatives) stationary_ = false;
    if (!search_.running()) return terms;
    Point x = moved(space_, origin_, steps);
    for (std::size_t i = 0; i < x.size(); ++i) {  // Exactly on the bound, whatever the rounding.
      if (steps[i] <= problem_.lowest[i] + 1e-13) x[i] = space_[i].lower;
      if (steps[i] >= problem_.highest[i] - 1e-13) x[i] = space_[i].upper;
    }
    try {
      terms = function_.evaluate(x, derivatives);
    } catch (const Error& error) {
      if (derivatives) search_.fail(error.what());
    }
    const double loss = terms.empty() ? HUGE_VAL : total_loss(terms);
    search_.record(x, loss);
    derivatives ? trials_.clear() : trials_.push_back({x, loss});
    if (!std::isfinite(loss)) terms.clear();
    if (derivatives) terms.empty() ? search_.fail("the loss is not finite") : adapt_columns(terms, x, loss);
    return terms;
  }

  template <class Visit>
  void for_each_entry(std::vector<Linearization>& terms, Visit visit) const {
    const Sparsity& sparsity = function_.sparsity;
    for (std::size_t index = 0; index < terms.size(); ++index) {
      double* entry = terms[index].jacobian.data();
      for (const double residual : terms[index].residual) {
        for (const std::size_t block : sparsity.terms[index].blocks) {
          const auto [first, count] = sparsity.blocks[block];
          for (std::size_t i = first; i < first + count; ++i) visit(i, *entry++, residual);
        }
      }
    }
  }

  /// Ceres only cuts a step off at a bound, and then crawls along it. Zeroing the column of a number that presses on
  /// its bound lets the others take the step that is best for them.
  void adapt_columns(std::vector<Linearization>& terms, const Point& x, double loss) {
    std::vector<double> gradient(x.size(), 0.0), squares(x.size(), 0.0);
    for_each_entry(terms, [&](std::size_t i, double entry, double residual) {
      gradient[i] += entry * residual;
      squares[i] += entry * entry;
    });
    std::vector<double> factor(x.size(), 0.0);
    stationary_ = true;
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (space_[i].blocks(x[i], gradient[i])) continue;
      factor[i] = space_[i].stretch(x[i]);
      stationary_ = stationary_ && gradient[i] * gradient[i] <= 1e-8 * squares[i] * loss;
    }
    for_each_entry(terms, [&](std::size_t i, double& entry, double /*residual*/) { entry *= factor[i]; });
  }

  const SparseSquares& function_;
  const Space& space_;
  Search& search_;
  Point origin_;
  TrustRegionProblem problem_;
  bool stationary_ = false;
  std::vector<Trial> trials_;
};

class Stall {
 public:
  Stall(const Search& search, int most_rejections) : search_(search), most_rejections_(most_rejections) {}

  bool operator()(const Iteration& iteration) {
    rejections_ = iteration.accepted ? 0 : rejections_ + 1;
    return rejections_ >= most_rejections_ || iteration.step_norm < 1e-12 || creeping(iteration);
  }

 private:
  /// Against a jump in the loss, short steps succeed and longer ones fail, and both get ever shorter.
  bool creeping(const Iteration& iteration) {
    constexpr int most_fruitless = 10;
    if (search_.best_loss() < (1 - 1e-5) * last_gain_at_) {
      last_gain_at_ = search_.best_loss();
      fruitless_ = 0;
    }
    fruitless_ += iteration.accepted ? 0 : 1;
    return fruitless_ >= most_fruitless && iteration.accepted;
  }

  const Search& search_;
  int most_rejections_, rejections_ = 0, fruitless_ = 0;
  double last_gain_at_ = HUGE_VAL;
};

Sparsity sparsity_of(const SumOfSquares& function) {
  Sparsity sparsity;
  if (function.shared > 0) sparsity.blocks.push_back({0, function.shared});
  std::size_t first = function.shared;
  for (const std::size_t own : function.own) {
    Sparsity::Term& term = sparsity.terms.emplace_back(Sparsity::Term{.rows = function.shared + own});
    if (function.shared > 0) term.blocks.push_back(0);
    if (own == 0) continue;
    term.blocks.push_back(sparsity.blocks.size());
    sparsity.blocks.push_back({std::exchange(first, first + own), own});
  }
  return sparsity;
}

/// The mean of two models of each term: with its Jacobian here, and with that from the other side of a kink. A step
/// then suits both sides, and so follows the kink where one model alone would cross it to and fro.
class BothSides {
 public:
  explicit BothSides(const SparseSquares& function) : function_(function) {}

  /// With `at_kink`, the latest Jacobians serve as the other side's for the next few steps.
  SparseSquares squares(bool at_kink) {
    constexpr int steps = 3;
    SparseSquares both{function_.sparsity, std::bind_front(&BothSides::evaluate, this), function_.repair};
    other_ = at_kink ? latest_ : std::vector<Linearization>{};
    steps_left_ = steps;
    for (Sparsity::Term& term : both.sparsity.terms) term.rows *= other_.empty() ? 1 : 2;
    return both;
  }

 private:
  std::vector<Linearization> evaluate(const Point& x, bool derivatives) {
    std::vector<Linearization> terms = function_.evaluate(x, derivatives);
    if (!derivatives) return terms;
    latest_ = terms;
    if (other_.empty()) return terms;
    if (steps_left_-- <= 0) other_ = latest_;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      std::vector<double>&residual = terms[i].residual, &jacobian = terms[i].jacobian;
      residual.insert(residual.end(), latest_[i].residual.begin(), latest_[i].residual.end());
      jacobian.insert(jacobian.end(), other_[i].jacobian.begin(), other_[i].jacobian.end());
      for (std::vector<double>* numbers : {&residual, &jacobian}) {
        for (double& number : *numbers) number /= std::numbers::sqrt2;
      }
    }
    return terms;
  }

  const SparseSquares& function_;
  std::vector<Linearization> latest_, other_;
  int steps_left_ = 0;
};

}  // namespace

bool minimize_levenberg_marquardt(const SumOfSquares& function, const Space& space, const Patience& patience,
                                  Search& search) {
  const double first_loss = search.best_loss();
  if (first_loss == 0) return true;
  if (!(first_loss < 1e300)) search.fail("the loss is too large to work with");
  if (!search.running()) return false;

  const SparseSquares terms{sparsity_of(function), function.evaluate};
  ScaledSquares squares(terms, space, search.best(), search);
  solve_dense(squares.problem(), function.shared > 0, patience, Stall(search, patience.rejections), search);
  return squares.stationary() || search.best_loss() < 1e-18 * first_loss;
}

bool minimize_sparse(const SparseSquares& function, const Space& space, double slack, double& damping, Search& search) {
  // How far the damping must have risen over that of the recent good steps, to take a step that loses a little or any.
  constexpr double rise_at_kink = 30, rise_at_jump = 1000;
  if (!(search.best_loss() < 1e300)) search.fail("the loss is too large to work with");
  bool met_kink = false, at_kink = false;
  BothSides sides(function);
  std::optional<Point> origin = search.best();
  while (origin && search.best_loss() > 0 && search.running()) {
    const SparseSquares model = sides.squares(std::exchange(at_kink, false));
    ScaledSquares squares(model, space, *std::exchange(origin, std::nullopt), search);
    const Patience patience{.gain = 1e-14, .damping = damping};
    Stall stall(search, patience.rejections);
    double used = damping, length = 0;  // For the coming step; and of the recent long ones.
    const auto referee = [&](const Iteration& iteration) {
      // A damping that does not shorten the step is no sign of trouble.
      if (iteration.step_norm > 0.7 * length) damping = std::max(damping, used);
      if (std::isfinite(iteration.step_norm))
        length = std::max(iteration.step_norm, length / (iteration.accepted ? 1.5 : 1));
      used = iteration.damping;
      if (iteration.accepted) damping = std::min(1.5 * damping, iteration.damping);
      if (!iteration.accepted && squares.repair()) {
        origin = search.best();
        return true;
      }
      if (iteration.accepted || iteration.damping <= rise_at_kink * damping) return stall(iteration);
      const std::vector<ScaledSquares::Trial>& trials = squares.trials();
      const double allowed = search.best_loss() + 0.2 * std::min(slack, search.best_loss());
      auto forced = std::ranges::find_if(trials, [&](const auto& trial) { return trial.loss < allowed; });
      if (forced == trials.end() && iteration.damping > rise_at_jump * damping)
        forced = std::ranges::min_element(trials, {}, &ScaledSquares::Trial::loss);
      // A loss that differs by rounding is no kink.
      if (forced == trials.end() || !std::isfinite(forced->loss) || forced->loss < (1 + 1e-11) * search.best_loss())
        return stall(iteration);
      origin = forced->x;
      damping *= 2;
      at_kink = forced->loss < allowed;
      return met_kink = true;
    };
    solve_sparse(squares.problem(), patience, referee, search);
  }
  return met_kink;
}

}  // namespace saltus::inline jobs
