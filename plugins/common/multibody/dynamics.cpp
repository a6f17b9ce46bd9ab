#include "multibody/dynamics.hpp"

namespace saltus::multibody {
namespace {

template <class T>
Spatial<T> joint_motion(const Body& body, const Factors<T>& factors, std::span<const T> rates) {
  Spatial<T> sum = geared(body, rates[body.velocity]) * factors.axes[body.axis];
  for (std::size_t k = 1; k < body.axis_count; ++k) sum += rates[body.velocity + k] * factors.axes[body.axis + k];
  return sum;
}

}  // namespace

template <class T>
[[gnu::flatten, gnu::noinline]] void move_bodies(const Tree& tree, const Factors<T>& factors, std::span<const T> v,
                                                 std::span<const T> a, const Vec3<T>& gravity, Moving<T>* moving) {
  moving[0].acceleration.linear = -gravity;  // Lifting the world has the same effect as gravity.
  for (std::size_t i = 1; i < tree.bodies.size(); ++i) {
    const Body& body = tree.bodies[i];
    const Moving<T>& parent = moving[body.parent];
    Moving<T> own{.acceleration = parent.acceleration};
    if (!a.empty()) own.acceleration += joint_motion(body, factors, a);
    if (!v.empty()) {
      const Spatial<T> relative = joint_motion(body, factors, v);
      own.acceleration += cross_motion(parent.velocity, relative);
      own.velocity = parent.velocity + relative;
    }
    if (!body.massless) {
      const Inertia<T>& inertia = factors.inertias[i];
      own.force = inertia * own.acceleration;
      if (!v.empty()) own.force += cross_force(own.velocity, inertia * own.velocity);
    }
    moving[i] = own;
  }
}

template <class T>
void Dynamics<T>::reset(const Mechanism<T>& mechanism) {
  const Tree& tree = *mechanism.tree;
  mechanism_ = &mechanism;
  mechanism.forget_placement();
  all_ = {{0, tree.velocity_count}, 1, tree.bodies.size()};
  mass_.reset(mechanism);
  inertias_.assign(tree.bodies.size(), {});
  axes_.resize(tree.axis_count);
  moving_.resize(tree.bodies.size());
  bias_.resize(tree.velocity_count);
  factors_ = {inertias_, axes_};
}

template <class T>
void Dynamics<T>::place(Numbers q, Numbers added) {
  if (!keep(added_, added)) is_factored_ = false;
  const Placement<T>& placement = mechanism_->place(q);
  if (std::exchange(placement_, placement.count) == placement.count) return;
  is_factored_ = has_bias_ = false;
  mass_.forget();
  poses_ = &placement.poses;
  for (std::size_t i = 1; i < inertias_.size(); ++i) {
    const Body& body = mechanism_->tree->bodies[i];
    const Pose<T>& pose = placement.poses[i];
    for (std::size_t k = body.axis; k < body.axis + body.axis_count; ++k)
      axes_[k] = unit_motion(body, placement.directions[k], pose.position);
    if (!body.massless) inertias_[i] = mechanism_->segments[i].inertia.placed(pose);
  }
}

template <class T>
void Dynamics<T>::accelerate(Numbers v, Numbers force, std::span<T> a) {
  if (!keep(moved_at_, v) || !has_bias_)
    inverse(mechanism_->simplified ? Numbers{} : v, {}, mechanism_->gravity, bias_);
  has_bias_ = true;
  for (std::size_t k = 0; k < a.size(); ++k) a[k] = force[k] - bias_[k];
  solve(all_, a);
}

template <class T>
void Dynamics<T>::inverse(Numbers v, Numbers a, const Vec3<T>& gravity, std::span<T> force) {
  const Tree& tree = *mechanism_->tree;
  has_bias_ = false;
  move_bodies(tree, factors_, v, a, gravity, moving_.data());
  std::fill(force.begin(), force.end(), T(0.0));
  for (std::size_t i = tree.bodies.size(); --i > 0;) {
    const Body& body = tree.bodies[i];
    for (std::size_t k = 0; k < body.axis_count; ++k)
      force[body.velocity + k] += geared(body, power(axes_[body.axis + k], moving_[i].force));
    if (body.parent != 0) moving_[body.parent].force += moving_[i].force;
  }
}

template <class T>
const Factors<T>& Dynamics<T>::factor() {
  if (!std::exchange(is_factored_, true)) mass_.factor(factors_, added_);
  return factors_;
}

template <class T>
T Dynamics<T>::kinetic_energy(Numbers v) {
  T twice(0.0);
  if (mechanism_->simplified) {
    for (std::size_t k = 0; k < v.size(); ++k) twice += v[k] * v[k] / factor().inverse_pivots[k];
    return 0.5 * twice;
  }
  std::vector<T>& momentum = bias_;
  inverse({}, v, {}, momentum);
  for (std::size_t k = 0; k < v.size(); ++k) twice += v[k] * (momentum[k] + mechanism_->armature[k] * v[k]);
  return 0.5 * twice;
}

template void move_bodies(const Tree&, const Factors<double>&, std::span<const double>, std::span<const double>,
                          const Vec3<double>&, Moving<double>*);
template class Dynamics<double>;
template class Dynamics<Jet>;
template class Dynamics<Var>;

}  // namespace saltus::multibody
