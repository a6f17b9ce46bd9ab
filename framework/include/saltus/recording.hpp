// Measured or simulated motion, as read from CSV.
#pragma once

#include <filesystem>
#include <saltus/scene.hpp>
#include <string>
#include <vector>

namespace saltus {

struct Recording {
  std::string name;          ///< For messages: the file, and which window of it.
  std::vector<double> time;  ///< s, increasing.
  /// By whole path (`cube.position`): one row for each time, then the path's shape. NaN was not measured.
  Values values;
  std::vector<std::string> warnings;
};

/// Reads CSV files, or each `.csv` in a folder. Headers are paths of the scene, or mapped by its `[recording]`
/// table, whose `horizon` cuts each file into windows.
SALTUS_API std::vector<Recording> read_recordings(const Scene& scene, const std::vector<std::filesystem::path>& files);

}  // namespace saltus
