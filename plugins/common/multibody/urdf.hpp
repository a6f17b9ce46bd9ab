// Reads a URDF.
#pragma once

#include <saltus/plugin/appearance.hpp>

#include "multibody/robot.hpp"

namespace saltus::multibody {

enum class Root { fixed, free };

/// Throws an InputError that names the file, the line and the element. A free root hangs from a link without a name,
/// by the first joint; a file whose root carries one floating joint already has that form.
Robot read_urdf(const std::filesystem::path& file, Root root);
/// The <visual> elements of the robot's file. A link gets none unless all of its own can be read.
std::vector<Visual> read_urdf_visuals(const Robot& robot);

}  // namespace saltus::multibody
