// All three transposes come down to one: that of inverse dynamics, force = ID(q, v, a). From ID(q, v, a) = force,
//   da = M^-1 (d force - dID at fixed a),
// so the adjoint of a forward solve is one more solve, and one reverse sweep of Newton-Euler.
#include "multibody/dynamics_kernels.hpp"

#include <algorithm>
#include <deque>

namespace saltus::multibody {
namespace {

using Numbers = std::span<const double>;
using Six = Spatial<double>;

/// The mechanism as a kernel's input: these numbers for each body, then gravity, then the armature.
enum Packed : std::size_t { mass_at = 0, moment_at = 1, diagonal_at = 4, off_at = 7, offset_at = 10, per_body = 13 };

void add_at(std::span<double> numbers, std::size_t first, const Vec3<double>& x) {
  for (std::size_t k = 0; k < 3; ++k) numbers[first + k] += x[k];
}

/// A motion as seen from a frame.
Six seen_from(const Pose<double>& pose, const Six& motion) {
  return {pose.rotation.transposed_times(motion.angular),
          pose.rotation.transposed_times(motion.linear + cross(motion.angular, pose.position))};
}

/// Adds the gradient of m . I n by the ten numbers of I.
void add_inertia_gradient(const Six& m, const Six& n, std::span<double> out) {
  const Vec3<double>&a = m.angular, &b = n.angular;
  out[mass_at] += dot(m.linear, n.linear);
  add_at(out, moment_at, cross(n.linear, a) + cross(m.linear, b));
  add_at(out, diagonal_at, {a.x * b.x, a.y * b.y, a.z * b.z});
  add_at(out, off_at, {a.x * b.y + a.y * b.x, a.x * b.z + a.z * b.x, a.y * b.z + a.z * b.y});
}

/// What the kernels share.
class Workshop {
 public:
  Mechanism<double> mechanism;
  bool is_varied = false;
  Dynamics<double> dynamics;
  std::vector<double> weights, spread;

  struct Saved {
    std::span<const Inertia<double>> inertias;
    std::span<const Dynamics<double>::Axis> axes;
    std::span<const Pose<double>> poses;  ///< Only if the mechanism is varied.
    Numbers inverse_pivots, lower;
    Numbers q, v, result;
  };
  /// Any may be empty.
  struct Gradients {
    std::span<double> q, v, mechanism, added;
  };

  void reset() {
    dynamics.reset(mechanism);
    for (std::vector<double>* numbers : {&weights, &spread, &force_}) numbers->resize(mechanism.armature.size());
    adjoints_.resize(mechanism.segments.size());
  }

  const void* save(Arena* arena, Numbers q, Numbers v, Numbers result) const {
    if (arena == nullptr) return nullptr;
    const Dynamics<double>::Factors& factors = dynamics.placed();
    return arena->store(Saved{arena->copy(std::span(factors.inertias)), arena->copy(std::span(factors.axes)),
                              arena->copy(std::span(dynamics.poses().data(), is_varied ? dynamics.poses().size() : 0)),
                              arena->copy(Numbers(factors.inverse_pivots)), arena->copy(Numbers(factors.lower)),
                              arena->copy(q), arena->copy(v), arena->copy(result)});
  }

  const Saved& restore(const void* pointer) {
    const Saved& saved = *static_cast<const Saved*>(pointer);
    Dynamics<double>::Factors& factors = dynamics.restore();
    std::ranges::copy(saved.inertias, factors.inertias.begin());
    std::ranges::copy(saved.axes, factors.axes.begin());
    std::ranges::copy(saved.inverse_pivots, factors.inverse_pivots.begin());
    std::ranges::copy(saved.lower, factors.lower.begin());
    return saved;
  }

  /// Sets the group's weights to -M^-1 adjoint, and returns them.
  Numbers weigh_by_solving(const Group& group, Numbers adjoint) {
    const std::span<double> own = std::span(weights).subspan(group.block.first, group.block.count);
    std::ranges::transform(adjoint, own.begin(), std::negate<>());
    dynamics.solve(group, own);
    return own;
  }

