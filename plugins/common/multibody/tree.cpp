#include "multibody/tree.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace saltus::multibody {
namespace {

/// A joint that could be a coordinate.
std::size_t find_leader(const Robot& robot, const std::string& name, const Node& node) {
  const std::size_t index = find_named(robot.joints, "joint", name, node);
  const Joint& joint = robot.joints[index];
  if (joint.kind == JointKind::fixed) node.fail(fmt::format("the joint '{}' is fixed; leave it out", name));
  if (joint.leader != index) {
    node.fail(
        fmt::format("the joint '{}' mimics '{}' and follows it; leave it out", name, robot.joints[joint.leader].name));
  }
  return index;
}

/// The sets of joints that a tendon or an equality ties together.
std::vector<std::vector<Share>> tied_joints(const Robot& robot) {
  std::vector<std::vector<Share>> sets;
  for (const Tendon& tendon : robot.tendons) sets.push_back(tendon.shares);
  for (const Gearing& gearing : robot.gearings) {
    sets.push_back(gearing.first);
    sets.back().insert(sets.back().end(), gearing.second.begin(), gearing.second.end());
  }
  return sets;
}

std::vector<std::size_t> find_locks(const Robot& robot, const Node& locked) {
  if (locked && locked.kind != Node::Kind::table) locked.fail("must be a table, as in { finger = 0.02 }");
  std::vector<std::size_t> locks(robot.joints.size(), none);
  for (std::size_t i = 0; i < locked.keys.size(); ++i) {
    const std::size_t index = find_leader(robot, locked.keys[i], locked.items[i]);
    if (robot.joints[index].kind != JointKind::hinge && robot.joints[index].kind != JointKind::slide)
      locked.items[i].fail("only a hinge or a slide can be locked; hold others with a [joint] of the type \"weld\"");
    locks[index] = i;
  }
  for (const std::vector<Share>& set : tied_joints(robot)) {
    for (const Share& share : set) {
      if ((locks[share.joint] == none) == (locks[set[0].joint] == none)) continue;
      locked.fail(fmt::format("a tendon or an equality ties '{}' to '{}'; lock both or neither",
                              robot.joints[set[0].joint].name, robot.joints[share.joint].name));
    }
  }
  return locks;
}

void append_coordinate(const Robot& robot, std::size_t index, Tree& tree) {
  using Kind = JointInfo::Kind;
  const Joint& joint = robot.joints[index];
  const Kind kind = joint.kind == JointKind::free    ? Kind::free
                    : joint.kind == JointKind::ball  ? Kind::ball
                    : joint.kind == JointKind::slide ? Kind::slide
                                                     : Kind::hinge;
  const JointInfo info{joint.name, kind, tree.position_count, tree.velocity_count};
  tree.coordinate_of_joint[index] = tree.coordinates.size();
  tree.position_count += info.position_count();
  tree.velocity_count += info.velocity_count();
  tree.coordinate_of_velocity.resize(tree.velocity_count, tree.coordinates.size());
  tree.coordinates.push_back({info, index, joint.limits, joint.damping, joint.friction});
}

void number_joints(const Robot& robot, const Node& order, Tree& tree) {
  tree.coordinate_of_joint.assign(robot.joints.size(), none);
  if (order) {
    const bool has_free_root = !robot.joints.empty() && robot.joints[0].kind == JointKind::free;
    if (has_free_root && std::ranges::count(order.as_list(), robot.joints[0].name, &Node::text) == 0)
      append_coordinate(robot, 0, tree);
    for (const Node& name : order.as_list()) {
      const std::size_t index = find_leader(robot, name.as_text(), name);
      if (tree.lock_of_joint[index] != none)
        name.fail(fmt::format("the joint '{}' is locked; leave it out", name.text));
      if (tree.coordinate_of_joint[index] != none) name.fail(fmt::format("the joint '{}' is listed twice", name.text));
      append_coordinate(robot, index, tree);
    }
  }
  for (std::size_t index = 0; index < robot.joints.size(); ++index) {
    const Joint& joint = robot.joints[index];
    const bool moves = joint.kind != JointKind::fixed && joint.leader == index && tree.lock_of_joint[index] == none;
    if (!moves || tree.coordinate_of_joint[index] != none) continue;
    if (order) order.fail(fmt::format("lacks the joint '{}'; list it, or hold it still with `locked`", joint.name));
    append_coordinate(robot, index, tree);
  }
}

/// Gives a leader the losses and the limits of its follower, as they are felt through the multiplier.
void absorb_follower(const Joint& follower, Coordinate& leader, std::vector<std::string>& warnings) {
  const double gear = follower.multiplier;
  leader.damping += gear * gear * follower.damping;
  leader.friction += std::abs(gear) * follower.friction;
  if (gear == 0) return;
  const double one = (follower.limits.lower - follower.offset) / gear;
  const double other = (follower.limits.upper - follower.offset) / gear;
  const Interval common{std::max(leader.limits.lower, std::min(one, other)),
                        std::min(leader.limits.upper, std::max(one, other))};
  if (common.lower < common.upper) {
    leader.limits = common;
  } else if (leader.limits.lower != leader.limits.upper) {
    warnings.push_back(fmt::format("{}: its limits are not used, since they leave its leader '{}' no room",
                                   follower.where, leader.name));
  }
}

std::size_t append_body(Body body, Tree& tree) {
  const Body& parent = tree.bodies[body.parent];
  body.carries_tree = body.parent == 0 || (parent.carries_tree && parent.massless && !parent.turns());
  body.axis = tree.axis_count;
  tree.axis_count += body.axis_count;
  tree.bodies.push_back(body);
  return tree.bodies.size() - 1;
}

/// Adds the bodies of a link's moving joints, and returns the one that the link is part of.
std::size_t hang_link(const Robot& robot, const Link& link, Tree& tree) {
  const std::size_t support = tree.body_of_link[link.parent];
  std::size_t last = support;
  for (const std::size_t index : link.joints) {
    const Joint& joint = robot.joints[index];
    if (tree.coordinate_of_joint[joint.leader] == none) continue;
    Coordinate& coordinate = tree.coordinates[tree.coordinate_of_joint[joint.leader]];
    if (joint.leader != index) absorb_follower(joint, coordinate, tree.warnings);
    if (last != support) tree.bodies[last].massless = true;

    Body body{.parent = last, .position = coordinate.position, .velocity = coordinate.velocity};
    if (joint.kind == JointKind::hinge || joint.kind == JointKind::slide) {
      body.kind = joint.kind == JointKind::hinge ? Body::Kind::hinge : Body::Kind::slide;
      body.multiplier = joint.multiplier;
      body.offset = joint.offset;
    } else {
      body.kind = Body::Kind::ball;
      body.axis_count = 3;
    }
    if (joint.kind == JointKind::free) {
      Body translation = body;
      translation.kind = Body::Kind::translation;
      translation.massless = true;
      body.parent = append_body(translation, tree);
      body.position += 3;
      body.velocity += 3;
    }
    last = tree.body_of_joint[index] = append_body(body, tree);
  }
  return last;
}

/// Starts a group at each root, unless something ties it to the one before. Bodies must be in the order of v.
void split_into_groups(const Robot& robot, Tree& tree) {
  std::vector<bool> is_tied_back(tree.velocity_count, false);
  for (const std::vector<Share>& set : tied_joints(robot)) {
    const Length length = tree.length_of(set);
    if (length.terms.empty()) continue;
    const auto [low, high] = std::ranges::minmax(length.terms, {}, &Length::Term::velocity);
    for (std::size_t k = low.velocity + 1; k <= high.velocity; ++k) is_tied_back[k] = true;
  }
  for (std::size_t index = 1; index < tree.bodies.size(); ++index) {
    const Body& body = tree.bodies[index];
    if (body.parent == 0 && !is_tied_back[body.velocity]) tree.groups.push_back({{body.velocity, 0}, index});
    tree.groups.back().block.count += body.axis_count;
    tree.groups.back().end_body = index + 1;
    tree.group_of_body[index] = tree.groups.size() - 1;
  }
}

}  // namespace

