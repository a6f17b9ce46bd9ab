// L-BFGS in rounds. Ceres' version takes no bounds and gives up at a kink, and contact puts a kink in the loss
// wherever an impact crosses from one piece of a signal to the next.
#include <ceres/gradient_problem.h>
#include <ceres/gradient_problem_solver.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "jobs/solve/minimize.hpp"

namespace saltus::inline jobs {
namespace {

/// A point with its loss, and its slope for each axis' step.
struct Sample {
  Point x;
  double loss = HUGE_VAL;
  std::vector<double> slope;
  double steepest = 0;  ///< The largest slope that no bound blocks.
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
      sample.loss = function_(sample.x, sample.slope);
    } catch (const Error& error) {
      sample.problem = error.what();
    }
    search_.record(sample.x, sample.loss);
    --budget_;
    if (!sample) return sample;
    for (std::size_t i = 0; i < space_.size(); ++i) {
      sample.slope[i] *= space_[i].stretch(sample.x[i]);
      if (!blocked(sample, i)) sample.steepest = std::max(sample.steepest, std::abs(sample.slope[i]));
    }
    if (sample.loss < best_.loss) best_ = sample;
    return sample;
  }

  bool blocked(const Sample& sample, std::size_t i) const { return space_[i].blocks(sample.x[i], sample.slope[i]); }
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
class Round final : public ceres::FirstOrderFunction, public ceres::IterationCallback {
 public:
  Round(Sampler& sampler, const Sample& origin, double reach) : sampler_(sampler), origin_(origin), reach_(reach) {}

  int NumParameters() const override { return static_cast<int>(origin_.x.size()); }

  bool Evaluate(const double* position, double* cost, double* gradient) const override {
    const Space& space = sampler_.space();
    std::vector<double> steps(position, position + space.size());
    for (double& step : steps) step *= reach_;
    if (!std::ranges::all_of(steps, [](double step) { return std::isfinite(step); })) return false;
    Point x = moved(space, origin_.x, steps);
    if (x != origin_.x && !sampler_.search().running()) return false;
    const Sample sample = x == origin_.x ? origin_ : sampler_.at(std::move(x));
    if (!sample) return false;
    *cost = (sample.loss - origin_.loss) / (reach_ * origin_.steepest);
    for (std::size_t i = 0; gradient != nullptr && i < space.size(); ++i) {
      const bool outside =
          (steps[i] < 0 && sample.x[i] <= space[i].lower) || (steps[i] > 0 && sample.x[i] >= space[i].upper);
      const bool held = sampler_.blocked(origin_, i);
      met_bound_ = met_bound_ || outside || held;
      gradient[i] = outside || held ? 0.0 : sample.slope[i] / origin_.steepest;
      if (!std::isfinite(gradient[i])) return false;
    }
    return std::isfinite(*cost);
  }

  ceres::CallbackReturnType operator()(const ceres::IterationSummary& summary) override {
    constexpr int iterations_with_bounds = 40;  // Then the numbers on a bound get their chance to leave it.
    if (summary.iteration == 0) return ceres::SOLVER_CONTINUE;
    sampler_.search().end_iteration();
    const bool stalled = summary.cost_change * reach_ * origin_.steepest <= 1e-12 * std::abs(sampler_.best().loss);
    const bool done = stalled || (met_bound_ && summary.iteration >= iterations_with_bounds);
    return done || !sampler_.running() ? ceres::SOLVER_TERMINATE_SUCCESSFULLY : ceres::SOLVER_CONTINUE;
  }

 private:
  Sampler& sampler_;
  const Sample& origin_;
  double reach_;
  mutable bool met_bound_ = false;
};

void run_round(Sampler& sampler, const Sample& origin, double reach) {
  if (origin.steepest == 0) return;
  auto* round = new Round(sampler, origin, reach);
  const ceres::GradientProblem problem(round);  // Takes ownership.
  ceres::GradientProblemSolver::Options options;
  options.logging_type = ceres::SILENT;
  options.max_num_iterations = std::numeric_limits<int>::max();
  options.use_approximate_eigenvalue_bfgs_scaling = true;
  options.max_num_line_search_step_size_iterations = 12;
  options.function_tolerance = options.parameter_tolerance = 0;
  options.gradient_tolerance = 1e-7;  // Below this, Ceres takes the curvature for zero; the next round rescales.
  options.callbacks = {round};
  std::vector<double> position(origin.x.size(), 0.0);
  ceres::GradientProblemSolver::Summary summary;
  ceres::Solve(options, problem, position.data(), &summary);
}

/// Steps down the gradient whether or not that lowers the loss, which carries the search over the nearest kinks.
Sample kicked(Sampler& sampler, double reach) {
  const Sample& best = sampler.best();
  std::vector<double> steps = best.slope;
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
