#include "rollout/speed_watch.hpp"

#include <fmt/format.h>

namespace saltus::inline rollout {

void SpeedWatch::start(const Assembly<double>& assembly) {
  joints_.clear();
  for (const Part<double>& part : assembly.parts) {
    const std::string path = part.joints.empty() ? "" : part.name + ".speed_limit";
    if (path.empty() || assembly.schema().find(path) == nullptr) continue;
    const Tensor<double>& limits = *assembly.bindings[assembly.schema().input(path).entry].tensor;
    for (const JointInfo& joint : part.joints) {
      const double limit = limits.each(joint.velocity);
      if (joint.velocity_count() == 1 && std::isfinite(limit))
        joints_.push_back({&part, &joint.name, joint.velocity, limit});
    }
  }
}

void SpeedWatch::append_to(std::vector<std::string>& warnings) const {
  constexpr double rounding = 1e-5;  // A constraint at the limit holds to 1e-6.
  std::map<std::size_t, const Joint*> worst;
  for (const Joint& joint : joints_) {
    if (joint.fastest <= joint.limit + rounding) continue;
    const Joint*& other = worst[joint.part->id];
    if (other == nullptr || joint.fastest * other->limit > other->fastest * joint.limit) other = &joint;
  }
  for (const auto& [id, joint] : worst) {
    warnings.push_back(fmt::format(
        "the joint '{1}' of {0} reaches a speed of {2:.4g} at t = {3:.6g} s, past its speed limit of {4:g} (a URDF's "
        "`velocity`), which a run does not enforce; to plan within it, add a `limit` constraint on {0}.velocity",
        joint->part->name, *joint->name, joint->fastest, joint->time, joint->limit));
  }
}

}  // namespace saltus::inline rollout
