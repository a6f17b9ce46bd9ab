// The law of law.hpp and its transpose over one patch, in the vector instructions that the processor has.
#pragma once

#include "patch.hpp"

namespace saltus::spring {

/// What the forward loop reads, and the transposed one reads again. Rows are four doubles: x, y, z and a zero.
struct PatchState {
  const Patch* patch = nullptr;
  std::size_t axes = 3;
  const double *stiffness = nullptr, *damping = nullptr, *rest_length = nullptr;  ///< In the patch's order of springs.
  const double* inverse_mass = nullptr;                                           ///< Of all particles; zero if pinned.
  double *position = nullptr, *velocity = nullptr;                                ///< Rows, filled by the forward loop.
};

/// Arrays of the whole model, with `axes` numbers for each particle.
struct ForwardArrays {
  const double *position, *velocity;
  const double* load;     ///< May be null.
  const double* gravity;  ///< One row.
  double* acceleration;
};

/// The same for adjoints. Any but the first may be null.
struct AdjointArrays {
  const double* acceleration;
  double *position, *velocity, *load;
  /// Set, not added to: those of the stiffnesses, dampings and rest lengths in turn, in the patch's order.
  double* parameters;
};

/// `scratch` has room for one row for each of the patch's rows.
void accelerate_patch(const PatchState& state, const ForwardArrays& arrays, double* scratch);
/// Here it has room for three.
void transpose_patch(const PatchState& state, const AdjointArrays& adjoints, double* scratch);

}  // namespace saltus::spring