const Group& Tree::group_of(Block block) const {
  return *std::ranges::lower_bound(groups, block.first, {}, [](const Group& group) { return group.block.first; });
}

Length Tree::length_of(const std::vector<Share>& shares) const {
  Length length;
  for (const Share& share : shares) {
    if (coordinate_of_joint[share.joint] == none) continue;
    const Coordinate& coordinate = coordinates[coordinate_of_joint[share.joint]];
    length.terms.push_back({coordinate.position, coordinate.velocity + share.axis, share.coefficient});
  }
  return length;
}

Tree grow_tree(const Robot& robot, const Node& order, const Node& locked, bool in_one_block) {
  Tree tree{.bodies = {Body{.axis_count = 0}}, .body_of_link = {0}, .lock_of_joint = find_locks(robot, locked)};
  number_joints(robot, order, tree);
  tree.body_of_joint.assign(robot.joints.size(), none);
  for (std::size_t link = 1; link < robot.links.size(); ++link)
    tree.body_of_link.push_back(hang_link(robot, robot.links[link], tree));

  tree.group_of_body.resize(tree.bodies.size());
  if (in_one_block || order || tree.velocity_count == 0) {
    tree.groups = {{{0, tree.velocity_count}, 1, tree.bodies.size()}};
  } else {
    split_into_groups(robot, tree);
  }
  for (Coordinate& coordinate : tree.coordinates)
    coordinate.block = tree.block_of_body(tree.body_of_joint[coordinate.joint]);
  return tree;
}

}  // namespace saltus::multibody
