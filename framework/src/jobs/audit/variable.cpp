#include "jobs/audit/variable.hpp"

#include <algorithm>
#include <random>
#include <saltus/simulate.hpp>

#include "scene/inspect.hpp"

namespace saltus::inline jobs {
namespace {

constexpr int seeded_directions = 3;

/// Adds what is new in `direction`, unless that is next to nothing.
void extend(std::vector<Direction>& basis, Direction direction) {
  const double before = euclidean_norm(direction.unit);
  for (const Direction& known : basis) {
    direction.unit = plus_scaled(direction.unit, -dot_product(direction.unit, known.unit), known.unit);
  }
  const double after = euclidean_norm(direction.unit);
  if (!(after > 1e-3 * before)) return;
  for (double& x : direction.unit) x /= after;
  basis.push_back(std::move(direction));
}

}  // namespace

Numbers plus_scaled(Numbers a, double factor, const Numbers& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] += factor * b[i];
  return a;
}

AuditedPath::AuditedPath(const Scene& scene, std::string path)
    : path_(std::move(path)), quantity_(scene.describe(path_)), value_(scene.get(path_)) {
  require_movable(scene, path_);
  double largest = 0;
  for (const double x : value_.data) largest = std::max(largest, std::abs(x));
  const Range& range = quantity_.range;
  for (const double x : value_.data) {
    // Zero says nothing of a size, so 1 in SI units stands in. The stencil narrows by itself if that is too much.
    const double size = range.excludes_lower ? x - range.lower : std::max(largest, 1.0);
    sizes_.push_back(std::min(size, range.upper - range.lower));
  }
}

std::vector<Direction> AuditedPath::directions(const std::vector<Numbers>& guesses, std::uint64_t seed) const {
  std::vector<Direction> basis;
  if (!is_long()) {
    const bool named = quantity_.shape == quantity_.shape_in_time;
    for (std::size_t i = 0; i < value_.size(); ++i) {
      basis.push_back({Numbers(value_.size()), named ? quantity_.components()[i] : "number " + std::to_string(i)});
      basis.back().unit[i] = 1;
    }
    return basis;
  }
  for (const Numbers& guess : guesses) {
    extend(basis, {guess, &guess == guesses.data() ? "its gradient" : "a direction across its gradient"});
  }
  extend(basis, {Numbers(value_.size(), 1.0), "a nearly even change"});
  std::mt19937_64 random(seed);
  for (int count = 0; count < seeded_directions; ++count) {
    Numbers signs(value_.size());
    for (double& sign : signs) sign = (random() >> 63U) != 0 ? 1 : -1;
    extend(basis, {signs, "a seeded direction", true});
  }
  return basis;
}

double AuditedPath::size_along(const Numbers& direction) const {
  double size = HUGE_VAL;
  for (std::size_t i = 0; i < sizes_.size(); ++i) {
    if (direction[i] != 0) size = std::min(size, sizes_[i] / std::abs(direction[i]));
  }
  return size;
}

Numbers AuditedPath::blocked_part(const Numbers& direction) const {
  Numbers blocked(direction.size());
  for (std::size_t i = 0; i < direction.size(); ++i) {
    if (!quantity_.range.contains(value_[i] + std::copysign(0.021 * sizes_[i], direction[i])))
      blocked[i] = direction[i];
  }
  return blocked;
}

Scene AuditedPath::moved(const Scene& scene, const Numbers& direction, double offset) const {
  return Scene(scene).set(path_, {value_.shape, plus_scaled(value_.data, offset, direction)});
}

Line AuditedPath::line(const Scene& scene, const Numbers& direction) const {
  const auto loss = [this, scene, direction](double offset) {
    try {
      return simulate(moved(scene, direction, offset)).loss;
    } catch (const Error&) {
      return std::nan("");  // Shapes overlap there, or the motion diverges.
    }
  };
  const Numbers backward = plus_scaled(Numbers(direction.size()), -1, direction);
  return {.loss = loss, .size = size_along(direction), .one_sided = euclidean_norm(blocked_part(backward)) > 0};
}

}  // namespace saltus::inline jobs
