#include "jobs/solve/coarse_to_fine.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "jobs/solve/pyramid.hpp"

namespace saltus::inline jobs {
namespace {

/// The variables as a function of the numbers that L-BFGS sees: a pyramid for each grid, and the rest as they are.
class Parametrization {
 public:
  Parametrization(const std::vector<Quantity>& variables, const Space& space, Point origin)
      : space_(space), origin_(std::move(origin)) {
    std::size_t first = 0;
    for (const Quantity& variable : variables) {
      Part& part = parts_.emplace_back(Part{first, element_count(variable.shape), start_.size()});
      first += part.count;
      if (is_grid(variable) && !space[part.first].logarithmic) {
        part.pyramid.emplace(variable.shape);
        start_.resize(start_.size() + part.pyramid->size(), 0.0);
        axes_.resize(start_.size(), Axis{.size = space[part.first].size});
        continue;
      }
      for (std::size_t i = part.first; i < first; ++i) {
        start_.push_back(origin_[i]);
        axes_.push_back(space[i]);
      }
    }
  }

  const Point& start() const { return start_; }
  const Space& axes() const { return axes_; }

  /// Not yet inside the bounds.
  Point variables_at(std::span<const double> z) const {
    Point x = origin_;
    for (const Part& part : parts_) {
      if (!part.pyramid) {
        std::ranges::copy(z.subspan(part.inner, part.count), &x[part.first]);
        continue;
      }
      const std::vector<double> change = part.pyramid->expand(z.subspan(part.inner));
      for (std::size_t i = 0; i < part.count; ++i) x[part.first + i] += change[i];
    }
    return x;
  }

  /// The chain rule. `x` is what variables_at() gave; a cell that a bound holds has no derivative.
  void pull_back(const Point& x, std::span<const double> gradient, std::span<double> inner_gradient) const {
    for (const Part& part : parts_) {
      const std::span<const double> own = gradient.subspan(part.first, part.count);
      if (!part.pyramid) {
        std::ranges::copy(own, &inner_gradient[part.inner]);
        continue;
      }
      std::vector<double> grid(own.begin(), own.end());
      for (std::size_t i = 0; i < part.count; ++i) {
        const Axis& axis = space_[part.first + i];
        const double cell = x[part.first + i];
        if (cell < axis.lower || cell > axis.upper || axis.blocks(cell, grid[i])) grid[i] = 0;
      }
      part.pyramid->restrict(std::move(grid), inner_gradient.subspan(part.inner));
    }
  }

 private:
  struct Part {
    std::size_t first, count;  ///< Among the variables.
    std::size_t inner;         ///< The first of its numbers for L-BFGS.
    std::optional<Pyramid> pyramid{};
  };

  const Space& space_;
  Point origin_, start_;
  Space axes_;
  std::vector<Part> parts_;
};

/// Returns one grid's penalty, and adds its gradient.
double add_roughness(const Extents& shape, double smoothness, const double* x, const double* start, double* gradient) {
  const std::size_t count = element_count(shape), row = count / shape[0], cell = row / shape[1];
  double sum = 0;
  const auto pair = [&](std::size_t i, std::size_t j) {
    const double difference = (x[i] - start[i]) - (x[j] - start[j]);
    sum += difference * difference;
    gradient[i] += 2 * smoothness * difference;
    gradient[j] -= 2 * smoothness * difference;
  };
  for (std::size_t i = 0; i < count; ++i) {
    if (i % row >= cell) pair(i, i - cell);
    if (i >= row) pair(i, i - row);
  }
  return smoothness * sum;
}

bool is_bounded(const Axis& axis) { return std::isfinite(axis.lower) || std::isfinite(axis.upper); }

}  // namespace

bool is_grid(const Quantity& variable) {
  return variable.layout == Layout::grid && variable.shape.size() >= 2 && element_count(variable.shape) > 0;
}

Differentiable with_smoothness(Differentiable function, const std::vector<Quantity>& variables, Point start,
                               double smoothness) {
  return [=, function = std::move(function), start = std::move(start)](std::span<const double> x,
                                                                       std::span<double> gradient) {
    double loss = function(x, gradient);
    std::size_t first = 0;
    for (const Quantity& variable : variables) {
      if (is_grid(variable))
        loss += add_roughness(variable.shape, smoothness, &x[first], &start[first], &gradient[first]);
      first += element_count(variable.shape);
    }
    return loss;
  };
}

void minimize_coarse_to_fine(const Differentiable& function, const std::vector<Quantity>& variables, const Space& space,
                             Search& search) {
  if (!search.running()) return;
  const Parametrization map(variables, space, search.best());
  Watch silent({.stop_requested = [&] { return !search.running(); }});
  Search inner(silent, "", map.start(), search.best_loss(), search.iterations_left());
  const auto catch_up = [&] {
    while (search.iterations_left() > inner.iterations_left()) search.end_iteration();
  };

  Point gradient(space.size());
  const Differentiable through_map = [&](std::span<const double> z, std::span<double> inner_gradient) {
    catch_up();
    const Point unbounded = map.variables_at(z);
    Point x = unbounded;
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = std::clamp(x[i], space[i].lower, space[i].upper);
    double loss = HUGE_VAL;
    try {
      loss = function(x, gradient);
    } catch (const Error&) {
      search.record(x, loss);
      throw;
    }
    search.record(x, loss);
    map.pull_back(unbounded, gradient, inner_gradient);
    return loss;
  };
  minimize_lbfgs(through_map, map.axes(), inner);
  catch_up();
  if (inner.stop() == Stop::failed) search.fail(inner.failure());
  search.resume();
  // A cell that the pyramid has carried beyond its bound feels no pull back, so the cells get the last word.
  if (search.running() && std::ranges::any_of(space, is_bounded)) minimize_lbfgs(function, space, search);
}

}  // namespace saltus::inline jobs
