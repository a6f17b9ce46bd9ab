// The time column: seconds, Unix times or timestamps.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/number.hpp"

namespace saltus::inline formats {

/// In two parts, so that a Unix time keeps all the digits after its point.
struct Instant {
  long double whole = 0, fraction = 0;
  double number = 0;          ///< The nearest double, unless it is a timestamp.
  bool is_timestamp = false;  ///< In seconds, whatever the column's scale.
  /// A date such as 01/02/2024, whose order of day and month is unknown. It is left out of `whole`.
  std::string ambiguous_date;

  double since(const Instant& start) const {
    if (!is_timestamp && start.number == 0) return number;  // What saltus wrote reads back to the bit.
    return static_cast<double>((whole - start.whole) + (fraction - start.fraction));
  }
};

/// A number, a time of day, or a date with one. Nothing for any other text.
std::optional<Instant> parse_instant(std::string_view cell, DecimalMark mark);

}  // namespace saltus::inline formats
