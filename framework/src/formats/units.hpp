// The units in which columns come.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace saltus::inline formats {

struct Unit {
  double scale = 1;  ///< To SI, and radians.
  std::string si;    ///< As letters alone: `m/s`, `Nm`, `m/s2`.
};

/// Such as mm, deg/s or N m. Nothing if it is unknown.
std::optional<Unit> parse_unit(std::string_view text);

/// A header such as `x (mm)` or `time [ms]`, taken apart. The unit is empty if it has none.
struct Heading {
  std::string_view name, unit;
};
Heading split_unit(std::string_view header);

}  // namespace saltus::inline formats
