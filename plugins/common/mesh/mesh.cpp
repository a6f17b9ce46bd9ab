#include "mesh/mesh.hpp"

#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <fmt/format.h>

#include <algorithm>
#include <assimp/Importer.hpp>
#include <cstdlib>
#include <numeric>
#include <saltus/error.hpp>
#include <saltus/plugin/files.hpp>
#include <sstream>

namespace saltus {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const fs::path& file, std::string_view cause) {
  throw InputError(fmt::format("{}: {}", file.string(), cause));
}

std::string extension_of(const fs::path& file) {
  std::string extension = file.extension().string();
  std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
  return extension;
}

void check_before_reading(const fs::path& file) {
  std::error_code error;
  if (!fs::is_regular_file(file, error)) refuse(file, "there is no such mesh file");
  constexpr std::array known{".stl", ".obj", ".dae", ".gltf", ".glb"};
  if (std::ranges::find(known, extension_of(file)) == known.end())
    refuse(file, "a mesh must be an .stl, .obj, .dae, .gltf or .glb file; export it as one of those");
  const std::uintmax_t bytes = fs::file_size(file, error);
  if (bytes == 0) refuse(file, "the mesh file is empty");
  if (bytes > largest_mesh_file) {
    refuse(file, fmt::format("the mesh file has {} MiB, and the limit is {} MiB; simplify the mesh",
                             (bytes + (1U << 20U) - 1) >> 20U, largest_mesh_file >> 20U));
  }
}

/// Assimp's reader of OBJ takes `.1` for no number, and then drops its vertex.
std::string with_leading_zeros(std::string_view text) {
  std::string padded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '.' && i > 0 && (text[i - 1] == ' ' || text[i - 1] == '\t')) padded += '0';
    padded += text[i];
  }
  return padded + '\n';
}

const aiScene* import_scene(Assimp::Importer& importer, const fs::path& file) {
  constexpr unsigned steps = aiProcess_ValidateDataStructure | aiProcess_Triangulate;
  // Left to itself, Assimp turns a DAE file so that y is up. A robot's meshes are drawn in their links' axes.
  importer.SetPropertyBool(AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, true);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
  if (extension_of(file) != ".obj") return importer.ReadFile(file.string(), steps);
  const std::string text = with_leading_zeros(read_text(file, largest_mesh_file));
  return importer.ReadFileFromMemory(text.data(), text.size(), steps, "obj");
}

/// Adds the triangles of a node and of those below it, each with three vertices of its own.
void add_triangles(const fs::path& file, const aiScene& scene, const aiNode& node, const aiMatrix4x4t<double>& parent,
                   Mesh& mesh) {
  const aiMatrix4x4t<double> placement = parent * static_cast<aiMatrix4x4t<double>>(node.mTransformation);
  const bool mirrors = placement.Determinant() < 0.0;
  for (const unsigned index : std::span(node.mMeshes, node.mNumMeshes)) {
    const aiMesh& part = *scene.mMeshes[index];
    if (mesh.triangles.size() + part.mNumFaces > most_mesh_triangles)
      refuse(file, fmt::format("the mesh has over {} triangles, which is the limit; simplify it", most_mesh_triangles));
    for (const aiFace& face : std::span(part.mFaces, part.mNumFaces)) {
      if (face.mNumIndices != 3) continue;
      const auto first = static_cast<std::uint32_t>(mesh.vertices.size());
      mesh.triangles.push_back({first, first + (mirrors ? 2 : 1), first + (mirrors ? 1 : 2)});
      for (const unsigned corner : std::span(face.mIndices, 3)) {
        const aiVector3t<double> at = placement * static_cast<aiVector3t<double>>(part.mVertices[corner]);
        if (!std::isfinite(at.x + at.y + at.z)) refuse(file, "a vertex of the mesh is not a finite number");
        mesh.vertices.push_back({at.x, at.y, at.z});
      }
    }
  }
  for (const aiNode* child : std::span(node.mChildren, node.mNumChildren))
    add_triangles(file, scene, *child, placement, mesh);
}

