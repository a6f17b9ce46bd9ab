// Inverse kinematics: the joint positions that put links or points at given poses, within the joints' limits.
#pragma once

#include <cstdint>
#include <saltus/scene.hpp>
#include <string>
#include <vector>

namespace saltus {

struct ReachOptions {
  /// The positions to change. Default: those of each model that a target names, without its free joints.
  std::vector<std::string> variables;
  std::uint64_t seed = 0;  ///< Draws the further starts, which are tried if the scene's pose leads nowhere.
};

struct Reached {
  Scene scene;                        ///< With the variables set.
  Values variables;                   ///< By path.
  Values error;                       ///< By target: the distance that is left, in m, or the angle, in rad.
  bool reached = false;               ///< Each error is at most 1e-6. If not, this is the nearest pose that was found.
  std::vector<std::string> at_limit;  ///< The joints that are at one, as in `arm.elbow`.
  std::vector<std::string> warnings;
};

/// `targets` has a value for paths such as `arm.hand.position` and `arm.hand.orientation`. A pose counts as a run would
/// start from it: with loops closed, and under a hard law without overlaps. Throws InputError for a wrong path or
/// value.
SALTUS_API Reached reach(const Scene& scene, const Values& targets, const ReachOptions& options = {});

}  // namespace saltus
