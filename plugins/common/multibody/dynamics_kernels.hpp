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

  void accelerate(const Vector<Var>& q, const Vector<Var>& v, const Vector<Var>& force, const Vector<Var>& added,
                  Vector<Var>& a);
  void holding_force(const Vector<Var>& q, Vector<Var>& out);
  void solve(const Group& group, const Vector<Var>& q, const Vector<Var>& added, std::span<Var> x);
  void solve_plainly(const Group& group, const Vector<Var>& q, const Vector<Var>& added, std::span<double> x);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace saltus::multibody
