// Why a number is refused, in words.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <saltus/array.hpp>
#include <string>

namespace saltus::inline formats {

/// Empty if x is finite and in the range.
inline std::string range_fault(double x, const Range& range) {
  if (range.allows_infinity && range.contains(x)) return {};
  if (!std::isfinite(x)) return fmt::format("must be a finite number, not {}", x);
  if (range.contains(x)) return {};
  const std::string lower = fmt::format("{} {}", range.excludes_lower ? "above" : "at least", range.lower);
  const std::string upper = fmt::format("at most {}", range.upper);
  const std::string wanted = std::isinf(range.upper)   ? lower
                             : std::isinf(range.lower) ? upper
                                                       : lower + " and " + upper;
  return fmt::format("must be {}, not {}", wanted, x);
}

/// Of the first number that is refused.
inline std::string range_fault(const Array& numbers, const Range& range) {
  for (const double x : numbers.data) {
    if (!(std::isfinite(x) || range.allows_infinity) || !range.contains(x)) return range_fault(x, range);
  }
  return {};
}

}  // namespace saltus::inline formats