  /// Adds the gradient of L = weights . ID(q, v, a).
  ///
  /// L is the sum over the bodies of W . (I A + V x* I V), where V, A and W are a body's velocity, its acceleration,
  /// and the velocity that it would have if the joints moved at the rates `weights`. Moving a joint along the axis S
  /// moves all beyond it, which changes L as much as moving V, A and W of its parent the other way, by -S x.
  [[gnu::flatten]] void transpose_inverse(const Saved& saved, Numbers a, bool with_gravity, const Gradients& by) {
    const bool moves = !saved.v.empty();
    dynamics.inverse(saved.v, a, with_gravity ? mechanism.gravity : Vec3<double>{}, force_);
    weigh_bodies(moves);
    const std::vector<Body>& bodies = mechanism.tree->bodies;
    const auto& axes = dynamics.placed().axes;
    const auto& moving = dynamics.moving();
    for (std::size_t i = bodies.size(); --i > 0;) {
      const Body& body = bodies[i];
      const Adjoint& own = adjoints_[i];
      Adjoint& parent = adjoints_[body.parent];
      const Dynamics<double>::Moving& carrier = moving[body.parent];
      Six against =
          cross_force(carrier.acceleration, own.by_acceleration) + cross_force(parent.weighted, moving[i].force);
      if (moves) {
        const Six passed = own.by_velocity + cross_force(moving[i].velocity - carrier.velocity, own.by_acceleration);
        const Six by_rate = own.by_velocity - cross_force(carrier.velocity, own.by_acceleration);
        against += cross_force(carrier.velocity, passed);
        for (std::size_t k = 0; k < body.axis_count && !by.v.empty(); ++k)
          by.v[body.velocity + k] += body.multiplier * power(axes[body.axis + k].motion, by_rate);
        if (body.parent != 0) parent.by_velocity += passed;
      }
      if (!by.q.empty()) {
        Vec3<double> by_motion;
        for (std::size_t k = 0; k < body.axis_count; ++k) by_motion[k] = -power(axes[body.axis + k].motion, against);
        add_position_gradient(body, saved.q, by_motion, by.q);
      }
      if (!by.mechanism.empty()) add_body_gradient(saved, i, -against.linear, with_gravity, by.mechanism);
      if (body.parent != 0) parent.by_acceleration += own.by_acceleration;
    }
    for (std::size_t k = 0; k < a.size(); ++k) {
      if (!by.added.empty()) by.added[k] += weights[k] * a[k];
      if (!by.mechanism.empty()) by.mechanism[bodies.size() * per_body + 3 + k] += weights[k] * a[k];
    }
  }

 private:
  struct Adjoint {
    Six weighted;                      ///< W
    Six by_velocity, by_acceleration;  ///< dL/dV and dL/dA, through the body and all beyond it.
  };

  /// Sets W, and each body's own share of the adjoints.
  void weigh_bodies(bool moves) {
    const std::vector<Body>& bodies = mechanism.tree->bodies;
    const Dynamics<double>::Factors& placed = dynamics.placed();
    for (std::size_t i = 1; i < bodies.size(); ++i) {
      const Body& body = bodies[i];
      const Inertia<double>& inertia = placed.inertias[i];
      Six w = adjoints_[body.parent].weighted;
      for (std::size_t k = 0; k < body.axis_count; ++k)
        w += (body.multiplier * weights[body.velocity + k]) * placed.axes[body.axis + k].motion;
      adjoints_[i].weighted = w;
      adjoints_[i].by_acceleration = inertia * w;
      if (!moves) continue;
      const Six& velocity = dynamics.moving()[i].velocity;
      adjoints_[i].by_velocity = inertia * cross_motion(w, velocity) - cross_force(w, inertia * velocity);
    }
  }

