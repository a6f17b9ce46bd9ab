#include "scene/robot_file.hpp"

#include <algorithm>
#include <cctype>

#include "formats/document/document.hpp"

namespace saltus::inline scene {
namespace {

std::string extension_of(const std::filesystem::path& file) {
  std::string extension = file.extension().string();
  std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
  return extension;
}

void set_source(Node& node, const std::filesystem::path& file) {
  node.origin = file.string();
  node.folder = file.parent_path().string();
  for (Node& item : node.items) set_source(item, file);
}

}  // namespace

bool is_robot_file(const std::filesystem::path& file) {
  const std::string extension = extension_of(file);
  return extension == ".xml" || extension == ".mjcf" || extension == ".urdf";
}

Node robot_document(const std::filesystem::path& file) {
  const bool is_urdf = extension_of(file) == ".urdf";
  // A URDF says nothing of the world, so it gets what MuJoCo would give it.
  Node root = parse_document(is_urdf ? "world = { duration = 1.0, gravity = [0, 0, -9.81], step = 0.002 }"
                                     : "world = { duration = 1.0 }");
  put(root, "model.robot.type", {.kind = Node::Kind::text, .text = "robot"});
  put(root, is_urdf ? "robot.urdf" : "robot.mjcf", {.kind = Node::Kind::text, .text = file.filename().string()});
  set_source(root, file);
  return root;
}

}  // namespace saltus::inline scene
