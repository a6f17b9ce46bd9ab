// The units in which columns come, as UDUNITS-2 reads them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace saltus::inline formats {

struct Unit {
  double scale = 1;                   ///< To SI, and radians.
  std::map<std::string, int> powers;  ///< Of m, kg, s and rad.
};

/// Such as mm, deg/s, lbf or N m. Nothing if it is unknown, or is no unit of mechanics.
std::optional<Unit> parse_unit(std::string_view text);

/// Whether it measures the same as a parameter's unit, such as "N m or N". Any does if that is empty or unknown.
bool converts(const Unit& unit, std::string_view expected);

/// The factor to SI of a column whose unit is written `text`; 1 if that is blank. Otherwise `fault` says why there is
/// none, in words that follow the column's name.
struct Conversion {
  double scale = 1;
  std::string fault;
};
Conversion conversion(std::string_view text, std::string_view expected);

/// Empty, or a mark such as "-" or "n/a".
bool is_blank_unit(std::string_view text);

/// A header such as `x (mm)` or `time [ms]`, taken apart. The unit is empty if it has none.
struct Heading {
  std::string_view name, unit;
};
Heading split_unit(std::string_view header);

}  // namespace saltus::inline formats
