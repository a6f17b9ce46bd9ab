// A scene's `[recording]` table.
#pragma once

#include <optional>
#include <saltus/plugin/node.hpp>
#include <string>
#include <vector>

namespace saltus {

/// Refers to the table's nodes, for messages.
struct RecordingFormat {
  struct Mapping {
    std::string path;
    std::vector<std::string> headers;  ///< One for each number; an empty one was not recorded.
    const Node* written = nullptr;
  };
  struct Scale {
    std::string path;  ///< Or "time".
    double factor = 1;
    const Node* written = nullptr;
  };

  std::optional<std::string> time;
  std::vector<Mapping> columns;
  std::vector<Scale> scales;
  std::optional<double> horizon;  ///< s
};

/// The table may be missing. Throws InputError.
RecordingFormat read_recording_format(const Node& table);

}  // namespace saltus
