// A robot's file in place of a scene.
#pragma once

#include <saltus/plugin/node.hpp>

namespace saltus::inline scene {

/// By its extension.
bool is_robot_file(const std::filesystem::path& file);
/// The scene that holds the file as the model `robot`, and lasts a second.
Node robot_document(const std::filesystem::path& file);

}  // namespace saltus::inline scene
