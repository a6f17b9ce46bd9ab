// The law of law.hpp and its transpose over one patch, in the vector instructions that the processor has.
#pragma once

#include "patch.hpp"

namespace saltus::spring {

/// A parameter of a patch's springs, four for each fan.
struct FanNumbers {
  const double* numbers = nullptr;
  std::size_t stride = 4;  ///< Zero if all fans share the same four.

  const double* of(std::size_t fan) const { return numbers + stride * fan; }
};

/// What the forward loop reads, and the transposed one reads again.
struct PatchState {
  const Patch* patch = nullptr;
  std::size_t axes = 3;
  FanNumbers stiffness, damping, rest_length;
  const double* inverse_mass = nullptr;                   ///< Of all particles; zero if pinned.
  const double *position = nullptr, *velocity = nullptr;  ///< Of all particles, with `axes` numbers for each.
};

/// Arrays of the whole model, with `axes` numbers for each particle.
struct ForwardArrays {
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

/// The doubles of scratch that each needs for each of the patch's rows.
inline constexpr std::size_t forward_scratch = std::size_t{3} * row_size,
                             transposed_scratch = std::size_t{5} * row_size;

void accelerate_patch(const PatchState& state, const ForwardArrays& arrays, double* scratch);
void transpose_patch(const PatchState& state, const AdjointArrays& adjoints, double* scratch);

}  // namespace saltus::spring
