// Finds and reads mesh files.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <saltus/plugin/geometry.hpp>
#include <string_view>
#include <vector>

namespace saltus {

/// Bytes. A larger file is refused before it is read.
inline constexpr std::size_t largest_mesh_file = std::size_t{64} << 20U;
inline constexpr std::size_t most_mesh_triangles = 2'000'000;

struct Mesh {
  std::vector<Vec3<double>> vertices;  ///< No two at one place.
  std::vector<std::array<std::uint32_t, 3>> triangles;
};

/// Reads all the parts of an STL, OBJ, DAE or glTF file, each where the file puts it. As in RViz, a DAE file's unit
/// is applied and its up axis is not, and glTF's y, which is up, becomes z. The vertices are then multiplied by
/// `scale`, which may mirror them. Throws an InputError that names the file if it is missing, huge, broken or empty.
Mesh read_mesh(const std::filesystem::path& file, const Vec3<double>& scale = {1.0, 1.0, 1.0});

/// The file that a URDF in `folder` means by `name`: a path, `file://PATH` or `package://PACKAGE/PATH`. A package is
/// looked for in that folder and its parents, and then in ROS_PACKAGE_PATH and AMENT_PREFIX_PATH.
std::optional<std::filesystem::path> find_mesh(std::string_view name, const std::filesystem::path& folder);

}  // namespace saltus
