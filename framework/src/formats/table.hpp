// The rows and cells of a table, which libcsv splits once its separator is known.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "formats/number.hpp"

namespace saltus::inline formats {

struct Row {
  std::size_t line = 0;            ///< Counted from one.
  std::vector<std::string> cells;  ///< Unquoted and trimmed.
  bool comment = false;            ///< It began with # or %, which is taken off: NumPy and ROS write headers so.

  /// How many cells it has, up to the last one that is not empty.
  std::size_t filled() const;
  bool has_number() const;
  /// A comment of nothing but ########, which it keeps: in a single column that may have been a number.
  bool is_rule() const;
};

class CsvTable {
 public:
  /// Where reading stands. Copy it to come back.
  struct Place {
    std::size_t offset = 0, line = 1;
  };

  /// `text` must outlive the table; `name` is for messages.
  CsvTable(std::string_view text, std::string name);

  /// Reads the next row that is not empty; false at the end.
  bool next(Place& place, Row& row) const;

  /// If so an empty cell cannot be told from a shorter row.
  bool separated_by_spaces() const { return separator_ == ' '; }
  DecimalMark decimal_mark() const { return mark_; }
  /// NaN if the cell is marked as missing. Throws if it is no number; `column` names it in the message.
  double number(const Row& row, std::size_t cell, std::string_view column) const;
  /// "name:line: message"; line 0 stands for the whole file.
  std::string located(std::size_t line, std::string_view message) const;
  /// Throws that as an InputError.
  [[noreturn]] void fail(std::size_t line, std::string_view message) const;

 private:
  void split(Place& place, Row& row) const;
  std::size_t fit_of_separator() const;
  void find_separator();
  bool is_column_of_decimals() const;
  void find_decimal_mark();

  std::string_view text_;
  std::string name_;
  char separator_ = ',';  ///< A space stands for any run of spaces and tabs.
  DecimalMark mark_ = DecimalMark::unknown;
};

}  // namespace saltus::inline formats
