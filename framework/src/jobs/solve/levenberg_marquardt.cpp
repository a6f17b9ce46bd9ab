// Levenberg-Marquardt within bounds, and when to give up at a kink.
#include <algorithm>
#include <cmath>

#include "jobs/solve/ceres_driver.hpp"

namespace saltus::inline jobs {
namespace {

/// The function in steps from the search's best point.
class ScaledSquares {
 public:
  ScaledSquares(const SumOfSquares& function, const Space& space, Search& search)
      : function_(function), space_(space), search_(search), origin_(search.best()) {
    problem_ = {.shared = function.shared,
                .own = function.own,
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
    if (!std::isfinite(loss)) terms.clear();
    if (derivatives) terms.empty() ? search_.fail("the loss is not finite") : adapt_columns(terms, x, loss);
    return terms;
  }

  template <class Visit>
  void for_each_entry(std::vector<Linearization>& terms, Visit visit) const {
    std::size_t earlier_own = 0;
    for (Linearization& term : terms) {
      const std::size_t n = term.residual.size();
      for (std::size_t row = 0; row < n; ++row) {
        for (std::size_t column = 0; column < n; ++column) {
          const std::size_t i = column < function_.shared ? column : earlier_own + column;
          visit(i, term.jacobian[row * n + column], term.residual[row]);
        }
      }
      earlier_own += n - function_.shared;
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

  const SumOfSquares& function_;
  const Space& space_;
  Search& search_;
  Point origin_;
  TrustRegionProblem problem_;
  bool stationary_ = false;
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

}  // namespace

bool minimize_levenberg_marquardt(const SumOfSquares& function, const Space& space, const Patience& patience,
                                  Search& search) {
  const double first_loss = search.best_loss();
  if (first_loss == 0) return true;
  if (!(first_loss < 1e300)) search.fail("the loss is too large to work with");
  if (!search.running()) return false;

  ScaledSquares squares(function, space, search);
  solve(squares.problem(), patience, Stall(search, patience.rejections), search);
  return squares.stationary() || search.best_loss() < 1e-18 * first_loss;
}

}  // namespace saltus::inline jobs
