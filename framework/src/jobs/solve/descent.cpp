// The searches that need no Ceres: gradient descent, Adam, and steps off a bound.
#include <algorithm>
#include <cmath>
#include <utility>

#include "jobs/solve/adam.hpp"
#include "jobs/solve/minimize.hpp"

namespace saltus::inline jobs {
namespace {

/// Turns the gradient into the step to take, in place.
using Rule = std::function<void(std::vector<double>& gradient)>;

Point projected(const Space& space, const Point& from, const std::vector<double>& step, double share) {
  Point to(from.size());
  for (std::size_t i = 0; i < to.size(); ++i) {
    to[i] = std::clamp(from[i] + share * step[i], space[i].lower, space[i].upper);
    if (space[i].logarithmic && to[i] <= 0) to[i] = 0.5 * from[i];
  }
  return to;
}

void descend(const Differentiable& function, const Space& space, const Rule& rule, Search& search) {
  constexpr int most_halvings = 30;
  std::vector<double> gradient(space.size());
  std::string problem;
  const auto evaluate = [&](const Point& x) {
    try {
      search.record(x, function(x, gradient));
      return true;
    } catch (const Error& error) {
      problem = error.what();
      search.record(x, HUGE_VAL);
      return false;
    }
  };
  Point x = search.best();
  if (search.running() && !evaluate(x)) search.fail(problem);
  while (search.running()) {
    std::vector<double> step = gradient;
    rule(step);
    Point next = projected(space, x, step, 1);
    if (next == x) {
      bool descends = false;
      for (std::size_t i = 0; i < x.size(); ++i)
        descends = descends || (gradient[i] != 0 && !space[i].blocks(x[i], gradient[i]));
      const bool never_moved = search.curve().size() == 1;
      if (descends && never_moved) search.fail("the step is too small to change any number; raise optimize.rate");
      return;
    }
    for (int halvings = 1; !evaluate(next); ++halvings) {
      if (halvings > most_halvings || !search.running()) return search.fail(problem);
      next = projected(space, x, step, std::ldexp(1.0, -halvings));
    }
    x = std::move(next);
    search.end_iteration();
  }
}

}  // namespace

void minimize_gradient_descent(const Differentiable& function, const Space& space, double rate, Search& search) {
  const auto rule = [&](std::vector<double>& gradient) {
    for (double& number : gradient) number *= -rate;
  };
  descend(function, space, rule, search);
}

void minimize_adam(const Differentiable& function, const Space& space, double rate, Search& search) {
  Adam<double> adam;
  const auto rule = [&](std::vector<double>& step) {
    const std::vector<double> gradient = std::exchange(step, std::vector(step.size(), 0.0));
    adam.step(step, gradient, rate, 0);
  };
  descend(function, space, rule, search);
}

bool step_off_bounds(const std::function<double(const Point&)>& loss, const Space& space, std::size_t count,
                     Search& search) {
  const double before = search.best_loss();
  for (std::size_t i = 0; i < count; ++i) {
    const double bound = search.best()[i];
    if ((bound == space[i].lower) == (bound == space[i].upper)) continue;
    for (const double step : {0.4, 0.1}) {
      if (!search.running()) return false;
      Point x = search.best();
      x[i] = space[i].moved(bound, bound == space[i].lower ? step : -step);
      double found = HUGE_VAL;
      try {
        found = loss(x);
      } catch (const Error&) {  // A rejected step.
      }
      // A gain that is only rounding must not move a number that has no effect.
      search.record(x, found < search.best_loss() - 1e-9 * std::abs(search.best_loss()) ? found : HUGE_VAL);
    }
  }
  return search.best_loss() < before;
}

}  // namespace saltus::inline jobs
