#include "jobs/fit/misfit.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/numbers.hpp"
#include "base/share.hpp"
#include "jobs/fit/median.hpp"

namespace saltus::inline jobs {
namespace {

/// Building a short recording's simulation costs more than running it, so each is kept for the next pass, until the
/// process has used a quarter of the machine's memory.
bool has_memory_to_spare() {
  static const long kibibytes = sysconf(_SC_PHYS_PAGES) * (sysconf(_SC_PAGESIZE) / 1024);
  rusage usage{};
  return getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss < kibibytes / 4;
}

/// Cauchy's loss c^2 log(1 + r^2 / c^2), as weighted squares with the same gradient. Gives that loss.
double discount_outliers(double size, Residuals& residuals) {
  const std::size_t width = residuals.jacobian.size() / std::max<std::size_t>(residuals.values.size(), 1);
  double loss = 0;
  for (std::size_t row = 0; row < residuals.values.size(); ++row) {
    const double excess = std::pow(residuals.values[row] / size, 2), weight = 1 / std::sqrt(1 + excess);
    loss += size * size * std::log1p(excess);
    residuals.values[row] *= weight;
    for (std::size_t column = 0; column < width; ++column) residuals.jacobian[row * width + column] *= weight;
  }
  return loss;
}

}  // namespace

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
  if (has_memory_to_spare()) objectives_[index] = made;
  return made;
}

Residuals Misfit::residuals(std::size_t index, const Point& x, Derivatives derivatives,
                            const std::vector<double>& widths) {
  return naming(problem_.recordings[index], [&] {
    const Space space = part_of(index, problem_.space);
    const Point point = part_of(index, x);
    const std::shared_ptr<Objective> function = objective(index, point);
    const auto unmeasured = static_cast<std::size_t>(std::ranges::count(problem_.states[index].deviation, HUGE_VAL));
    const std::size_t varied = moves_measured_states ? point.size() : problem_.shared + unmeasured;
    const bool secants = derivatives != Derivatives::none && !widths.empty();
    std::vector<std::size_t> channels = function->channels(point);
    Residuals out = evaluate_residuals(*function, space, point,
                                       secants && widths.size() == varied ? Derivatives::none : derivatives, varied);
    out.channels = std::move(channels);
    if (secants) take_secants(*function, space, point, widths, out);
    return out;
  });
}

double Misfit::row_scale(std::size_t index) const {
  return std::sqrt(std::ceil(share_ * static_cast<double>(problem_.recordings[index].time.size())));
}

Residuals Misfit::weighted(std::size_t index, const Point& x, bool derivatives, const std::vector<double>& widths,
                           double& loss) {
  const double share = 1 / static_cast<double>(problem_.recordings.size());
  Residuals found = residuals(index, x, derivatives ? problem_.derivatives : Derivatives::none, widths);
  loss = share * (outlier_size > 0 ? discount_outliers(outlier_size / row_scale(index), found)
                                   : dot_product(found.values, found.values));
  found.scale(std::sqrt(share));
  return found;
}

std::pair<double, double> Misfit::prior_residual(const Point& x, std::size_t i) const {
  const double deviation = problem_.deviation[i];
  if (std::isfinite(deviation))
    return {weights.stated * (x[i] - problem_.start[i]) / deviation, weights.stated / deviation};
  if (i >= problem_.shared) return {0, 0};
  const Axis& axis = problem_.space[i];
  const double step = axis.step_to(problem_.start[i], x[i]);
  return {weights.weak * std::asinh(step), weights.weak / (std::hypot(1.0, step) * axis.stretch(x[i]))};
}

double Misfit::prior_loss(const Point& x) const {
  double loss = 0;
  for (std::size_t i = 0; i < x.size(); ++i) loss += std::pow(prior_residual(x, i).first, 2);
  return loss;
}

