// What moves: the robot's links gathered into rigid bodies, and the coordinates that move those.
#pragma once

#include "multibody/robot.hpp"

namespace saltus::multibody {

/// What one joint moves, with all that is fixed or locked to it. Body 0 is the world. A free joint makes two: a
/// translation, and a ball on that.
///
/// Its origin is its joint's anchor. It has its parent's axes when its joint is at zero, which spares a rotation for
/// each body; but on a ball it has its link's.
struct Body {
  enum class Kind { hinge, slide, ball, translation };

  Kind kind = Kind::hinge;
  std::size_t parent = 0;
  std::size_t position = 0, velocity = 0;  ///< Where its numbers start in q and in v.
  std::size_t axis = 0, axis_count = 1;    ///< Its directions of motion, among those of all bodies.
  double multiplier = 1, offset = 0;       ///< Of a hinge or a slide: it is at multiplier * q[position] + offset.
  bool massless = false;                   ///< It only carries the next joint of the same link.
  /// Moving it moves its whole tree, which changes no acceleration. So the dynamics keep it at the origin, and
  /// lose no digits when a robot walks far.
  bool carries_tree = false;

  bool turns() const { return kind == Kind::hinge || kind == Kind::ball; }
};

/// A joint that has numbers in q and v, with the limits and the losses of those that mimic it.
struct Coordinate : JointInfo {
  std::size_t joint = 0;
  Interval limits;
  double damping = 0, friction = 0;
};

/// Bodies whose velocities are a block of the mass matrix.
struct Group {
  Block block;
  std::size_t first_body = 1, end_body = 1;
};

/// A weighted sum of coordinates, and of their velocities.
struct Length {
  struct Term {
    std::size_t position = 0, velocity = 0;
    double coefficient = 1;
  };
  std::vector<Term> terms;

  template <class T>
  T at(const Vector<T>& q) const {
    return sum(q, &Term::position);
  }
  template <class T>
  T rate(const Vector<T>& v) const {
    return sum(v, &Term::velocity);
  }

 private:
  template <class T>
  T sum(const Vector<T>& numbers, std::size_t Term::*index) const {
    T total(0.0);
    for (const Term& term : terms) total = add_scaled<T>(total, T(term.coefficient), numbers[term.*index]);
    return total;
  }
};

struct Tree {
  std::vector<Body> bodies;  ///< Each after its parent.
  std::vector<Coordinate> coordinates;
  std::vector<Group> groups;
  std::size_t position_count = 0, velocity_count = 0, axis_count = 0;

  std::vector<std::size_t> body_of_link, group_of_body, coordinate_of_velocity;
  /// These may be `none`. A lock is an index into the table `locked`. A free joint's body is its ball.
  std::vector<std::size_t> body_of_joint, coordinate_of_joint, lock_of_joint;
  std::vector<std::string> warnings;

  /// Some coordinate moves more than one joint.
  bool has_mimic() const { return axis_count != velocity_count; }
  Block block_of_body(std::size_t body) const { return body == 0 ? Block{} : groups[group_of_body[body]].block; }
  const Group& group_of(Block block) const;
  /// It has no terms if the joints are locked.
  Length length_of(const std::vector<Share>& shares) const;
};

/// `order` and `locked` are the scene's keys `joints` and `locked`; either may be missing. With `in_one_block`,
/// trees that do not act on each other share a block all the same.
Tree grow_tree(const Robot& robot, const Node& order, const Node& locked, bool in_one_block);

}  // namespace saltus::multibody
