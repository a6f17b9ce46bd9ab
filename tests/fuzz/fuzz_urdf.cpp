#include <cmath>
#include <cstdlib>

#include "fuzz.hpp"
#include "multibody/urdf.hpp"

void read_input(const std::string& bytes) {
  using namespace saltus::multibody;
  const Robot robot = read_urdf(as_file("input.urdf", bytes), Root::free);
  if (robot.links.size() != robot.joints.size() + 1) std::abort();
  for (const Link& link : robot.links) {
    if (!std::isfinite(link.mass) || link.mass < 0 || !std::isfinite(norm(link.inertia.diagonal))) std::abort();
  }
  for (const Joint& joint : robot.joints) {
    if (joint.link >= robot.links.size() || joint.leader >= robot.joints.size()) std::abort();
    if (!std::isfinite(norm(robot.links[joint.link].origin.position) + norm(joint.axis) + joint.multiplier +
                       joint.offset))
      std::abort();
  }
}
