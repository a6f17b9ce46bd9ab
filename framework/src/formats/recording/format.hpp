// A scene's `[recording]` table.
#pragma once

#include <optional>
#include <saltus/plugin/node.hpp>
#include <string>
#include <vector>

#include "formats/units.hpp"

namespace saltus::inline formats {

/// Refers to the table's nodes, for messages.
struct RecordingFormat {
  struct Mapping {
    std::string path;
    std::vector<std::string> headers;  ///< One for each number; an empty one was not recorded.
    const Node* written = nullptr;
  };
  struct Scale {
    std::string path;  ///< Or "time".
    Unit unit;         ///< Or a bare factor.
    const Node* written = nullptr;
  };

  std::optional<std::string> time;
  std::vector<Mapping> columns;
  std::vector<Scale> scales;
  std::optional<double> horizon;  ///< s
};

/// The table may be missing. Throws InputError.
SALTUS_API RecordingFormat read_recording_format(const Node& table);

}  // namespace saltus::inline formats
