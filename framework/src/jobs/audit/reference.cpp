#include "jobs/audit/reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <saltus/threads.hpp>

#include "base/announce.hpp"

namespace saltus::inline jobs {
namespace {

constexpr double wanted_precision = 0.005;

/// The scene at the reference's step, and at twice that step.
struct Level {
  Scene fine, half;
  double fine_loss = 0, half_loss = 0, noise = 0;
  bool own_step = false;
};

/// Where the step cannot change, the noise is rounding: what a third difference over tiny offsets leaves.
double rounding_noise(const Line& line) {
  const double offset = 1e-6 * line.size;
  const double third = line.loss(3 * offset) - 3 * line.loss(2 * offset) + 3 * line.loss(offset) - line.center;
  return std::isfinite(third) ? std::abs(third) : 0.0;
}

DirectionalDerivative measure_line(const Level& level, const AuditedPath& variable, const Numbers& direction,
                                   double scale) {
  Line line = variable.line(level.fine, direction);
  line.center = level.fine_loss;
  line.noise = std::max(level.own_step ? rounding_noise(line) : level.noise,
                        64 * std::numeric_limits<double>::epsilon() * std::abs(line.center));
  DirectionalDerivative derivative = measure_derivative(line, wanted_precision / 2, scale);
  if (level.own_step || derivative.jump != 0 || !std::isfinite(derivative.error)) return derivative;

  // What the finite step itself leaves is at most the change from a step twice as long.
  Line coarser = variable.line(level.half, direction);
  coarser.center = level.half_loss;
  const double change = difference_quotient(coarser, derivative.width) - difference_quotient(line, derivative.width);
  if (std::isfinite(change)) derivative.error = std::max(derivative.error, std::abs(change));
  return derivative;
}

/// At the edge of a range, a direction is the difference of two that both lead inward.
DirectionalDerivative measure_direction(const Level& level, const AuditedPath& variable, const Numbers& direction,
                                        double scale) {
  const Numbers blocked = variable.blocked_part(direction);
  if (euclidean_norm(blocked) == 0) return measure_line(level, variable, direction, scale);
  DirectionalDerivative derivative =
      measure_line(level, variable, plus_scaled(Numbers(blocked.size()), -1, blocked), scale);
  derivative.value = -derivative.value;
  const Numbers rest = plus_scaled(direction, -1, blocked);
  if (euclidean_norm(rest) == 0) return derivative;
  DirectionalDerivative sum = measure_line(level, variable, rest, scale);
  sum.value += derivative.value;
  sum.error += derivative.error;
  return sum;
}

}  // namespace

Reference::Reference(RefinementStudy& study, const AuditedPath& variable, const Numbers& gradient,
                     const AuditOptions& options)
    : gradient_(gradient), numbers_(gradient), refinement_(study.first()) {
  // Other gradients only say where to look; every derivative is measured from the loss.
  std::vector<Numbers> guesses{gradient};
  if (variable.is_long() && !study.own_step()) {
    for (const auto* guess : {&study.default_gradient(), &study.gradient_at(study.first())}) {
      if (*guess) guesses.push_back((*guess)->at(variable.path()).data);
    }
  }
  for (Direction& direction : variable.directions(guesses, options.seed))
    measurements_.push_back({std::move(direction)});

  double error_before = HUGE_VAL;
  double noise_before = HUGE_VAL;
  for (;; refinement_ = std::min(4 * refinement_, study.last())) {
    announce(options.monitor,
             {fmt::format("{}: reference at {} steps", variable.path(), refinement_ * study.scene().steps())});
    measure(study, variable);
    if (study.own_step()) break;
    // Once may be chance, so it takes a step 16 times finer to give up.
    const double noise = study.noise_at(refinement_);
    const bool no_better = kink() == nullptr && error() > 0.3 * error_before && noise > 0.6 * noise_before;
    const bool give_up = stalled_ && no_better;
    stalled_ = no_better && !is_sure();
    error_before = error();
    noise_before = noise;
    if (give_up || refinement_ == study.last() || !needs_finer_steps(variable)) break;
  }
}

void Reference::measure(RefinementStudy& study, const AuditedPath& variable) {
  Level level{.fine = study.refined(refinement_), .own_step = study.own_step()};
  level.fine_loss = simulate(level.fine).loss;
  if (!level.own_step) {
    level.half = study.refined(refinement_ / 2);
    level.half_loss = simulate(level.half).loss;
    level.noise = study.noise_at(refinement_);
  }
  for (const Measurement& measurement : measurements_) {
    const double size = variable.size_along(measurement.direction.unit);
    natural_derivative_ = std::max(natural_derivative_, std::abs(level.fine_loss) / size);
    rounding_ = std::max(rounding_, study.negligible_loss() / size);
  }
  const double length = std::max(euclidean_norm(numbers_), rounding_ / wanted_precision);
  parallel_for(measurements_.size(), [&](std::size_t i) {
    const Direction& direction = measurements_[i].direction;
    const auto share = static_cast<double>(direction.seeded ? numbers_.size() : measurements_.size());
    measurements_[i].derivative = measure_direction(level, variable, direction.unit, length / std::sqrt(share));
  });

  numbers_ = variable.is_long() ? gradient_ : Numbers(gradient_.size());
  for (const auto& [direction, derivative] : measurements_) {
    const double excess = derivative.value - dot_product(numbers_, direction.unit);
    if (!direction.seeded || std::abs(excess) > derivative.error)
      numbers_ = plus_scaled(numbers_, excess, direction.unit);
  }
}

bool Reference::needs_finer_steps(const AuditedPath& variable) const {
  // A kink that noise keeps wide stencils on may be near, and not here.
  if (const Measurement* found = kink())
    return found->derivative.width > 1e-4 * variable.size_along(found->direction.unit);
  const bool clearly_off = distance(gradient_) > 10 * error();
  return error() > (clearly_off ? 2 : 1) * wanted_precision * precision_scale() + rounding_;
}

double Reference::sum_over(bool seeded, const std::function<double(const Measurement&)>& part) const {
  double squares = 0;
  double count = 0;
  for (const Measurement& measurement : measurements_) {
    if (measurement.direction.seeded != seeded) continue;
    squares += std::pow(part(measurement), 2);
    ++count;
  }
  if (!seeded || count == 0) return std::sqrt(squares);
  const double unmeasured = static_cast<double>(numbers_.size() - measurements_.size()) + count;
  return std::sqrt(squares * unmeasured / count);
}

double Reference::distance(const Numbers& gradient) const {
  const auto miss = [&](const Measurement& m) {
    return std::abs(dot_product(gradient, m.direction.unit) - m.derivative.value);
  };
  return std::hypot(sum_over(false, miss),
                    sum_over(true, [&](const Measurement& m) { return std::max(0.0, miss(m) - m.derivative.error); }));
}

double Reference::distance_around(RefinementStudy& study, const std::string& path, long refinement) const {
  double largest = 0;
  for (long extra = 0; extra < 3; ++extra) {
    const std::optional<Values>& gradient = study.gradient_at(refinement + extra);
    largest = std::max(largest, gradient ? distance(gradient->at(path).data) : HUGE_VAL);
  }
  return largest;
}

double Reference::error() const {
  const auto own = [](const Measurement& m) { return m.derivative.error; };
  const double measured = sum_over(false, own);
  // What may hide in other directions matters only to a gradient that these do not already show to be off.
  if (distance(gradient_) > std::max(audit_tolerance * scale(), 2 * measured)) return measured;
  return std::hypot(measured, sum_over(true, own));
}

double Reference::scale() const {
  return std::max(euclidean_norm(numbers_),
                  sum_over(false, [](const Measurement& m) { return m.derivative.variation; }));
}

double Reference::precision_scale() const {
  return is_zero() ? std::max(scale(), 0.02 * natural_derivative_) : scale();
}

double Reference::allowance() const { return std::max(audit_tolerance * scale(), error()) + rounding_; }

const Measurement* Reference::kink() const {
  const Measurement* widest = nullptr;
  double least = 2 * audit_tolerance * euclidean_norm(numbers_) + 1e3 * rounding_;
  for (const Measurement& measurement : measurements_) {
    if (std::abs(measurement.derivative.jump) <= least) continue;
    least = std::abs(measurement.derivative.jump);
    widest = &measurement;
  }
  return widest;
}

const Measurement& Reference::most_informative() const {
  if (const Measurement* found = kink()) return *found;
  const bool off = distance(gradient_) > allowance();
  const auto weight = [&](const Measurement& m) {
    return std::abs(m.derivative.value - (off ? dot_product(gradient_, m.direction.unit) : 0.0)) - m.derivative.error;
  };
  return *std::max_element(measurements_.begin(), measurements_.end(),
                           [&](const Measurement& a, const Measurement& b) { return weight(a) < weight(b); });
}

}  // namespace saltus::inline jobs
