// What moves: the robot's links gathered into rigid bodies, and the coordinates that move those.
#pragma once

#include <saltus/plugin/node.hpp>

#include "urdf.hpp"

namespace saltus::arm {

/// A link on a moving joint, with all that is fixed or locked to it. Body 0 is the base.
/// Its frame has the link's origin, and the base's axes when all joints are at zero.
struct Body {
  std::size_t parent = 0;
  std::size_t link = 0;
  bool slides = false;
  /// Its joint's position is multiplier * q[coordinate] + offset.
  std::size_t coordinate = 0;
  double multiplier = 1, offset = 0;
};

/// One number of q: a joint, with the limits and the losses of those that mimic it.
struct Coordinate {
  std::string name;
  double lower = -unbounded, upper = unbounded;
  double damping = 0, friction = 0;
};

struct Tree {
  std::vector<Body> bodies;  ///< Each after its parent.
  std::vector<std::size_t> body_of_link;
  std::vector<Coordinate> coordinates;
  std::vector<std::size_t> lock_of_joint;  ///< An index into the table `locked`, or `none`.
  std::vector<std::string> warnings;

  /// Some coordinate moves more than one joint.
  bool has_mimic() const { return bodies.size() != coordinates.size() + 1; }
};

/// `order` and `locked` are the scene's keys `joints` and `locked`; either may be missing.
Tree grow_tree(const Robot& robot, const Node& order, const Node& locked);

/// The link that a scene names.
std::size_t find_link(const Robot& robot, const Node& name);

}  // namespace saltus::arm
