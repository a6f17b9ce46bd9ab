#include "jobs/fit/misfit.hpp"

#include <algorithm>
#include <cmath>

#include "base/share.hpp"

namespace saltus::inline jobs {
namespace {

/// Beyond this many recordings, a simulation is built for each pass and not kept, which bounds the memory.
constexpr std::size_t most_kept = 512;

double median(std::vector<double> numbers) {
  if (numbers.empty()) return 0;
  const auto middle = numbers.begin() + static_cast<std::ptrdiff_t>(numbers.size() / 2);
  std::nth_element(numbers.begin(), middle, numbers.end());
  return *middle;
}

double sum_of_squares(const std::vector<double>& numbers) {
  double sum = 0;
  for (const double number : numbers) sum += number * number;
  return sum;
}

}  // namespace

void FitProblem::add_state(InitialState state) {
  // A state moves only its own recording's share of the loss, so it takes larger steps to matter as much.
  space.insert(space.end(), state.guess.size(), {.size = std::sqrt(static_cast<double>(recordings.size()))});
  start.insert(start.end(), state.guess.begin(), state.guess.end());
  states.push_back(std::move(state));
}

Misfit::Misfit(const FitProblem& problem, double share, long coarsening)
    : problem_(problem), scene_(problem.scene), share_(share), objectives_(problem.recordings.size()) {
  if (coarsening > 1) scene_.configure("world.steps", std::to_string(std::max(scene_.steps() / coarsening, 1L)));
  std::size_t first = problem.shared;
  for (const InitialState& state : problem.states) {
    first_own_.push_back(first);
    first += state.guess.size();
  }
}

template <class X>
std::vector<X> Misfit::part_of(std::size_t index, const std::vector<X>& all) const {
  const auto shared = std::span(all).first(problem_.shared);
  const auto own = std::span(all).subspan(first_own_[index], problem_.states[index].guess.size());
  std::vector<X> part(shared.begin(), shared.end());
  part.insert(part.end(), own.begin(), own.end());
  return part;
}

/// It counts its residuals with a rollout of its scene as given, so that scene is put at the first point asked for.
std::shared_ptr<Objective> Misfit::objective(std::size_t index, const Point& first_point) {
  if (objectives_[index]) return objectives_[index];
  const InitialState& state = problem_.states[index];
  std::vector<std::string> paths = problem_.variables;
  paths.insert(paths.end(), state.paths.begin(), state.paths.end());
  Scene followed = scene_.following(first_rows(problem_.recordings[index], share_));
  set_all(followed, paths, first_point);
  auto made = std::make_shared<Objective>(followed, paths, GradientOptions{.mode = Mode::forward});
  if (made->residual_count() == 0)
    throw InputError("a fit needs a loss that is a sum of squares, with positive weights");
  if (objectives_.size() <= most_kept) objectives_[index] = made;
  return made;
}

Residuals Misfit::residuals(std::size_t index, const Point& x, Slopes slopes, const std::vector<double>& widths) {
  return naming(problem_.recordings[index], [&] {
    const Space space = part_of(index, problem_.space);
    const Point point = part_of(index, x);
    const std::shared_ptr<Objective> function = objective(index, point);
    const bool secants = slopes != Slopes::none && !widths.empty();
    Residuals out =
        evaluate_residuals(*function, space, point, secants && widths.size() == point.size() ? Slopes::none : slopes);
    if (secants) take_secants(*function, space, point, widths, out);
    return out;
  });
}

double Misfit::row_scale(std::size_t index) const {
  return std::sqrt(std::ceil(share_ * static_cast<double>(problem_.recordings[index].time.size())));
}

/// Cauchy's loss c^2 log(1 + r^2 / c^2), as weighted squares with the same gradient.
void Misfit::discount_outliers(std::size_t index, Residuals& residuals, double& loss) const {
  const double size = outlier_size_ / row_scale(index);
  const std::size_t width = residuals.jacobian.size() / std::max<std::size_t>(residuals.values.size(), 1);
  loss = 0;
  for (std::size_t row = 0; row < residuals.values.size(); ++row) {
    const double excess = std::pow(residuals.values[row] / size, 2), weight = 1 / std::sqrt(1 + excess);
    loss += size * size * std::log1p(excess);
    residuals.values[row] *= weight;
    for (std::size_t column = 0; column < width; ++column) residuals.jacobian[row * width + column] *= weight;
  }
}

std::vector<Linearization> Misfit::terms(const Point& x, bool derivatives, const std::vector<double>& widths) {
  const std::size_t count = problem_.recordings.size();
  const double share = 1 / static_cast<double>(count);
  const auto term = [&](std::size_t index) {
    Residuals found = residuals(index, x, derivatives ? problem_.slopes : Slopes::none, widths);
    double loss = sum_of_squares(found.values);
    if (outlier_size_ > 0) discount_outliers(index, found, loss);
    Linearization reduced = reduce(found, problem_.shared + problem_.states[index].guess.size());
    reduced.loss = share * loss;
    for (double& number : reduced.residual) number *= std::sqrt(share);
    for (double& number : reduced.jacobian) number *= std::sqrt(share);
    return reduced;
  };
  ++evaluations_;
  return saltus::share(count, term,
                       [](auto& one, auto& archive) { archive(one.loss, one.residual, one.jacobian, one.measured); });
}

SumOfSquares Misfit::squares(std::vector<double> widths) {
  SumOfSquares function{.shared = problem_.shared};
  for (const InitialState& state : problem_.states) function.own.push_back(state.guess.size());
  function.evaluate = [this, widths = std::move(widths)](const Point& x, bool derivatives) {
    return terms(x, derivatives, widths);
  };
  return function;
}

double Misfit::loss(const Point& x) {
  try {
    double sum = 0;
    for (const Linearization& term : terms(x, false)) sum += term.loss;
    return std::isfinite(sum) ? sum : HUGE_VAL;
  } catch (const Error&) {
    return HUGE_VAL;
  }
}

double Misfit::outlier_size_at(const Point& x) {
  // 1.4826 median |r| is the deviation of Gaussian noise, and 2.385 of those keep 95% of the efficiency under it.
  constexpr double in_medians = 2.385 * 1.4826;
  const auto typical = [&](std::size_t index) {
    std::vector<double> sizes = residuals(index, x, Slopes::none).values;
    const double rounding = 1e-12 * std::sqrt(sum_of_squares(sizes));
    for (double& size : sizes) size = std::abs(size);
    std::erase_if(sizes, [&](double size) { return size <= rounding; });  // Such as a number that never moves.
    return std::vector{median(std::move(sizes)) * row_scale(index)};
  };
  ++evaluations_;
  std::vector<double> medians;
  for (const std::vector<double>& one : share_numbers(problem_.recordings.size(), typical)) medians.push_back(one[0]);
  return in_medians * median(std::move(medians));
}

double Misfit::disagreement(Misfit& other, const Point& x) {
  const auto compare = [&](std::size_t index) {
    std::vector<double> mine = residuals(index, x, Slopes::none).values;
    const std::vector<double> theirs = other.residuals(index, x, Slopes::none).values;
    if (mine.size() != theirs.size()) return std::vector{HUGE_VAL, 0.0};  // A loss has a residual for each step.
    for (std::size_t row = 0; row < mine.size(); ++row) mine[row] -= theirs[row];
    return std::vector{sum_of_squares(mine), sum_of_squares(theirs)};
  };
  ++evaluations_;
  try {
    double difference = 0, size = 0;
    for (const std::vector<double>& one : share_numbers(problem_.recordings.size(), compare)) {
      difference += one[0];
      size += one[1];
    }
    return difference == 0 ? 0 : std::sqrt(difference / size);
  } catch (const Error&) {
    return HUGE_VAL;
  }
}

}  // namespace saltus::inline jobs
