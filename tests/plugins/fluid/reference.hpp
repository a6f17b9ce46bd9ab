// The fluid's scheme, written as plainly as possible and run on Ceres Jets. It shares no code with the plugin.
#pragma once

#include <array>
#include <saltus/array.hpp>

namespace saltus::test {

struct FluidInputs {
  Array velocity, density;
  double viscosity = 0;
};

struct ReferenceScheme {
  bool walls = false, cubic = false;
  int steps = 1;
  double duration = 1;
};

struct ReferenceLoss {
  double value = 0;
  std::array<double, 3> derivatives{};  ///< Along the direction's velocity, its density and its viscosity.
};

/// The sum of squares of the final velocity and density, less their targets.
ReferenceLoss reference_loss(const ReferenceScheme& scheme, const FluidInputs& start, const FluidInputs& direction,
                             const FluidInputs& target);

}  // namespace saltus::test
