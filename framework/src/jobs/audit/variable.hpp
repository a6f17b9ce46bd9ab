// One path's numbers, and lines through them.
#pragma once

#include <cstdint>
#include <saltus/scene.hpp>
#include <string>
#include <vector>

#include "base/numbers.hpp"
#include "jobs/audit/derivative.hpp"

namespace saltus::inline jobs {

using Numbers = std::vector<double>;

/// a + factor b
Numbers plus_scaled(Numbers a, double factor, const Numbers& b);

struct Direction {
  Numbers unit;
  std::string name;
  bool seeded = false;  ///< A sample of all the directions that are not measured.
};

class AuditedPath {
 public:
  AuditedPath(const Scene& scene, std::string path);

  const std::string& path() const { return path_; }
  /// Too long to measure number by number.
  bool is_long() const { return value_.size() > 12; }
  /// Orthonormal: each axis, or for a long value the span of `guesses` of its gradient and a few seeded directions.
  std::vector<Direction> directions(const std::vector<Numbers>& guesses, std::uint64_t seed) const;

  /// An offset along `direction` that changes some number by its own size.
  double size_along(const Numbers& direction) const;
  /// The part of `direction` that would take numbers out of their range, and zeros elsewhere.
  Numbers blocked_part(const Numbers& direction) const;
  /// `scene` is the audited one at some step. Throws InputError if the value is out of range.
  Scene moved(const Scene& scene, const Numbers& direction, double offset) const;
  /// Its `center` and `noise` are left to the caller.
  Line line(const Scene& scene, const Numbers& direction) const;

 private:
  std::string path_;
  Quantity quantity_;
  Array value_;
  Numbers sizes_;
};

}  // namespace saltus::inline jobs
