// The arm's dynamics as block nodes of reverse mode, for rollouts in which the mechanism itself is constant.
#pragma once

#include <saltus/plugin/kernel.hpp>

#include "dynamics.hpp"

namespace saltus::arm {

class Kernels {
 public:
  Kernels();
  ~Kernels();

  /// False if the scalar tape is needed: a derivative with respect to the mechanism is wanted, or it is simplified.
  bool prepare(const Mechanism<Var>& mechanism);

  const Kernel& accelerate() const;     ///< q, v, force, added inertia -> a
  const Kernel& holding_force() const;  ///< q -> force
  const Kernel& inverse_mass() const;   ///< q -> M^-1
  const Kernel& solve() const;          ///< q, vectors, added inertia -> M^-1 times each

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace saltus::arm
