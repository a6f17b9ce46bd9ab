// One scene at its own step and at finer ones.
#pragma once

#include <map>
#include <optional>
#include <saltus/simulate.hpp>
#include <string>
#include <vector>

#include "scene/defaults.hpp"

namespace saltus::inline jobs {

/// A refinement is how many steps stand for one of the scene's own. It remembers what it has computed.
class RefinementStudy {
 public:
  /// `least_steps` overrides the budget, if it is not zero.
  RefinementStudy(Scene scene, std::vector<std::string> paths, long least_steps);

  const Scene& scene() const { return scene_; }
  Scene refined(long refinement) const { return with_steps(refinement * scene_.steps()); }
  /// A model has a fixed frame time, so the only refinement is 1.
  bool own_step() const { return own_step_; }

  /// Where the reference starts, and how far it may go. The budget counts work, never time, so that results repeat.
  long first() const { return first_; }
  long last() const { return last_; }

  /// Of all paths; nothing if it fails at that step.
  const std::optional<Values>& gradient_at(long refinement);
  /// Under the default contact model; nothing if the scene has that one, or fails under it.
  const std::optional<Values>& default_gradient();
  /// How far the loss jumps with where the steps happen to fall.
  double noise_at(long refinement);
  /// A change of the loss that rounding and the solvers' tolerances could make.
  double negligible_loss() const { return negligible_loss_; }

 private:
  Scene with_steps(long steps) const;
  std::optional<Values> gradient_of(const Scene& scene) const;

  Scene scene_;
  std::vector<std::string> paths_;
  bool own_step_ = false;
  long first_ = 1, last_ = 1;
  double negligible_loss_ = 0;
  std::map<long, std::optional<Values>> gradients_;  ///< At 0, the default model's.
  std::map<long, double> noises_;
};

/// The scene's `contact.type`.
std::string contact_type(const Scene& scene);

}  // namespace saltus::inline jobs
