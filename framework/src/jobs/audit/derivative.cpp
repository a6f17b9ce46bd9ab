#include "jobs/audit/derivative.hpp"

#include <algorithm>
#include <map>

namespace saltus::inline jobs {
namespace {

constexpr double first_stencil = 0.02;  // Of the line's size.
constexpr double widest_stencil = 0.33;

/// What a stencil and the one half as wide say together.
struct Reading {
  DirectionalDerivative derivative;
  double noise = 0;      ///< The share of the error that a wider stencil would shrink.
  double gap = 0;        ///< Right derivative minus left, extrapolated to no width.
  double gap_noise = 0;  ///< The most of that which noise can make.

  bool valid() const { return std::isfinite(derivative.error); }
};

/// Each value is a rollout, and stencils share points.
Line remembering(Line line) {
  line.loss = [loss = line.loss, known = std::map<double, double>()](double offset) mutable {
    const auto found = known.find(offset);
    return found != known.end() ? found->second : known[offset] = loss(offset);
  };
  return line;
}

Reading read(const Line& line, double width) {
  const double wide = difference_quotient(line, width);
  const double narrow = difference_quotient(line, width / 2);
  if (!std::isfinite(wide + narrow)) return {};
  Reading reading{.noise = (line.one_sided ? 4.0 : 0.5) * line.noise / width};
  const double change = narrow - wide;
  // Both quotients are of second order, so Richardson's step is a third of the change. It would amplify noise.
  reading.derivative = {.value = std::abs(change) > 3 * reading.noise ? narrow + change / 3 : wide,
                        .error = std::max(std::abs(change), reading.noise),
                        .width = width};

  const auto gap_at = [&](double w) {
    return (line.one_sided ? 4 * (line.loss(w) - 2 * line.loss(w / 2) + line.center)
                           : line.loss(w) - 2 * line.center + line.loss(-w)) /
           w;
  };
  const double variation = std::abs(gap_at(width)) - (line.one_sided ? 8 : 2) * line.noise / width;
  reading.derivative.variation = std::max(0.0, variation) * std::min(1.0, 1e-3 * line.size / width);
  if (line.one_sided) return reading;
  // Curvature makes a gap in proportion to the width, and a kink one that stays.
  reading.gap = 2 * gap_at(width / 2) - gap_at(width);
  // A jump whose middle is the value at zero leaves no gap, but doubles the quotient as the stencil halves.
  if (std::abs(narrow) > 1.5 * std::abs(wide) && std::abs(change) > std::abs(reading.gap)) reading.gap = change;
  reading.derivative.left = (line.center - line.loss(-width)) / width;
  reading.derivative.right = (line.loss(width) - line.center) / width;
  reading.gap_noise = 8 * line.noise / width;
  reading.derivative.error += std::max(0.0, std::abs(reading.gap) - reading.gap_noise) / 2;
  return reading;
}

}  // namespace

double difference_quotient(const Line& line, double width) {
  if (line.one_sided) return (4 * line.loss(width / 2) - 3 * line.center - line.loss(width)) / width;
  return (line.loss(width) - line.loss(-width)) / (2 * width);
}

DirectionalDerivative measure_derivative(const Line& given, double precision, double scale) {
  const Line line = remembering(given);
  const auto goal = [&](const DirectionalDerivative& derivative) {
    return precision * std::max({std::abs(derivative.value), derivative.variation, scale});
  };
  const auto is_noisy = [](const Reading& reading) {
    return reading.valid() && reading.derivative.error < 3 * reading.noise;
  };

  Reading latest = read(line, first_stencil * line.size);
  DirectionalDerivative best = latest.derivative;
  if (is_noisy(latest)) {
    for (double width = 2 * best.width; best.error > goal(best) && width < widest_stencil * line.size; width *= 2) {
      const DirectionalDerivative wider = read(line, width).derivative;
      if (!(wider.error < best.error)) break;
      best = wider;
    }
    return best;
  }

  Reading kinked;  // The narrowest stencil so far whose gap has not shrunk.
  int streak = 0;  // For how many stencils in a row it has not.
  double width = first_stencil * line.size;
  while (best.error > goal(best) && !is_noisy(latest)) {
    // Far from the goal, halving would spend many rollouts on stencils that are no use.
    const bool far = !latest.valid() || (latest.derivative.error > 100 * goal(latest.derivative) &&
                                         latest.derivative.error > 1e3 * latest.noise);
    width /= far ? 8 : 2;
    if (width < narrowest_stencil * line.size) break;
    const Reading wider = latest;
    latest = read(line, width);
    if (!latest.valid()) continue;
    const double gap = std::abs(latest.gap);
    if (gap > latest.gap_noise && wider.gap != 0 && gap > 0.6 * std::abs(wider.gap) && latest.gap * wider.gap > 0) {
      streak = kinked.valid() ? streak + 1 : 1;
      kinked = latest;
    } else if (std::abs(kinked.gap) > gap + 2 * latest.gap_noise || gap > latest.gap_noise) {
      kinked = {};  // It was near, not here.
    }
    if (latest.derivative.error < best.error) best = latest.derivative;
    // Narrower still, a contact model's own tolerances would blur the two sides.
    if (kinked.valid() && streak >= 4 && width < 1e-6 * line.size) break;
    if (kinked.valid() && std::abs(kinked.gap) < 4 * latest.gap_noise) break;  // Any narrower, and noise hides it.
  }
  if (!kinked.valid()) return best;
  kinked.derivative.jump = kinked.gap;
  kinked.derivative.error = std::max(kinked.derivative.error, std::abs(kinked.gap) / 2);
  return kinked.derivative;
}

}  // namespace saltus::inline jobs