/// Formats repeat a vertex for each triangle or normal that it has.
void join_equal_vertices(Mesh& mesh) {
  const auto key = [&](std::uint32_t i) {
    return std::tie(mesh.vertices[i].x, mesh.vertices[i].y, mesh.vertices[i].z);
  };
  std::vector<std::uint32_t> order(mesh.vertices.size());
  std::iota(order.begin(), order.end(), 0U);
  std::ranges::sort(order, {}, key);
  std::vector<std::uint32_t> joined(order.size());
  std::vector<Vec3<double>> distinct;
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (i == 0 || key(order[i]) != key(order[i - 1])) distinct.push_back(mesh.vertices[order[i]]);
    joined[order[i]] = static_cast<std::uint32_t>(distinct.size() - 1);
  }
  for (std::array<std::uint32_t, 3>& triangle : mesh.triangles) {
    for (std::uint32_t& corner : triangle) corner = joined[corner];
  }
  mesh.vertices = std::move(distinct);
}

std::vector<fs::path> folders_in(const char* variable) {
  const char* list = std::getenv(variable);
  std::istringstream stream(list == nullptr ? "" : list);
  std::vector<fs::path> folders;
  for (std::string folder; std::getline(stream, folder, ':');) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  return folders;
}

/// Where `PACKAGE/PATH` may be, the likeliest first.
std::vector<fs::path> places_in_package(const fs::path& name, const fs::path& folder) {
  std::vector<fs::path> parents{fs::absolute(folder / ".").lexically_normal().parent_path()};
  while (parents.back().has_relative_path()) parents.push_back(parents.back().parent_path());
  const fs::path package = *name.begin();
  const fs::path inside = name.lexically_relative(package);

  std::vector<fs::path> places;
  for (const fs::path& parent : parents) places.push_back(parent / name);
  for (const fs::path& root : folders_in("ROS_PACKAGE_PATH")) {
    places.push_back(root / name);
    if ((root / "").parent_path().filename() == package) places.push_back(root / inside);
  }
  for (const fs::path& prefix : folders_in("AMENT_PREFIX_PATH")) places.push_back(prefix / "share" / name);
  // A package that was downloaded or copied often has a folder of another name.
  for (const fs::path& parent : parents) places.push_back(parent / inside);
  return places;
}

}  // namespace

Mesh read_mesh(const fs::path& file, const Vec3<double>& scale) {
  check_before_reading(file);
  Assimp::Importer importer;
  const aiScene* scene = import_scene(importer, file);
  if (scene == nullptr) refuse(file, fmt::format("the mesh is empty or broken ({})", importer.GetErrorString()));

  Mesh mesh;
  aiMatrix4x4t<double> placement;
  aiMatrix4x4t<double>::Scaling({scale.x, scale.y, scale.z}, placement);
  const aiMatrix4x4t<double> y_up_to_z_up(1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1);
  if (extension_of(file).starts_with(".gl")) placement = placement * y_up_to_z_up;
  if (scene->mRootNode != nullptr) add_triangles(file, *scene, *scene->mRootNode, placement, mesh);
  if (mesh.triangles.empty()) refuse(file, "the mesh is empty: it has no triangles");
  join_equal_vertices(mesh);
  return mesh;
}

std::optional<fs::path> find_mesh(std::string_view name, const fs::path& folder) {
  constexpr std::string_view in_package = "package://", in_file = "file://";
  std::vector<fs::path> places;
  if (name.starts_with(in_package) && name != in_package) {
    places = places_in_package(name.substr(in_package.size()), folder);
  } else {
    places = {folder / name.substr(name.starts_with(in_file) ? in_file.size() : 0)};
  }
  std::error_code error;
  const auto found =
      std::ranges::find_if(places, [&](const fs::path& place) { return fs::is_regular_file(place, error); });
  return found == places.end() ? std::nullopt : std::optional(*found);
}

}  // namespace saltus
