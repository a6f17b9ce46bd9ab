// Reads MJCF. MuJoCo's compiler resolves defaults, includes, meshes and inertias; it does none of our physics.
#pragma once

#include "multibody/robot.hpp"

namespace saltus::multibody {

/// Throws an InputError that names the file and the cause, and the line where MuJoCo knows it.
Robot read_mjcf(const std::filesystem::path& file);

}  // namespace saltus::multibody