double Misfit::add_priors(const Point& x, std::size_t first, std::size_t first_column, std::size_t width,
                          bool derivatives, Residuals& residuals) const {
  double loss = 0;
  for (std::size_t column = first_column; column < width; ++column) {
    const auto [value, derivative] = prior_residual(x, first + column - first_column);
    loss += value * value;
    residuals.values.push_back(value);
    if (!derivatives) continue;
    residuals.jacobian.resize(residuals.jacobian.size() + width, 0.0);
    residuals.jacobian[residuals.jacobian.size() - width + column] = derivative;
  }
  return loss;
}

std::vector<Linearization> Misfit::terms(const Point& x, bool derivatives, const std::vector<double>& widths) {
  const auto term = [&](std::size_t index) {
    double loss = 0;
    Residuals found = weighted(index, x, derivatives, widths, loss);
    loss += add_priors(x, first_own_[index], problem_.shared, width_of(index), derivatives, found);
    Linearization reduced = reduce(found, width_of(index));
    reduced.loss = loss;
    return reduced;
  };
  ++evaluations_;
  std::vector<Linearization> all = share(problem_.recordings.size(), term, [](auto& one, auto& archive) {
    archive(one.loss, one.residual, one.jacobian);
  });
  if (problem_.shared == 0) return all;
  Residuals priors;
  add_priors(x, 0, 0, problem_.shared, derivatives, priors);
  all.push_back(reduce(priors, problem_.shared));
  return all;
}

std::vector<Evidence> Misfit::evidence_at(const Point& x, const std::vector<double>& widths) {
  const auto weigh = [&](std::size_t index) {
    double loss = 0;
    Residuals found = weighted(index, x, true, widths, loss);
    add_priors(x, first_own_[index], problem_.shared, width_of(index), true, found);
    return weigh_evidence(found, problem_.shared, weights.stated);
  };
  ++evaluations_;
  return share(problem_.recordings.size(), weigh, [](auto& one, auto& archive) { Evidence::members(one, archive); });
}

ResidualNoise Misfit::noise_at(const Point& x) {
  const auto measure = [&](std::size_t index) {
    double loss = 0, variances = 0, count = 0, white = 0;
    for (const auto& [rows, errors] : channels_of(weighted(index, x, false, {}, loss))) {
      variances += static_cast<double>(rows.size()) * errors.long_run_variance();
      count += static_cast<double>(rows.size());
      white += static_cast<double>(rows.size()) * errors.white;
    }
    return std::vector{loss, variances, count, white};
  };
  ++evaluations_;
  double loss = 0, variances = 0, count = 0, white = 0;
  for (const std::vector<double>& one : share_numbers(problem_.recordings.size(), measure)) {
    loss += one[0];
    variances += one[1];
    count += one[2];
    white += one[3];
  }
  return {loss, white, std::sqrt(variances / std::max(count, 1.0))};
}

SumOfSquares Misfit::squares(std::vector<double> widths) {
  SumOfSquares function{.shared = problem_.shared};
  for (const InitialState& state : problem_.states) function.own.push_back(state.guess.size());
  if (problem_.shared > 0) function.own.push_back(0);
  function.evaluate = [this, widths = std::move(widths)](const Point& x, bool derivatives) {
    return terms(x, derivatives, widths);
  };
  return function;
}

double Misfit::loss(const Point& x) {
  try {
    const double sum = total_loss(terms(x, false));
    return std::isfinite(sum) ? sum : HUGE_VAL;
  } catch (const Error&) {
    return HUGE_VAL;
  }
}

double Misfit::outlier_size_at(const Point& x) {
  constexpr double in_medians = 2.385 * deviation_per_median;  // It keeps 95% of the efficiency under Gaussian noise.
  const auto typical = [&](std::size_t index) {
    std::vector<double> sizes = residuals(index, x, Derivatives::none).values;
    const double rounding = 1e-12 * euclidean_norm(sizes);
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
    std::vector<double> mine = residuals(index, x, Derivatives::none).values;
    const std::vector<double> theirs = other.residuals(index, x, Derivatives::none).values;
    if (mine.size() != theirs.size()) return std::vector{HUGE_VAL, 0.0};  // A loss has a residual for each step.
    for (std::size_t row = 0; row < mine.size(); ++row) mine[row] -= theirs[row];
    return std::vector{dot_product(mine, mine), dot_product(theirs, theirs)};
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
