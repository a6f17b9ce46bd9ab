// Takes a scene's numbers back into its robot's own file.
#pragma once

#include <filesystem>
#include <saltus/scene.hpp>
#include <string>
#include <vector>

namespace saltus {

enum class RobotFormat { urdf, mjcf };

struct ExportOptions {
  RobotFormat format = RobotFormat::urdf;  ///< That of the file which the model reads.
  std::string model;                       ///< Needed only if several of the scene's models read such a file.
};

struct Exported {
  std::string model;
  std::vector<std::string> written;   ///< The paths that differ from the robot's file, and are in the new one.
  std::vector<std::string> warnings;  ///< Each path that differs and has no place in it is named here.
};

/// Writes a copy of the model's URDF or MJCF file with the scene's masses, centres of mass, inertias and joint
/// parameters. Throws InputError if no model reads such a file, or if `file` is one that it reads.
SALTUS_API Exported export_robot(const Scene& scene, const std::filesystem::path& file,
                                 const ExportOptions& options = {});

}  // namespace saltus
