// The transpose of inverse dynamics, for one set of adjoints (X = double) or for several (X = Lanes).
#pragma once

#include "multibody/dynamics.hpp"

namespace saltus::multibody {

/// The mechanism as a kernel's input: these numbers for each body, then gravity, then the armature.
enum Packed : std::size_t { mass_at = 0, moment_at = 1, diagonal_at = 4, off_at = 7, offset_at = 10, per_body = 13 };

/// A wrench on a body, about the origin of its tree.
struct BodyLoad {
  std::size_t body = 0;
  Vec3<double> point;  ///< Where it was given, and where the body's acceleration is read.
  Spatial<double> wrench;
};

/// One evaluation of the dynamics, as the tape keeps it.
struct SavedDynamics {
  Factors<double> factors;
  std::span<const Pose<double>> poses;  ///< Only if the mechanism is varied.
  std::span<const double> q, v, result;
  std::span<const BodyLoad> loads;
};

template <class X>
class NewtonEulerAdjoint {
 public:
  /// Any may be empty.
  struct Gradients {
    std::span<X> q, v, mechanism, added;
  };

  std::vector<X> weights;              ///< By velocity.
  std::vector<Spatial<X>> by_motions;  ///< For each load: G, the gradient by its body's acceleration.

  /// The velocity that a body would have if the joints moved at the rates `weights`. After add_gradient().
  const Spatial<X>& weighted(std::size_t body) const { return adjoints_[body].weighted; }

  /// Adds the gradient of L = weights . (ID(q, v, a) - J^T loads) + G . A.
  ///
  /// L is the sum over the bodies of W . (I A + V x* I V - F) + G . A, where V and A are a body's velocity and
  /// acceleration, F its load, and W is weighted(). Moving a joint along the axis S moves all beyond it. If F and G
  /// went along, that would change L as much as moving V, A and W of its parent the other way, by -S x. They stay.
  void add_gradient(const Tree& tree, const SavedDynamics& saved, std::span<const double> a,
                    const Vec3<double>* gravity, const Gradients& by) {
    const bool moves = !saved.v.empty();
    moving_.resize(tree.bodies.size());
    move_bodies<double>(tree, saved.factors, saved.v, a, gravity != nullptr ? *gravity : Vec3<double>{},
                        moving_.data());
    weigh_bodies(tree, saved.factors, moves);
    add_loads(saved, by.mechanism);
    for (std::size_t i = tree.bodies.size(); --i > 0;) {
      const Body& body = tree.bodies[i];
      const Spatial<double>* axes = &saved.factors.axes[body.axis];
      const Adjoint& own = adjoints_[i];
      Adjoint& parent = adjoints_[body.parent];
      Moving<double>& carrier = moving_[body.parent];
      Spatial<X> against =
          cross_force(carrier.acceleration, own.by_acceleration) + cross_force(parent.weighted, moving_[i].force);
      if (!saved.loads.empty()) against += own.left_behind;
      if (moves) {
        const Spatial<X> by_rate = own.by_velocity - cross_force(carrier.velocity, own.by_acceleration);
        const Spatial<X> passed = by_rate + cross_force(moving_[i].velocity, own.by_acceleration);
        against += cross_force(carrier.velocity, passed);
        for (std::size_t k = 0; k < body.axis_count && !by.v.empty(); ++k)
          by.v[body.velocity + k] += body.multiplier * power(axes[k], by_rate);
        if (body.parent != 0) parent.by_velocity += passed;
      }
      if (!by.q.empty()) {
        Vec3<X> by_motion;
        for (std::size_t k = 0; k < body.axis_count; ++k) by_motion[k] = -power(axes[k], against);
        add_position_gradient(body, saved.q, by_motion, by.q);
      }
      if (!by.mechanism.empty()) add_body_gradient(tree, saved, i, -against.linear, gravity != nullptr, by.mechanism);
      if (body.parent == 0) continue;
      parent.by_acceleration += own.by_acceleration;
      if (!saved.loads.empty()) parent.left_behind += own.left_behind;
      carrier.force += moving_[i].force;
    }
    for (std::size_t k = 0; k < a.size(); ++k) {
      if (!by.added.empty()) by.added[k] += a[k] * weights[k];
      if (!by.mechanism.empty()) by.mechanism[tree.bodies.size() * per_body + 3 + k] += a[k] * weights[k];
    }
  }

