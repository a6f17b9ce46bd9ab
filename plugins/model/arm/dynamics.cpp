#include "dynamics.hpp"

#include <algorithm>

namespace saltus::arm {

template <class T>
void Dynamics<T>::reset(const Mechanism<T>& mechanism) {
  mechanism_ = &mechanism;
  bodies_ = mechanism.tree->bodies;
  size_ = mechanism.tree->coordinates.size();
  is_placed_ = is_factored_ = false;
  const std::size_t count = bodies_.size();
  factors_.bodies.resize(count);
  factors_.bodies[0].inertia = mechanism.segments[0].inertia;
  factors_.inverse_pivots.resize(size_);
  factors_.lower.resize(mechanism.tree->has_mimic() && !mechanism.simplified ? size_ * size_ : 0);
  poses_.resize(count);
  moving_.resize(count);
  articulated_.resize(count);
  composite_.resize(count);
  passed_.resize(count);
  scratch_.resize(size_);
  diagonal_ = mechanism.armature;
}

template <class T>
void Dynamics<T>::add_inertia(Numbers added) {
  for (std::size_t k = 0; k < size_; ++k) {
    const T sum = added.empty() ? mechanism_->armature[k] : mechanism_->armature[k] + added[k];
    if (is_differentiated<T> || sum != diagonal_[k]) is_factored_ = false;
    diagonal_[k] = sum;
  }
}

template <class T>
void Dynamics<T>::place(Numbers q) {
  if constexpr (!is_differentiated<T>) {
    if (is_placed_ && std::equal(q.begin(), q.end(), placed_at_.begin())) return;
    placed_at_.assign(q.begin(), q.end());
  }
  is_placed_ = true;
  is_factored_ = false;
  for (std::size_t i = 1; i < bodies_.size(); ++i) {
    const Body& body = bodies_[i];
    const Segment<T>& segment = mechanism_->segments[i];
    const Pose<T>& parent = poses_[body.parent];
    const Pose<T> pose = hang(parent, body, segment, q[body.coordinate]);
    const Vec3<T> axis = parent.rotation * segment.axis;
    poses_[i] = pose;
    factors_.bodies[i].axis = body.slides ? Spatial<T>{{}, axis} : Spatial<T>{axis, cross(pose.position, axis)};
    factors_.bodies[i].inertia = segment.inertia.placed(pose);
  }
}

template <class T>
void Dynamics<T>::accelerate(Numbers v, Numbers force, std::span<T> a) {
  inverse(mechanism_->simplified ? Numbers{} : v, {}, mechanism_->gravity, a);
  for (std::size_t k = 0; k < size_; ++k) a[k] = force[k] - a[k];
  solve(a);
}

template <class T>
void Dynamics<T>::inverse(Numbers v, Numbers a, const Vec3<T>& gravity, std::span<T> force) {
  moving_[0].acceleration.linear = -gravity;  // Lifting the base has the same effect as gravity.
  for (std::size_t i = 1; i < bodies_.size(); ++i) {
    const Body& body = bodies_[i];
    const Placed& placed = factors_.bodies[i];
    const Moving& parent = moving_[body.parent];
    Moving& own = moving_[i];
    Spatial<T> acceleration = parent.acceleration;
    if (!a.empty()) acceleration += geared(body, a[body.coordinate]) * placed.axis;
    if (!v.empty()) {
      const Spatial<T> relative = geared(body, v[body.coordinate]) * placed.axis;
      acceleration += cross_motion(parent.velocity, relative);
      own.velocity = parent.velocity + relative;
    }
    own.acceleration = acceleration;
    own.force = placed.inertia * acceleration;
    if (!v.empty()) own.force += cross_force(own.velocity, placed.inertia * own.velocity);
  }
  std::fill(force.begin(), force.end(), T(0.0));
  for (std::size_t i = bodies_.size(); --i > 0;) {
    const Body& body = bodies_[i];
    force[body.coordinate] += geared(body, power(factors_.bodies[i].axis, moving_[i].force));
    if (body.parent != 0) moving_[body.parent].force += moving_[i].force;
  }
}

template <class T>
const typename Dynamics<T>::Factors& Dynamics<T>::factor() {
  if (is_factored_) return factors_;
  is_factored_ = true;
  if (mechanism_->simplified || mechanism_->tree->has_mimic()) {
    gather_mass_matrix();
    factor_dense();
  } else {
    factor_articulated();
  }
  return factors_;
}

template <class T>
typename Dynamics<T>::Factors& Dynamics<T>::restore() {
  is_placed_ = false;
  is_factored_ = true;
  return factors_;
}

template <class T>
void Dynamics<T>::factor_articulated() {
  for (std::size_t i = 1; i < bodies_.size(); ++i) {
    articulated_[i] = ArticulatedInertia<T>::rigid(factors_.bodies[i].inertia);
  }
  for (std::size_t i = bodies_.size(); --i > 0;) {
    const Body& body = bodies_[i];
    Placed& placed = factors_.bodies[i];
    const Spatial<T> resistance = articulated_[i] * placed.axis;
    const T inverse_pivot = 1.0 / (power(placed.axis, resistance) + diagonal_[body.coordinate]);
    const Spatial<T> gain = inverse_pivot * resistance;
    factors_.inverse_pivots[body.coordinate] = inverse_pivot;
    placed.gain = gain;
    if (body.parent != 0) articulated_[body.parent].add_reduced(articulated_[i], gain, resistance);
  }
}

/// The composite-body algorithm: M's diagonal into scratch_, and what is below it into `lower`, if that has room.
template <class T>
void Dynamics<T>::gather_mass_matrix() {
  std::vector<T>& lower = factors_.lower;
  std::fill(lower.begin(), lower.end(), T(0.0));
  scratch_ = diagonal_;
  for (std::size_t i = 1; i < bodies_.size(); ++i) composite_[i] = factors_.bodies[i].inertia;
  for (std::size_t i = bodies_.size(); --i > 0;) {
    const Body& body = bodies_[i];
    const Spatial<T> force = composite_[i] * factors_.bodies[i].axis;
    const std::size_t end = mechanism_->tree->has_mimic() ? 0 : body.parent;
    for (std::size_t j = i; j != end; j = bodies_[j].parent) {
      const auto [column, row] = std::minmax(body.coordinate, bodies_[j].coordinate);
      if (row != column && lower.empty()) continue;
      const T entry = geared(body, geared(bodies_[j], power(factors_.bodies[j].axis, force)));
      if (row != column) {
        lower[row * size_ + column] += entry;
      } else {
        scratch_[row] += i == j ? entry : entry + entry;
      }
    }
    if (body.parent != 0) composite_[body.parent] += composite_[i];
  }
}

/// Written out, since Eigen's solvers skip entries that equal zero, and their derivatives with them.
template <class T>
void Dynamics<T>::factor_dense() {
  for (std::size_t row = 0; row < size_; ++row) {
    if (!factors_.lower.empty()) {
      T* own = &factors_.lower[row * size_];  // Holds L D at first, and then L.
      for (std::size_t column = 0; column < row; ++column) {
        for (std::size_t k = 0; k < column; ++k) own[column] -= own[k] * factors_.lower[column * size_ + k];
      }
      for (std::size_t column = 0; column < row; ++column) {
        const T entry = own[column] * factors_.inverse_pivots[column];
        scratch_[row] -= entry * own[column];
        own[column] = entry;
      }
    }
    factors_.inverse_pivots[row] = 1.0 / scratch_[row];
  }
}

template <class T>
void Dynamics<T>::solve(std::span<T> x) {
  factor();
  if (mechanism_->simplified || mechanism_->tree->has_mimic()) return solve_dense(x);
  solve_articulated(x);
}

template <class T>
void Dynamics<T>::solve_articulated(std::span<T> x) {
  std::fill(passed_.begin(), passed_.end(), Spatial<T>{});
  for (std::size_t i = bodies_.size(); --i > 0;) {  // Forces, passed to the parents.
    const Body& body = bodies_[i];
    const Placed& placed = factors_.bodies[i];
    const T force = x[body.coordinate] - power(placed.axis, passed_[i]);
    x[body.coordinate] = force;
    if (body.parent != 0) passed_[body.parent] += passed_[i] + force * placed.gain;
  }
  for (std::size_t i = 1; i < bodies_.size(); ++i) {  // Accelerations, passed to the children.
    const Body& body = bodies_[i];
    const Placed& placed = factors_.bodies[i];
    const T a =
        x[body.coordinate] * factors_.inverse_pivots[body.coordinate] - power(passed_[body.parent], placed.gain);
    x[body.coordinate] = a;
    passed_[i] = passed_[body.parent] + a * placed.axis;
  }
}

template <class T>
void Dynamics<T>::solve_dense(std::span<T> x) const {
  const std::vector<T>& lower = factors_.lower;
  const std::size_t rows = lower.empty() ? 0 : size_;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t k = 0; k < row; ++k) x[row] -= lower[row * size_ + k] * x[k];
  }
  for (std::size_t k = 0; k < size_; ++k) x[k] *= factors_.inverse_pivots[k];
  for (std::size_t row = rows; row-- > 0;) {
    for (std::size_t k = 0; k < row; ++k) x[k] -= lower[row * size_ + k] * x[row];
  }
}