  /// `by_shift` is the gradient by a translation of the body and all beyond it.
  [[gnu::noinline]] void add_body_gradient(const Saved& saved, std::size_t index, const Vec3<double>& by_shift,
                                           bool with_gravity, std::span<double> out) const {
    const std::size_t parent = mechanism.tree->bodies[index].parent;
    const std::span<double> own = out.subspan(index * per_body, per_body);
    const Pose<double>& pose = saved.poses[index];
    const Six w = seen_from(pose, adjoints_[index].weighted);
    add_inertia_gradient(w, seen_from(pose, dynamics.moving()[index].acceleration), own);
    if (!saved.v.empty()) {
      const Six velocity = seen_from(pose, dynamics.moving()[index].velocity);
      add_inertia_gradient(cross_motion(w, velocity), velocity, own);
    }
    add_at(own, offset_at, saved.poses[parent].rotation.transposed_times(by_shift));
    if (parent == 0 && with_gravity)
      add_at(out, saved.poses.size() * per_body, -adjoints_[index].by_acceleration.linear);
  }

  std::vector<Adjoint> adjoints_;
  std::vector<double> force_;
};

struct TreeKernel : Kernel {
  explicit TreeKernel(Workshop& shared) : shop(shared) {}
  Workshop& shop;
};

/// mechanism, q, v, force, added inertia -> a
struct Accelerate final : TreeKernel {
  using TreeKernel::TreeKernel;

  const void* forward(Inputs in, Outputs out, Arena* arena) const override {
    shop.dynamics.place(in[1], in[4]);
    shop.dynamics.accelerate(in[2], in[3], out[0]);
    return shop.save(arena, in[1], in[2], out[0]);
  }

  void transpose(const void* pointer, Inputs by_out, Outputs by_in) const override {
    const Workshop::Saved& saved = shop.restore(pointer);
    const Numbers weights = shop.weigh_by_solving(shop.dynamics.all(), by_out[0]);
    for (std::size_t k = 0; k < by_in[3].size(); ++k) by_in[3][k] -= weights[k];
    shop.transpose_inverse(saved, saved.result, true, {by_in[1], by_in[2], by_in[0], by_in[4]});
  }
};

/// mechanism, q -> force
struct HoldingForce final : TreeKernel {
  using TreeKernel::TreeKernel;

  const void* forward(Inputs in, Outputs out, Arena* arena) const override {
    shop.dynamics.place(in[1]);
    shop.dynamics.inverse({}, {}, shop.mechanism.gravity, out[0]);
    return shop.save(arena, in[1], {}, {});
  }

  void transpose(const void* pointer, Inputs by_out, Outputs by_in) const override {
    std::ranges::copy(by_out[0], shop.weights.begin());
    shop.transpose_inverse(shop.restore(pointer), {}, true, {.q = by_in[1], .mechanism = by_in[0]});
  }
};

/// mechanism, q, vectors, added inertia -> M^-1 times each: the acceleration from rest, without gravity.
struct Solve final : TreeKernel {
  Solve(Workshop& shared, const Group& of) : TreeKernel(shared), group(of) {}
  const Group& group;

  const void* forward(Inputs in, Outputs out, Arena* arena) const override {
    shop.dynamics.place(in[1], in[3]);
    std::ranges::copy(in[2], out[0].begin());
    shop.dynamics.solve(group, out[0]);
    return shop.save(arena, in[1], {}, out[0]);
  }

