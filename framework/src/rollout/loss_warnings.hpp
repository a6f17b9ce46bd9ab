// Warnings about losses and constraints that cannot do what they seem to.
#pragma once

#include <saltus/plugin/node.hpp>
#include <saltus/simulate.hpp>

namespace saltus::inline scene {
template <class T>
class Assembly;
}  // namespace saltus::inline scene

namespace saltus::inline rollout {

struct WrittenLoss {
  const std::string& name;
  const Node& table;
  bool is_constraint = false;
};
/// The constraints first.
std::vector<WrittenLoss> losses_and_constraints(const Scene& scene);

/// Of each that reads a force or an acceleration over a step with a hard impact.
void warn_of_forces_at_impacts(const Assembly<double>& assembly, Result& result);
/// Of each that reads only a signal which the scene leaves at its default, as `torque` is under a servo.
void warn_of_unset_signals(const Scene& scene, const std::vector<std::string>& variables,
                           std::vector<std::string>& warnings);
/// Of each other one that reads only signals, parameters and initial values that are no variables.
void warn_of_idle_losses(const Scene& scene, const std::vector<std::string>& variables,
                         std::vector<std::string>& warnings);

}  // namespace saltus::inline rollout
