#include <cmath>
#include <cstdlib>

#include "fuzz.hpp"
#include "model/arm/urdf.hpp"

void read_input(const std::string& bytes) {
  const saltus::arm::Robot robot = saltus::arm::read_urdf(as_file("input.urdf", bytes));
  if (robot.links.size() != robot.joints.size() + 1) std::abort();
  for (const saltus::arm::Link& link : robot.links) {
    if (!std::isfinite(link.mass) || link.mass < 0 || !std::isfinite(norm(link.inertia.diagonal))) std::abort();
  }
  for (const saltus::arm::Joint& joint : robot.joints) {
    if (joint.parent >= robot.links.size() || joint.leader >= robot.joints.size()) std::abort();
    if (!std::isfinite(norm(joint.origin.position) + norm(joint.axis) + joint.multiplier + joint.offset)) std::abort();
  }
}
