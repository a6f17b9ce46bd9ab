// Dynamics on the core's vectors, by kernels in reverse mode where they apply.
#pragma once

#include <variant>

#include "kernels.hpp"

namespace saltus::arm {

template <class T>
class Equations {
 public:
  /// Keeps a reference.
  void prepare(const Mechanism<T>& mechanism) {
    mechanism_ = &mechanism;
    dynamics_.reset(mechanism);
    result_.resize(mechanism.armature.size());
    if constexpr (is_taped) use_kernels_ = kernels_.prepare(mechanism);
  }

  void accelerate(const Vector<T>& q, const Vector<T>& v, const Vector<T>& force, const Vector<T>& added,
                  Vector<T>& a) {
    if constexpr (is_taped) {
      if (use_kernels_) return apply<T>(kernels_.accelerate(), {&q, &v, &force, &added}, {&a});
    }
    at(q, added).accelerate(in_a_row(v, v_), in_a_row(force, force_), result_);
    for (std::size_t k = 0; k < result_.size(); ++k) a.set(k, result_[k]);
  }

  void holding_force(const Vector<T>& q, Vector<T>& out) {
    if constexpr (is_taped) {
      if (use_kernels_) return apply<T>(kernels_.holding_force(), {&q}, {&out});
    }
    at(q).inverse({}, {}, mechanism_->gravity, result_);
    for (std::size_t k = 0; k < result_.size(); ++k) out.set(k, result_[k]);
  }

  void inverse_mass(const Vector<T>& q, std::span<T> out) {
    if constexpr (is_taped) {
      if (use_kernels_) {
        matrix_.resize(out.size());
        apply<T>(kernels_.inverse_mass(), {&q}, {&matrix_});
        for (std::size_t k = 0; k < out.size(); ++k) out[k] = matrix_[k];
        return;
      }
    }
    at(q).inverse_mass(out);
  }

  void solve(const Vector<T>& q, const Vector<T>& added, std::span<T> x) {
    if (x.empty()) return;
    if constexpr (is_taped) {
      if (use_kernels_) {
        vectors_.resize(x.size());
        matrix_.resize(x.size());
        for (std::size_t k = 0; k < x.size(); ++k) vectors_.set(k, x[k]);
        apply<T>(kernels_.solve(), {&q, &vectors_, &added}, {&matrix_});
        for (std::size_t k = 0; k < x.size(); ++k) x[k] = matrix_[k];
        return;
      }
    }
    Dynamics<T>& dynamics = at(q, added);
    for (std::size_t first = 0; first < x.size(); first += q.size()) dynamics.solve(x.subspan(first, q.size()));
  }

  T kinetic_energy(const Vector<T>& q, const Vector<T>& v) { return at(q).kinetic_energy(in_a_row(v, v_)); }

  Dynamics<T>& at(const Vector<T>& q, const Vector<T>& added = {}) {
    dynamics_.place(in_a_row(q, q_));
    dynamics_.add_inertia(in_a_row(added, added_));
    return dynamics_;
  }

 private:
  static constexpr bool is_taped = std::is_same_v<T, Var>;

  static std::span<const T> in_a_row(const Vector<T>& numbers, std::vector<T>& room) {
    if constexpr (is_differentiated<T>) {
      room.resize(numbers.size());
      for (std::size_t k = 0; k < room.size(); ++k) room[k] = numbers[k];
      return room;
    } else {
      return numbers.values();
    }
  }

  const Mechanism<T>* mechanism_ = nullptr;
  Dynamics<T> dynamics_;
  std::conditional_t<is_taped, Kernels, std::monostate> kernels_;
  bool use_kernels_ = false;
  std::vector<T> q_, v_, force_, added_, result_;
  Vector<T> matrix_, vectors_;
};

}  // namespace saltus::arm
