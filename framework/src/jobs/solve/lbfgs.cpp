// L-BFGS in rounds. Ceres' version takes no bounds and gives up at a kink, and contact puts a kink in the loss
// wherever an impact crosses from one piece of a signal to the next.
#include <algorithm>
#include <array>
#include <cmath>

#include "jobs/solve/ceres_driver.hpp"

namespace saltus::inline jobs {
namespace {

/// A point with its loss, and its derivative by each axis' step.
struct Sample {
  Point x;
  double loss = HUGE_VAL;
  std::vector<double> gradient;
  double steepest = 0;  ///< The largest derivative that no bound blocks.
  std::string problem;  ///< Why the loss is infinite.

  explicit operator bool() const { return std::isfinite(loss); }
};

class Sampler {
 public:
  Sampler(const Differentiable& function, const Space& space, Search& search, long budget)
      : function_(function), space_(space), search_(search), budget_(budget) {}

  Sample at(Point x) {
    Sample sample{std::move(x), HUGE_VAL, std::vector<double>(space_.size())};
    try {
      sample.loss = function_(sample.x, sample.gradient);
    } catch (const Error& error) {
      sample.problem = error.what();
    }
    search_.record(sample.x, sample.loss);
    --budget_;
    if (!sample) return sample;
    for (std::size_t i = 0; i < space_.size(); ++i) {
      sample.gradient[i] *= space_[i].stretch(sample.x[i]);
      if (!blocked(sample, i)) sample.steepest = std::max(sample.steepest, std::abs(sample.gradient[i]));
    }
    if (sample.loss < best_.loss) best_ = sample;
    return sample;
  }

  bool blocked(const Sample& sample, std::size_t i) const { return space_[i].blocks(sample.x[i], sample.gradient[i]); }
  const Sample& best() const { return best_; }
  const Space& space() const { return space_; }
  Search& search() { return search_; }
  bool running() { return budget_ > 0 && search_.running(); }

 private:
  const Differentiable& function_;
  const Space& space_;
  Search& search_;
  long budget_;
  Sample best_;
};

/// The function around one sample, scaled so that Ceres' first trial moves the steepest number by `reach`. Numbers
/// that a bound blocks there stay put for the round, and the loss is constant beyond every bound.
class Round {
 public:
  Round(Sampler& sampler, const Sample& origin, double reach) : sampler_(sampler), origin_(origin), reach_(reach) {}

  bool evaluate(std::span<const double> position, double& cost, std::span<double> gradient) {
    const Space& space = sampler_.space();
    std::vector<double> steps(position.begin(), position.end());
    for (double& step : steps) step *= reach_;
    if (!std::ranges::all_of(steps, [](double step) { return std::isfinite(step); })) return false;
    Point x = moved(space, origin_.x, steps);
    if (x != origin_.x && !sampler_.search().running()) return false;
    const Sample sample = x == origin_.x ? origin_ : sampler_.at(std::move(x));
    if (!sample) return false;
    cost = (sample.loss - origin_.loss) / (reach_ * origin_.steepest);
    for (std::size_t i = 0; i < gradient.size(); ++i) {
      const bool outside =
          (steps[i] < 0 && sample.x[i] <= space[i].lower) || (steps[i] > 0 && sample.x[i] >= space[i].upper);
      const bool blocked = sampler_.blocked(origin_, i);
      met_bound_ = met_bound_ || outside || blocked;
      gradient[i] = outside || blocked ? 0.0 : sample.gradient[i] / origin_.steepest;
      if (!std::isfinite(gradient[i])) return false;
    }
    return std::isfinite(cost);
  }

  bool is_over(const Iteration& iteration) {
    constexpr int iterations_with_bounds = 40;  // Then the numbers on a bound get their chance to leave it.
    const bool stalled = iteration.cost_change * reach_ * origin_.steepest <= 1e-12 * std::abs(sampler_.best().loss);
    return stalled || (met_bound_ && iteration.index >= iterations_with_bounds) || !sampler_.running();
  }

 private:
  Sampler& sampler_;
  const Sample& origin_;
  double reach_;
  bool met_bound_ = false;
};

void run_round(Sampler& sampler, const Sample& origin, double reach) {
  if (origin.steepest == 0) return;
  Round round(sampler, origin, reach);
  solve(LineSearchProblem{origin.x.size(), std::bind_front(&Round::evaluate, &round)},
        std::bind_front(&Round::is_over, &round), sampler.search());
}

/// Steps down the gradient whether or not that lowers the loss, which carries the search over the nearest kinks.
Sample kicked(Sampler& sampler, double reach) {
  const Sample& best = sampler.best();
  std::vector<double> steps = best.gradient;
  for (double& step : steps) step *= -reach / best.steepest;
  return sampler.at(moved(sampler.space(), best.x, steps));
}

}  // namespace

void minimize_lbfgs(const Differentiable& function, const Space& space, Search& search, long budget) {
  // What to try after each round without a gain. Zero is a plain restart.
  constexpr std::array kicks{0.0, 1e-2, 1e-3, 1e-1, 3e-3, 3e-2, 1e-4};
  constexpr double least_gain = 1e-7, least_reach = 1e-10, most_reach = 0.1;
  if (!search.running()) return;
  Sampler sampler(function, space, search, budget);
  const Sample first = sampler.at(search.best());
  if (!first) return search.fail(first.problem);

  double reach = most_reach;
  std::size_t idle = 0;
  while (idle < kicks.size() && sampler.best().steepest > 0 && sampler.running()) {
    const Sample before = sampler.best();
    const long iterations_before = search.iterations_left();
    const Sample origin = idle == 0 ? before : kicked(sampler, kicks[idle]);
    if (origin) run_round(sampler, origin, idle == 0 ? reach : kicks[idle]);
    if (search.iterations_left() == iterations_before) search.end_iteration();

    double travelled = 0;
    for (std::size_t i = 0; i < space.size(); ++i) {
      travelled = std::max(travelled, std::abs(space[i].step_to(before.x[i], sampler.best().x[i])));
    }
    reach = std::clamp(0.1 * travelled, least_reach, most_reach);
    // A loss that falls to zero gains a large share for ever, so count rounding of the first loss as none.
    const double noise = least_gain * std::abs(before.loss) + 1e-28 * std::abs(first.loss);
    idle = before.loss - sampler.best().loss > noise ? 0 : idle + 1;
    const bool stationary = sampler.best().steepest < 1e-12 * first.steepest;
    if (idle > 0 && stationary) return;
  }
}

}  // namespace saltus::inline jobs
