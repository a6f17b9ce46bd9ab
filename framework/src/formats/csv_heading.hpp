// What the rows above an array's numbers say: which cells count, in which order, and in which unit.
#pragma once

#include <string_view>
#include <vector>

#include "formats/table.hpp"

namespace saltus::inline formats {

struct ArrayLayout {
  struct Column {
    std::size_t cell = 0;
    std::size_t place = 0;  ///< In its row of the array.
    double scale = 1;       ///< To SI.
  };
  std::vector<Column> columns;
  std::vector<bool> skipped;  ///< By cell: labels, remarks and row numbers.
  CsvTable::Place data;       ///< Where the numbers start.

  bool skips(std::size_t cell) const { return cell < skipped.size() && skipped[cell]; }
  /// Without the cells that it skips, up to the last one that is not empty.
  std::size_t width_of(const Row& row) const;
};

/// `unit` is what the header's units must convert to. Throws InputError.
ArrayLayout read_layout(const CsvTable& table, std::string_view unit);

}  // namespace saltus::inline formats