template <class T>
void Dynamics<T>::inverse_mass(std::span<T> out) {
  for (std::size_t row = 0; row < size_; ++row) {
    const std::span<T> own = out.subspan(row * size_, size_);
    std::fill(own.begin(), own.end(), T(0.0));
    own[row] = T(1.0);
    solve(own);
    for (std::size_t k = 0; k < row; ++k) own[k] = out[k * size_ + row];  // Symmetric to the last bit.
  }
}

template <class T>
T Dynamics<T>::kinetic_energy(Numbers v) {
  T twice(0.0);
  if (mechanism_->simplified) {
    factor();
    for (std::size_t k = 0; k < size_; ++k) twice += v[k] * v[k] / factors_.inverse_pivots[k];
    return 0.5 * twice;
  }
  inverse({}, v, {}, scratch_);
  for (std::size_t k = 0; k < size_; ++k) twice += v[k] * (scratch_[k] + mechanism_->armature[k] * v[k]);
  return 0.5 * twice;
}

template <class T>
Inertia<T> Dynamics<T>::total_inertia(std::size_t first) const {
  Inertia<T> total;
  for (std::size_t i = first; i < bodies_.size(); ++i) total += factors_.bodies[i].inertia;
  return total;
}

template class Dynamics<double>;
template class Dynamics<Jet>;
template class Dynamics<Var>;

}  // namespace saltus::arm
