// Each format's way to hold a robot's numbers.
#pragma once

#include "jobs/export/robot_numbers.hpp"

namespace saltus::inline jobs {

struct RobotFile {
  std::string text;
  std::vector<std::filesystem::path> sources;  ///< The files that it was made from.
};

/// `source` with the scene's numbers, to be saved in `folder`. Both are absolute.
RobotFile edited_urdf(const std::filesystem::path& source, const std::filesystem::path& folder, RobotNumbers& numbers);
RobotFile edited_mjcf(const std::filesystem::path& source, const std::filesystem::path& folder, RobotNumbers& numbers);

}  // namespace saltus::inline jobs
