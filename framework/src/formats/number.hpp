// Numbers as they stand in the cells of a table.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace saltus::inline formats {

/// How a file writes one and a half. `1,234` and `1.234` can be read only once that is known.
enum class DecimalMark {
  point,
  comma,
  unknown,  ///< No cell tells: `1.234` is read as usual, and `1,234` is refused.
  both,     ///< Cells disagree: both are refused.
};

/// The mark that this cell proves, if it is a number that can be read in one way only.
std::optional<DecimalMark> decimal_mark_of(std::string_view cell);

/// The cell with a decimal point, a plain minus and no grouping of digits; nothing if it is ambiguous or ill-grouped.
std::optional<std::string> plain_spelling(std::string_view cell, DecimalMark mark);

/// Nothing if the cell is no finite number.
std::optional<double> parse_number(std::string_view cell, DecimalMark mark);

/// A number under one mark or the other.
bool looks_numeric(std::string_view cell);

/// Such as #NAME?, or the ######## of a column that is too narrow.
bool is_spreadsheet_error(std::string_view cell);

/// Empty, a word such as NaN or NA, or a spreadsheet's error.
bool means_missing(std::string_view cell);

}  // namespace saltus::inline formats
