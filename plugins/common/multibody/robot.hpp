// A robot as its file describes it, checked. Both readers, of URDF and of MJCF, give this.
#pragma once

#include <array>
#include <limits>
#include <memory>
#include <saltus/plugin/model.hpp>
#include <set>
#include <string>
#include <vector>

#include "multibody/spatial.hpp"

namespace saltus::multibody {

inline constexpr std::size_t none = ~std::size_t{0};
inline constexpr double unbounded = std::numeric_limits<double>::infinity();
inline constexpr std::size_t most_links = 2000;

struct Interval {
  double lower = -unbounded, upper = unbounded;

  bool is_bounded() const { return lower > -unbounded || upper < unbounded; }
};

struct Link {
  std::string name;
  std::size_t parent = none;
  Pose<double> origin;              ///< In its parent's frame, before its joints move it.
  std::vector<std::size_t> joints;  ///< In the order in which they move it.
  double mass = 0;
  Vec3<double> center;
  Symmetric<double> inertia;        ///< About the centre of mass, in the link's axes.
  double gravity_compensation = 0;  ///< The share of its weight that an upward force takes.
};

enum class JointKind { fixed, hinge, slide, ball, free };

struct Joint {
  std::string name;
  std::string where;  ///< `arm.urdf:12: joint 'elbow'`
  JointKind kind = JointKind::fixed;
  std::size_t link = none;    ///< That it moves.
  Vec3<double> anchor, axis;  ///< In that link's frame.
  Interval limits;            ///< Of a ball joint, `upper` is the largest angle.
  double damping = 0, friction = 0, armature = 0, stiffness = 0;
  double effort = unbounded;  ///< The most that all drives together apply.
  double speed = unbounded;   ///< The fastest that it is meant to move. Nothing enforces it.
  Interval actuator_force;    ///< The same for its actuators alone.
  bool actuators_compensate_gravity = false;
  /// Its default position, and that at which its spring rests. Where they are empty it is zero.
  std::vector<double> home, spring_rest;
  /// It moves its link by multiplier * (the leader's position) + offset. A leader mimics nothing, and is its own.
  std::size_t leader = none;
  double multiplier = 1, offset = 0;
};

/// A collision shape, placed in its link's frame.
struct Geom {
  std::size_t link = 0;
  Shape<double> shape;
  std::shared_ptr<const Hull> hull;  ///< That the shape points to.
  std::optional<ContactProperties> properties;
  std::string name;  ///< If it has a frame of its own, as a floor does.
};

/// A capsule or a cylinder along z, as robot files have them. One without a length is a sphere, or a thin disc.
inline Shape<double> along_z(ShapeKind kind, double radius, double half_length) {
  if (kind == ShapeKind::capsule && half_length == 0.0) return {.radius = radius};
  return {kind, radius, {half_length > 0.0 ? half_length : 1e-3 * radius}, {}, {{0, 0, 1}, {1, 0, 0}, {0, 1, 0}}};
}

template <class T>
void place_in(const Pose<T>& pose, Shape<T>& shape) {
  shape.position = pose * shape.position;
  shape.rotation = pose.rotation * shape.rotation;
}

struct GeomPair {
  std::size_t first = 0, second = 0;
  ContactProperties properties;
};

/// A named frame on a link.
struct Site {
  std::string name;
  std::size_t link = 0;
  Pose<double> pose;
};

/// A share of a joint's motion. `axis` tells apart the velocities of a ball or a free joint.
struct Share {
  std::size_t joint = 0;
  double coefficient = 1;
  std::size_t axis = 0;
};

/// Its length is a weighted sum of joint positions.
struct Tendon {
  std::string name;
  std::vector<Share> shares;
  Interval limits, slack;  ///< Its spring pulls or pushes only outside `slack`.
  double stiffness = 0, damping = 0, friction = 0;
};

/// force = (gain . s) control + bias . s, where s = (1, length, rate) of its shares.
struct Actuator {
  std::string name;
  std::vector<Share> shares;
  Vec3<double> gain, bias;
  Interval control, force;
};

/// Keeps first - first_rest equal to a polynomial of second - second_rest, for two lengths.
struct Gearing {
  std::string name;
  std::vector<Share> first, second;
  double first_rest = 0, second_rest = 0;
  std::array<double, 5> polynomial{};
};

/// Holds two links together at a point, or altogether.
struct Closure {
  std::string name;
  std::size_t first = 0, second = 0;
  Join<double> join;  ///< With a rotation it is a weld.
};

struct Keyframe {
  std::string name;
  std::vector<std::vector<double>> positions, velocities;  ///< By joint.
  std::vector<double> control;
  std::string fault;  ///< Why it cannot be used, if so.
};

/// Which links of one file may touch, by MuJoCo's rules.
struct CollisionRules {
  std::vector<std::size_t> weld;  ///< For each link, the first link that moves as it does.
  bool filters_parents = true;
  std::set<std::pair<std::size_t, std::size_t>> excluded;  ///< Links, the lower first.
};

struct Robot {
  std::filesystem::path file;
  std::vector<Link> links;     ///< The root first, and each link after its parent.
  std::vector<Joint> joints;   ///< In the file's order.
  bool root_is_world = false;  ///< Then it has no mass.
  std::vector<Geom> geoms;
  std::string missing_meshes;  ///< What to say, if collision meshes were not found.
  std::vector<std::string> warnings;

  // MJCF alone has the rest.
  std::optional<CollisionRules> collision_rules;
  std::vector<GeomPair> pairs;
  std::vector<Site> sites;
  std::vector<Tendon> tendons;
  std::vector<Actuator> actuators;
  std::vector<Gearing> gearings;
  std::vector<Closure> closures;
  std::vector<Keyframe> keyframes;
  WorldDefaults world;
};

/// The index of the part with this name. Fails at `node`, with a suggestion.
template <class Part>
std::size_t find_named(const std::vector<Part>& parts, const std::string& kind, const std::string& name,
                       const Node& node) {
  std::vector<std::string> known;
  for (const Part& part : parts) {
    if (part.name == name) return known.size();
    known.push_back(part.name);
  }
  node.fail("the robot's file has no " + kind + " '" + name + "'" + (known.empty() ? "" : suggestion(name, known)));
}

}  // namespace saltus::multibody