  void transpose(const void* pointer, Inputs by_out, Outputs by_in) const override {
    const Workshop::Saved& saved = shop.restore(pointer);
    const std::size_t size = group.block.count;
    std::ranges::fill(shop.weights, 0.0);
    std::ranges::fill(shop.spread, 0.0);
    for (std::size_t first = 0; first < by_out[0].size(); first += size) {
      const Numbers adjoint = by_out[0].subspan(first, size);
      if (std::ranges::all_of(adjoint, [](double x) { return x == 0.0; })) continue;
      const Numbers weights = shop.weigh_by_solving(group, adjoint);
      for (std::size_t k = 0; k < size && !by_in[2].empty(); ++k) by_in[2][first + k] -= weights[k];
      std::ranges::copy(saved.result.subspan(first, size), &shop.spread[group.block.first]);
      shop.transpose_inverse(saved, shop.spread, false, {by_in[1], {}, by_in[0], by_in[3]});
    }
  }
};

}  // namespace

struct DynamicsKernels::Parts {
  Workshop shop;
  Accelerate accelerate{shop};
  HoldingForce holding_force{shop};
  std::deque<Solve> solves;  ///< One for each group.
  Vector<Var> packed;        ///< Empty if all of it is constant.
  Vector<Var> vectors, solved;
};

DynamicsKernels::DynamicsKernels() : parts_(std::make_unique<Parts>()) {}
DynamicsKernels::~DynamicsKernels() = default;

bool DynamicsKernels::prepare(const Mechanism<Var>& mechanism) {
  Workshop& shop = parts_->shop;
  Vector<Var>& packed = parts_->packed;
  packed.resize(mechanism.segments.size() * per_body + 3 + mechanism.armature.size());
  ValueTaker numbers, directions;
  std::size_t next = 0;
  const auto number = [&](const Var& x) {
    packed.set(next++, x);
    return numbers(x);
  };
  const auto vector = [&](const Vec3<Var>& x) { return Vec3<double>{number(x.x), number(x.y), number(x.z)}; };

  Mechanism<double>& plain = shop.mechanism;
  plain.tree = mechanism.tree;
  plain.segments.clear();
  for (const auto& [offset, axis, turn, inertia] : mechanism.segments) {
    const Inertia<double> taken{number(inertia.mass),
                                vector(inertia.moment),
                                {vector(inertia.rotational.diagonal), vector(inertia.rotational.off)}};
    plain.segments.push_back({vector(offset), directions(axis), directions(turn), taken});
  }
  plain.gravity = vector(mechanism.gravity);
  plain.armature.clear();
  for (const Var& armature : mechanism.armature) plain.armature.push_back(number(armature));

  shop.is_varied = numbers.varied;
  if (!numbers.varied) packed.reset(0);
  shop.reset();
  for (std::size_t k = parts_->solves.size(); k < plain.tree->groups.size(); ++k)
    parts_->solves.emplace_back(shop, plain.tree->groups[k]);
  return !directions.varied && !mechanism.simplified;
}

void DynamicsKernels::accelerate(const Vector<Var>& q, const Vector<Var>& v, const Vector<Var>& force,
                                 const Vector<Var>& added, Vector<Var>& a) {
  apply<Var>(parts_->accelerate, {&parts_->packed, &q, &v, &force, &added}, {&a});
}

void DynamicsKernels::holding_force(const Vector<Var>& q, Vector<Var>& out) {
  apply<Var>(parts_->holding_force, {&parts_->packed, &q}, {&out});
}

void DynamicsKernels::solve(const Group& group, const Vector<Var>& q, const Vector<Var>& added, std::span<Var> x) {
  Parts& parts = *parts_;
  parts.vectors.resize(x.size());
  parts.solved.resize(x.size());
  for (std::size_t k = 0; k < x.size(); ++k) parts.vectors.set(k, x[k]);
  const Solve& kernel = parts.solves[parts.shop.mechanism.tree->group_of_body[group.first_body]];
  apply<Var>(kernel, {&parts.packed, &q, &parts.vectors, &added}, {&parts.solved});
  for (std::size_t k = 0; k < x.size(); ++k) x[k] = parts.solved[k];
}

void DynamicsKernels::solve_plainly(const Group& group, const Vector<Var>& q, const Vector<Var>& added,
                                    std::span<double> x) {
  parts_->shop.dynamics.place(q.values(), added.values());
  parts_->shop.dynamics.solve(group, x);
}

}  // namespace saltus::multibody
