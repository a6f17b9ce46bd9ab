#include "tree.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace saltus::arm {
namespace {

template <class Part>
std::size_t find(const std::vector<Part>& parts, const char* kind, const std::string& name, const Node& node) {
  std::vector<std::string> known;
  for (const Part& part : parts) {
    if (part.name == name) return known.size();
    known.push_back(part.name);
  }
  node.fail(fmt::format("the URDF has no {} '{}'{}", kind, name, suggestion(name, known)));
}

/// A joint that could be a coordinate.
std::size_t find_leader(const Robot& robot, const std::string& name, const Node& node) {
  const std::size_t index = find(robot.joints, "joint", name, node);
  const Joint& joint = robot.joints[index];
  if (joint.kind == JointKind::fixed) node.fail(fmt::format("the joint '{}' is fixed; leave it out", name));
  if (joint.leader != index) {
    node.fail(
        fmt::format("the joint '{}' mimics '{}' and follows it; leave it out", name, robot.joints[joint.leader].name));
  }
  return index;
}

std::vector<std::size_t> find_locks(const Robot& robot, const Node& locked) {
  if (locked && locked.kind != Node::Kind::table) locked.fail("must be a table, as in { finger = 0.02 }");
  std::vector<std::size_t> locks(robot.joints.size(), none);
  for (std::size_t i = 0; i < locked.keys.size(); ++i) locks[find_leader(robot, locked.keys[i], locked.items[i])] = i;
  return locks;
}

/// The coordinate of each joint that is one.
std::vector<std::size_t> number_joints(const Robot& robot, const Node& order, Tree& tree) {
  std::vector<std::size_t> coordinate_of(robot.joints.size(), none);
  const auto append = [&](std::size_t index) {
    const Joint& joint = robot.joints[index];
    coordinate_of[index] = tree.coordinates.size();
    tree.coordinates.push_back({joint.name, joint.lower, joint.upper, joint.damping, joint.friction});
  };
  if (order) {
    for (const Node& name : order.as_list()) {
      const std::size_t index = find_leader(robot, name.as_text(), name);
      if (tree.lock_of_joint[index] != none)
        name.fail(fmt::format("the joint '{}' is locked; leave it out", name.text));
      if (coordinate_of[index] != none) name.fail(fmt::format("the joint '{}' is listed twice", name.text));
      append(index);
    }
  }
  for (std::size_t index = 0; index < robot.joints.size(); ++index) {
    const Joint& joint = robot.joints[index];
    const bool moves = joint.kind != JointKind::fixed && joint.leader == index && tree.lock_of_joint[index] == none;
    if (!moves || coordinate_of[index] != none) continue;
    if (order) order.fail(fmt::format("lacks the joint '{}'; list it, or hold it still with `locked`", joint.name));
    append(index);
  }
  return coordinate_of;
}

/// Gives a leader the losses and the limits of its follower, as they are felt through the multiplier.
void absorb_follower(const Joint& follower, Coordinate& leader, std::vector<std::string>& warnings) {
  const double gear = follower.multiplier;
  leader.damping += gear * gear * follower.damping;
  leader.friction += std::abs(gear) * follower.friction;
  if (gear == 0) return;
  const double one = (follower.lower - follower.offset) / gear, other = (follower.upper - follower.offset) / gear;
  const double lower = std::max(leader.lower, std::min(one, other)),
               upper = std::min(leader.upper, std::max(one, other));
  if (lower >= upper) {
    warnings.push_back(fmt::format("{}: its limits are not used, since they leave its leader '{}' no room",
                                   follower.where, leader.name));
    return;
  }
  leader.lower = lower;
  leader.upper = upper;
}

}  // namespace

Tree grow_tree(const Robot& robot, const Node& order, const Node& locked) {
  Tree tree{.bodies = {Body{}}, .body_of_link = {0}, .lock_of_joint = find_locks(robot, locked)};
  const std::vector<std::size_t> coordinate_of = number_joints(robot, order, tree);
  for (std::size_t link = 1; link < robot.links.size(); ++link) {
    const std::size_t index = robot.links[link].joint;
    const Joint& joint = robot.joints[index];
    const std::size_t parent = tree.body_of_link[joint.parent], coordinate = coordinate_of[joint.leader];
    tree.body_of_link.push_back(coordinate == none ? parent : tree.bodies.size());
    if (coordinate == none) continue;
    tree.bodies.push_back({parent, link, joint.kind == JointKind::sliding, coordinate, joint.multiplier, joint.offset});
    if (joint.leader != index) absorb_follower(joint, tree.coordinates[coordinate], tree.warnings);
  }
  return tree;
}

std::size_t find_link(const Robot& robot, const Node& name) { return find(robot.links, "link", name.as_text(), name); }

}  // namespace saltus::arm
