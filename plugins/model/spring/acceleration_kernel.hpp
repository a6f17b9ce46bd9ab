// The accelerations of all particles, as one node on the tape: a = (springs + load) / mass + gravity, or 0 if pinned.
#pragma once

#include <saltus/plugin/kernel.hpp>

#include "loops.hpp"

namespace saltus::spring {

class AccelerationKernel final : public Kernel {
 public:
  /// `load` and `actuation` may be empty. The values of those from `stiffness` on come from prepare(), so pass them
  /// only where their derivatives are wanted, and an empty vector otherwise.
  enum Input : std::size_t {
    position,
    velocity,
    load,
    gravity,
    actuation,
    stiffness,
    damping,
    rest_length,
    inverse_mass
  };

  AccelerationKernel(std::shared_ptr<const std::vector<Patch>> patches, std::size_t axes);

  /// The first three have one number for all springs, or one each. They hold until the rollout has been transposed.
  void prepare(std::span<const double> stiffnesses, std::span<const double> dampings,
               std::span<const double> rest_lengths, std::span<const double> inverse_masses);

  const void* forward(Inputs inputs, Outputs outputs, Arena* arena) const override;
  void transpose(const void* saved, Inputs output_adjoints, Outputs input_adjoints) const override;

 private:
  /// A patch's parameters in its own order, or four copies of one that all springs share; and its share of the
  /// derivatives of those that all springs have in common.
  struct Sorted {
    std::vector<double> stiffness, damping, rest_length;
    mutable std::array<double, 3> common_adjoints{};
  };
  struct Saved;

  template <class Task>
  void for_each_patch(Task&& task) const;
  /// `actuated` has room for the patch's rest lengths.
  PatchState state_of(std::size_t index, const Saved& inputs, double* actuated) const;
  void add_spring_adjoints(std::size_t index, const Saved& saved, const double* sorted, Outputs adjoints) const;
  void add_particle_adjoints(const Saved& saved, std::span<const double> from, Outputs adjoints) const;

  std::shared_ptr<const std::vector<Patch>> patches_;
  std::size_t axes_;
  std::vector<Sorted> sorted_;
  std::vector<double> inverse_mass_;
};

}  // namespace saltus::spring
