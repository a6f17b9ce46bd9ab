// Reads MJCF. MuJoCo's compiler resolves defaults, includes, meshes and inertias; it does none of our physics.
#pragma once

#include <saltus/plugin/appearance.hpp>

#include "multibody/robot.hpp"

namespace saltus::multibody {

/// Throws an InputError that names the file and the cause, and the line where MuJoCo knows it.
Robot read_mjcf(const std::filesystem::path& file);
/// The geoms that MuJoCo shows at first: those of groups 0 to 2.
std::vector<Visual> read_mjcf_visuals(const std::filesystem::path& file);

}  // namespace saltus::multibody
