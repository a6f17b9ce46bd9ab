// Watches the velocities of each model that has a `speed_limit`, which nothing enforces.
#pragma once

#include "scene/assembly.hpp"

namespace saltus::inline rollout {

class SpeedWatch {
 public:
  /// After Assembly::prepare().
  void start(const Assembly<double>& assembly);
  /// At the end of a step.
  void look(double time) {
    for (Joint& joint : joints_) {
      const double speed = std::abs(joint.part->v[0][joint.index]);
      if (speed <= joint.fastest) continue;
      joint.fastest = speed;
      joint.time = time;
    }
  }
  /// One for each model that was too fast, of the joint that was so by the greatest factor.
  void append_to(std::vector<std::string>& warnings) const;

 private:
  struct Joint {
    const Part<double>* part;
    const std::string* name;
    std::size_t index;
    double limit, fastest = 0, time = 0;
  };
  std::vector<Joint> joints_;
};

}  // namespace saltus::inline rollout
