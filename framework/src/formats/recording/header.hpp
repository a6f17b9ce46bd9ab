// What a recording's header says: which cell of a row holds which number, and in which unit.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/recording/format.hpp"
#include "formats/recording/paths.hpp"
#include "formats/table.hpp"

namespace saltus::inline formats {

struct Column {
  std::size_t cell = 0;
  const Quantity* quantity = nullptr;  ///< Null for the time.
  std::size_t component = 0;
  std::optional<double> scale;  ///< To SI, if the scene or the file says.
  bool needed = false;          ///< A loss tracks it.
};

struct Header {
  Row row;
  Column time;
  std::string time_fault;  ///< What is wrong with its unit. That is no matter if it holds timestamps.
  std::vector<Column> columns;
};

/// Finds the header under any titles, and leaves `place` at the data. Throws InputError if there is none, or if a
/// column that the format or a `needed` path asks for is missing.
Header read_header(const CsvTable& table, CsvTable::Place& place, const RecordingFormat& format, const PathIndex& paths,
                   const std::vector<std::string>& needed, std::vector<std::string>& warnings);

}  // namespace saltus::inline formats
