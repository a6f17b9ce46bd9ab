// A robot as its URDF describes it, checked.
#pragma once

#include <filesystem>
#include <limits>
#include <string>
#include <vector>

#include "spatial.hpp"
#include "urdf_outline.hpp"

namespace saltus::arm {

inline constexpr double unbounded = std::numeric_limits<double>::infinity();

struct Link {
  std::string name;
  std::size_t joint = none;  ///< That it hangs from.
  double mass = 0;
  Vec3<double> center;
  Symmetric<double> inertia;  ///< About the centre of mass, in the link's axes.
  std::vector<Shape<double>> shapes;
};

enum class JointKind { fixed, turning, sliding };

struct Joint {
  std::string name;
  std::string where;  ///< `arm.urdf:12: joint 'elbow'`
  JointKind kind = JointKind::fixed;
  std::size_t parent = none;  ///< A link.
  Pose<double> origin;        ///< Of the child at position zero, in the parent's frame.
  Vec3<double> axis;          ///< Unit, in the child's frame.
  double lower = -unbounded, upper = unbounded;
  double damping = 0, friction = 0;
  /// Its position is multiplier * (the leader's) + offset. A leader mimics nothing, and is its own leader.
  std::size_t leader = none;
  double multiplier = 1, offset = 0;
};

struct Robot {
  std::vector<Link> links;    ///< The root first, and each link after its parent.
  std::vector<Joint> joints;  ///< In the file's order.
  std::vector<std::string> warnings;
};

/// Throws an InputError that names the file, the line and the element.
Robot read_urdf(const std::filesystem::path& file);

}  // namespace saltus::arm
