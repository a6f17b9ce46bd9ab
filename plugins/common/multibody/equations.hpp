// Dynamics on the core's vectors, by kernels in reverse mode where they apply.
#pragma once

#include <variant>

#include "multibody/dynamics_kernels.hpp"

namespace saltus::multibody {

template <class T>
class Equations {
 public:
  Mechanism<T> mechanism;

  /// After the mechanism has changed.
  void prepare() {
    dynamics_.reset(mechanism);
    result_.resize(mechanism.armature.size());
    if constexpr (is_taped) use_kernels_ = kernels_.prepare(mechanism);
  }

  void accelerate(const Vector<T>& q, const Vector<T>& v, const Vector<T>& force, const Vector<T>& added,
                  Vector<T>& a) {
    if constexpr (is_taped) {
      if (use_kernels_) return kernels_.accelerate(q, v, force, added, a);
    }
    at(q, added).accelerate(in_a_row(v, v_), in_a_row(force, force_), result_);
    for (std::size_t k = 0; k < result_.size(); ++k) a.set(k, result_[k]);
  }

  void holding_force(const Vector<T>& q, Vector<T>& out) {
    out.resize(result_.size());
    if constexpr (is_taped) {
      if (use_kernels_) return kernels_.holding_force(q, out);
    }
    at(q).inverse({}, {}, mechanism.gravity, result_);
    for (std::size_t k = 0; k < result_.size(); ++k) out.set(k, result_[k]);
  }

  /// Replaces each of the vectors in x by (M + diag(added))^-1 times it.
  void solve(const Group& group, const Vector<T>& q, const Vector<T>& added, std::span<T> x) {
    if (x.empty()) return;
    if constexpr (is_taped) {
      if (use_kernels_) return kernels_.solve(group, q, added, x);
    }
    at(q, added).solve(group, x);
  }

  /// The same equations in doubles. Null where the scalars cannot go by them.
  Dynamics<double>* plain() {
    if constexpr (is_taped) return use_kernels_ ? &kernels_.dynamics() : nullptr;
    if constexpr (!is_differentiated<T>) return &dynamics_;
    return nullptr;
  }
  const Mechanism<double>* plain_mechanism() const {
    if constexpr (is_taped) return &kernels_.mechanism();
    if constexpr (!is_differentiated<T>) return &mechanism;
    return nullptr;
  }
  DynamicsKernels& kernels() requires std::is_same_v<T, Var> { return kernels_; }

  T kinetic_energy(const Vector<T>& q, const Vector<T>& v) { return at(q).kinetic_energy(in_a_row(v, v_)); }

  Dynamics<T>& at(const Vector<T>& q, const Vector<T>& added = {}) {
    dynamics_.place(in_a_row(q, q_), in_a_row(added, added_));
    return dynamics_;
  }

 private:
  static constexpr bool is_taped = std::is_same_v<T, Var>;

  Dynamics<T> dynamics_;
  std::conditional_t<is_taped, DynamicsKernels, std::monostate> kernels_;
  bool use_kernels_ = false;
  std::vector<T> q_, v_, force_, added_, result_;
};

}  // namespace saltus::multibody
