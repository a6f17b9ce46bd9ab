// One step of the fluid as a block node:
//   velocity' = decay(project(advect(velocity by velocity)))
//   density'  = advect(density by velocity')
#pragma once

#include <memory>
#include <saltus/plugin/kernel.hpp>

#include "rows.hpp"

namespace saltus::fluid {

struct Scheme {
  Grid grid;
  Index channels = 1;  ///< Of the density.
  Interpolation for_velocity = Interpolation::linear, for_density = Interpolation::linear;
  bool single_precision = false;
};

/// Its inputs are the velocity, the density and the viscosity; its outputs the new velocity and density.
class StepKernel : public Kernel {
 public:
  static std::unique_ptr<StepKernel> make(const Scheme& scheme);

  double length = 0;  ///< s, of the step that forward() takes next.
};

}  // namespace saltus::fluid
