// The dynamics as block nodes of reverse mode, with hand-written transposes.
#pragma once

#include <saltus/plugin/kernel.hpp>

#include "multibody/dynamics.hpp"

namespace saltus::multibody {

class DynamicsKernels {
 public:
  DynamicsKernels();
  ~DynamicsKernels();

  /// False if the scalar tape is needed: a derivative by a joint's direction is wanted, or it is simplified.
  bool prepare(const Mechanism<Var>& mechanism);

  /// The values, for whatever needs no derivative.
  const Mechanism<double>& mechanism() const;
  Dynamics<double>& dynamics();

  /// With loads, which are on these frames, q is that of the latest call.
  void accelerate(const Vector<Var>& q, const Vector<Var>& v, const Vector<Var>& force, const Vector<Var>& added,
                  Vector<Var>& a, std::span<const Mount<double>> mounts = {}, std::span<FrameLoad<Var>> loads = {});
  void holding_force(const Vector<Var>& q, Vector<Var>& out);
  void solve(const Group& group, const Vector<Var>& q, const Vector<Var>& added, std::span<Var> x);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace saltus::multibody
