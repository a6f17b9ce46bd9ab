#include <fmt/format.h>

#include <algorithm>

#include "jobs/export/writers.hpp"
#include "jobs/export/xml.hpp"

namespace saltus::inline jobs {
namespace {

void edit_link(const pugi::xml_node& link, RobotNumbers& numbers) {
  const std::string name = link.attribute("name").value();
  const bool mass = numbers.take(name + ".mass"), center = numbers.take(name + ".center_of_mass");
  const bool inertia = numbers.take(name + ".inertia");
  if (!mass && !center && !inertia) return;
  const pugi::xml_node inertial = child_of(link, "inertial");
  if (inertia || !inertial.child("inertia")) {
    const Array value = numbers.get(name + ".inertia");
    const pugi::xml_node element = child_of(inertial, "inertia");
    std::size_t index = 0;
    for (const char* key : {"ixx", "iyy", "izz", "ixy", "ixz", "iyz"}) set_numbers(element, key, value[index++]);
    // The scene has it in the link's own axes.
    pugi::xml_node origin = inertial.child("origin");
    origin.remove_attribute("quat_xyzw");
    origin.attribute("rpy").set_value("0 0 0");
  }
  if (mass || !inertial.child("mass")) set_numbers(child_of(inertial, "mass"), "value", numbers.get(name + ".mass"));
  if (!center) return;
  const pugi::xml_node origin = child_of(inertial, "origin");
  if (!origin.attribute("xyz")) set_text(origin, "xyz", "0 0 0");
  set_leading_numbers(origin, "xyz", numbers.get(name + ".center_of_mass"));  // A planar scene has no z.
}

/// In the order of the model's vectors.
std::vector<pugi::xml_node> moving_joints(const pugi::xml_node& robot, const Node& table) {
  std::vector<pugi::xml_node> joints;
  for (const Node& name : table["joints"].items) {
    joints.push_back(robot.find_child_by_attribute("joint", "name", name.text.c_str()));
  }
  if (table["joints"]) return joints;
  for (const pugi::xml_node& joint : robot.children("joint")) {
    const bool fixed = joint.attribute("type").value() == std::string_view("fixed");
    if (!fixed && !joint.child("mimic") && !table["locked"][joint.attribute("name").value()]) joints.push_back(joint);
  }
  return joints;
}

void edit_joints(const pugi::xml_node& robot, RobotNumbers& numbers) {
  const std::vector<pugi::xml_node> joints = moving_joints(robot, numbers.table());
  const std::size_t count = numbers.get("velocity").size(), of_base = numbers.table()["type"].text == "robot" ? 6 : 0;
  for (const auto& [key, attribute] : {std::pair{"damping", "damping"}, {"joint_friction", "friction"}}) {
    if (joints.size() + of_base != count) return;
    for (std::size_t i = 0; i < count; ++i) {
      const std::optional<double> number = numbers.take(key, i, count);
      if (number && i >= of_base) set_numbers(child_of(joints[i - of_base], "dynamics"), attribute, *number);
      if (number && i < of_base && numbers.get(key).size() > 1) numbers.leave(key);
    }
  }
}

bool names_a_file_nearby(const pugi::xml_node& mesh) {
  const std::string name = mesh.attribute("filename").value();
  return name.starts_with("package://") || (name.find("://") == std::string::npos && !name.starts_with('/'));
}

}  // namespace

RobotFile edited_urdf(const std::filesystem::path& source, const std::filesystem::path& folder, RobotNumbers& numbers) {
  pugi::xml_document document;
  read_xml(source, document);
  const pugi::xml_node robot = document.child("robot");
  for (const pugi::xml_node& link : robot.children("link")) edit_link(link, numbers);
  edit_joints(robot, numbers);
  for (const pugi::xml_node& joint : robot.children("joint")) {
    const std::string key = fmt::format("{}.origin", joint.attribute("name").value());
    if (!numbers.take(key)) continue;
    const pugi::xml_node origin = child_of(joint, "origin");
    if (!origin.attribute("xyz")) set_text(origin, "xyz", "0 0 0");
    set_leading_numbers(origin, "xyz", numbers.get(key));
  }
  if (folder != source.parent_path() && std::ranges::any_of(elements_in(robot, "mesh"), names_a_file_nearby)) {
    numbers.warnings.push_back(fmt::format("its meshes are named as they were, so put it in {} for a tool to find them",
                                           source.parent_path().string()));
  }
  return {xml_text(document), {source}};
}

}  // namespace saltus::inline jobs