 private:
  struct Adjoint {
    Spatial<X> weighted;
    Spatial<X> by_velocity, by_acceleration;  ///< dL/dV and dL/dA, through the body and all beyond it.
    Spatial<X> left_behind;                   ///< W x* F - A x* G, likewise.
  };

  static void add_at(std::span<X> numbers, std::size_t first, const Vec3<X>& x) {
    numbers[first] += x.x;
    numbers[first + 1] += x.y;
    numbers[first + 2] += x.z;
  }

  /// A motion as seen from a frame.
  template <class Y>
  static Spatial<Y> seen_from(const Pose<double>& pose, const Spatial<Y>& motion) {
    return {unturned(pose.rotation, motion.angular), unturned(pose.rotation, velocity_at(motion, pose.position))};
  }

  /// Adds the gradient of m . I n by the ten numbers of I.
  static void add_inertia_gradient(const Spatial<X>& m, const Spatial<double>& n, std::span<X> out) {
    const Vec3<X>& a = m.angular;
    const Vec3<double>& b = n.angular;
    out[mass_at] += dot(n.linear, m.linear);
    add_at(out, moment_at, cross(n.linear, a) + cross(m.linear, b));
    add_at(out, diagonal_at, {a.x * b.x, a.y * b.y, a.z * b.z});
    add_at(out, off_at, {a.x * b.y + a.y * b.x, a.x * b.z + a.z * b.x, a.y * b.z + a.z * b.y});
  }

  /// Sets W, and each body's own share of the adjoints.
  void weigh_bodies(const Tree& tree, const Factors<double>& factors, bool moves) {
    adjoints_.resize(tree.bodies.size());
    for (std::size_t i = 1; i < tree.bodies.size(); ++i) {
      const Body& body = tree.bodies[i];
      const Inertia<double>& inertia = factors.inertias[i];
      Adjoint& own = adjoints_[i];
      Spatial<X> w = adjoints_[body.parent].weighted;
      for (std::size_t k = 0; k < body.axis_count; ++k)
        w += times(factors.axes[body.axis + k], body.multiplier * weights[body.velocity + k]);
      own.weighted = w;
      own.left_behind = own.by_velocity = own.by_acceleration = {};
      if (body.massless) continue;
      own.by_acceleration = inertia * w;
      const Spatial<double>& velocity = moving_[i].velocity;
      if (moves) own.by_velocity = inertia * cross_motion(w, velocity) - cross_force(w, inertia * velocity);
    }
  }

  void add_loads(const SavedDynamics& saved, std::span<X> by_mechanism) {
    for (std::size_t i = 0; i < saved.loads.size(); ++i) {
      const auto& [body, point, wrench] = saved.loads[i];
      Adjoint& own = adjoints_[body];
      moving_[body].force = moving_[body].force - wrench;
      own.by_acceleration += by_motions[i];
      own.left_behind += cross_force(own.weighted, wrench) - cross_force(moving_[body].acceleration, by_motions[i]);
      // The acceleration that is read is that in the world at rest.
      if (!by_mechanism.empty()) add_at(by_mechanism, saved.poses.size() * per_body, by_motions[i].linear);
    }
  }

  /// `by_shift` is the gradient by a translation of the body and all beyond it.
  void add_body_gradient(const Tree& tree, const SavedDynamics& saved, std::size_t index, const Vec3<X>& by_shift,
                         bool with_gravity, std::span<X> out) const {
    const std::size_t parent = tree.bodies[index].parent;
    const std::span<X> own = out.subspan(index * per_body, per_body);
    const Pose<double>& pose = saved.poses[index];
    const Spatial<X> w = seen_from(pose, adjoints_[index].weighted);
    add_inertia_gradient(w, seen_from(pose, moving_[index].acceleration), own);
    if (!saved.v.empty()) {
      const Spatial<double> velocity = seen_from(pose, moving_[index].velocity);
      add_inertia_gradient(cross_motion(w, velocity), velocity, own);
    }
    add_at(own, offset_at, unturned(saved.poses[parent].rotation, by_shift));
    if (parent == 0 && with_gravity)
      add_at(out, saved.poses.size() * per_body, -adjoints_[index].by_acceleration.linear);
  }

  std::vector<Moving<double>> moving_;
  std::vector<Adjoint> adjoints_;
};

}  // namespace saltus::multibody
