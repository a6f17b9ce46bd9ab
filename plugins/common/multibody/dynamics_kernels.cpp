// All three transposes come down to one: that of inverse dynamics, force = ID(q, v, a). From ID(q, v, a) = force,
//   da = M^-1 (d force - dID at fixed a),
// so the adjoint of a forward solve is one more solve with its factors, and one reverse sweep of Newton-Euler with the
// contact forces held.
#include "multibody/dynamics_kernels.hpp"

#include <deque>
#include <saltus/plugin/vectorised.hpp>

#include "multibody/newton_euler_adjoint.hpp"

namespace saltus::multibody {
namespace {

using Numbers = std::span<const double>;
template <class X>
using ByOutputs = std::span<const std::span<const X>>;
template <class X>
using ByInputs = std::span<const std::span<X>>;

/// Calls visit(velocity, axis) for each direction in which a body moves.
template <class Visit>
void for_axes_of(const Tree& tree, const Factors<double>& factors, std::size_t index, Visit visit) {
  for (; index != 0; index = tree.bodies[index].parent) {
    const Body& body = tree.bodies[index];
    for (std::size_t k = 0; k < body.axis_count; ++k)
      visit(body.velocity + k, body.multiplier * factors.axes[body.axis + k]);
  }
}

/// What the kernels share.
struct Workshop {
  Mechanism<double> mechanism;
  bool is_varied = false;
  Dynamics<double> dynamics;
  std::vector<BodyLoad> loads;  ///< Of the next Accelerate, which fills in the wrenches.
  std::vector<double> spread;
  std::tuple<NewtonEulerAdjoint<double>, NewtonEulerAdjoint<Lanes>> adjoints;

  const void* save(Arena* arena, Numbers q, Numbers v, Numbers result, std::span<const BodyLoad> applied = {}) const {
    if (arena == nullptr) return nullptr;
    const auto& [inertias, axes, inverse_pivots, lower, gains] = dynamics.placed();
    return arena->store(SavedDynamics{
        {arena->copy(inertias), arena->copy(axes), arena->copy(inverse_pivots), arena->copy(lower), arena->copy(gains)},
        arena->copy(std::span(dynamics.poses()).first(is_varied ? dynamics.poses().size() : 0)),
        arena->copy(q),
        arena->copy(v),
        arena->copy(result),
        arena->copy(applied)});
  }

  /// With its weights at zero.
  template <class X>
  NewtonEulerAdjoint<X>& adjoint() {
    auto& own = std::get<NewtonEulerAdjoint<X>>(adjoints);
    own.weights.assign(mechanism.armature.size(), X{});
    return own;
  }
};

/// mechanism, q, v, force, added inertia, the loads' forces and torques -> a, the loads' accelerations
struct Accelerate {
  static const void* forward(Workshop& shop, Kernel::Inputs in, Kernel::Outputs out, Arena* arena) {
    const Tree& tree = *shop.mechanism.tree;
    const std::span<double> a = out[0];
    shop.dynamics.place(in[1], in[4]);
    const Factors<double>& factors = shop.dynamics.placed();
    std::ranges::copy(in[3], a.begin());
    for (std::size_t i = 0; i < shop.loads.size(); ++i) {
      BodyLoad& load = shop.loads[i];
      load.wrench = wrench_at(load.point, vector_at(in[5], 6 * i), vector_at(in[5], 6 * i + 3));
      for_axes_of(tree, factors, load.body,
                  [&](std::size_t k, const Spatial<double>& axis) { a[k] += power(axis, load.wrench); });
    }
    shop.dynamics.accelerate(in[2], a, a);
    for (std::size_t i = 0; i < shop.loads.size(); ++i) {
      const BodyLoad& load = shop.loads[i];
      Spatial<double> sum = shop.dynamics.moving()[load.body].acceleration;
      for_axes_of(tree, factors, load.body, [&](std::size_t k, const Spatial<double>& axis) { sum += a[k] * axis; });
      const Vec3<double> linear = velocity_at(sum, load.point) + shop.mechanism.gravity;
      std::ranges::copy(std::array{linear.x, linear.y, linear.z, sum.angular.x, sum.angular.y, sum.angular.z},
                        &out[1][6 * i]);
    }
    return shop.save(arena, in[1], in[2], a, shop.loads);
  }

  template <class X>
  static void transpose(Workshop& shop, const SavedDynamics& saved, ByOutputs<X> by_out, ByInputs<X> by_in) {
    const Tree& tree = *shop.mechanism.tree;
    NewtonEulerAdjoint<X>& adjoint = shop.adjoint<X>();
    std::vector<X>& weights = adjoint.weights;
    std::ranges::transform(by_out[0], weights.begin(), std::negate<>());
    adjoint.by_motions.resize(saved.loads.size());
    for (std::size_t i = 0; i < saved.loads.size(); ++i) {
      const Spatial<X>& by_motion = adjoint.by_motions[i] =
          wrench_at(saved.loads[i].point, vector_at(by_out[1], 6 * i), vector_at(by_out[1], 6 * i + 3));
      for_axes_of(tree, saved.factors, saved.loads[i].body,
                  [&](std::size_t k, const Spatial<double>& axis) { weights[k] -= power(axis, by_motion); });
    }
    shop.dynamics.pattern().solve(saved.factors, shop.dynamics.all(), std::span(weights));
    for (std::size_t k = 0; k < by_in[3].size(); ++k) by_in[3][k] -= weights[k];
    adjoint.add_gradient(tree, saved, saved.result, &shop.mechanism.gravity, {by_in[1], by_in[2], by_in[0], by_in[4]});
    for (std::size_t i = 0; 6 * i < by_in[5].size(); ++i) {
      const Spatial<X>& w = adjoint.weighted(saved.loads[i].body);
      const Vec3<X> by_force = velocity_at(w, saved.loads[i].point);
      for (std::size_t k = 0; k < 3; ++k) {
        by_in[5][6 * i + k] -= by_force[k];
        by_in[5][6 * i + 3 + k] -= w.angular[k];
      }
    }
  }
};

/// mechanism, q -> force
struct HoldingForce {
  static const void* forward(Workshop& shop, Kernel::Inputs in, Kernel::Outputs out, Arena* arena) {
    shop.dynamics.place(in[1]);
    shop.dynamics.inverse({}, {}, shop.mechanism.gravity, out[0]);
    return shop.save(arena, in[1], {}, {});
  }

  template <class X>
  static void transpose(Workshop& shop, const SavedDynamics& saved, ByOutputs<X> by_out, ByInputs<X> by_in) {
    NewtonEulerAdjoint<X>& adjoint = shop.adjoint<X>();
    std::ranges::copy(by_out[0], adjoint.weights.begin());
    adjoint.add_gradient(*shop.mechanism.tree, saved, {}, &shop.mechanism.gravity,
                         {.q = by_in[1], .mechanism = by_in[0]});
  }
};

/// mechanism, q, vectors, added inertia -> M^-1 times each: the acceleration from rest, without gravity.
struct Solve {
  const Group& group;

  const void* forward(Workshop& shop, Kernel::Inputs in, Kernel::Outputs out, Arena* arena) const {
    shop.dynamics.place(in[1], in[3]);
    std::ranges::copy(in[2], out[0].begin());
    shop.dynamics.solve(group, out[0]);
    return shop.save(arena, in[1], {}, out[0]);
  }

  template <class X>
  void transpose(Workshop& shop, const SavedDynamics& saved, ByOutputs<X> by_out, ByInputs<X> by_in) const {
    const auto [offset, size] = group.block;
    NewtonEulerAdjoint<X>& adjoint = shop.adjoint<X>();
    const std::span<X> weights = std::span(adjoint.weights).subspan(offset, size);
    shop.spread.assign(adjoint.weights.size(), 0.0);
    for (std::size_t first = 0; first < by_out[0].size(); first += size) {
      const std::span<const X> by_result = by_out[0].subspan(first, size);
      if (are_zero(by_result)) continue;
      std::ranges::transform(by_result, weights.begin(), std::negate<>());
      shop.dynamics.pattern().solve(saved.factors, group, weights);
      for (std::size_t k = 0; k < size && !by_in[2].empty(); ++k) by_in[2][first + k] -= weights[k];
      std::ranges::copy(saved.result.subspan(first, size), &shop.spread[offset]);
      adjoint.add_gradient(*shop.mechanism.tree, saved, shop.spread, nullptr, {by_in[1], {}, by_in[0], by_in[3]});
    }
  }
};

template <class Operation>
[[gnu::flatten]] SALTUS_VECTORISED void transpose_side_by_side(const Operation& operation, Workshop& shop,
                                                               const SavedDynamics& saved, ByOutputs<Lanes> by_out,
                                                               ByInputs<Lanes> by_in) {
  operation.transpose(shop, saved, by_out, by_in);
}

template <class Operation>
struct TreeKernel final : Kernel {
  explicit TreeKernel(Workshop& shared, const Operation& own = {}) : shop(shared), operation(own) {}
  Workshop& shop;
  Operation operation;

  const void* forward(Inputs in, Outputs out, Arena* arena) const override {
    return operation.forward(shop, in, out, arena);
  }
  [[gnu::flatten]] void transpose(const void* saved, Inputs by_out, Outputs by_in) const override {
    operation.transpose(shop, *static_cast<const SavedDynamics*>(saved), by_out, by_in);
  }
  bool transpose_lanes(const void* saved, LaneInputs by_out, LaneOutputs by_in) const override {
    transpose_side_by_side(operation, shop, *static_cast<const SavedDynamics*>(saved), by_out, by_in);
    return true;
  }
};

}  // namespace

struct DynamicsKernels::Parts {
  Workshop shop;
  TreeKernel<Accelerate> accelerate{shop};
  TreeKernel<HoldingForce> holding_force{shop};
  std::deque<TreeKernel<Solve>> solves;  ///< One for each group.
  Vector<Var> packed;                    ///< Empty if all of it is constant.
  Vector<Var> given, found;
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
  shop.dynamics.reset(plain);
  for (std::size_t k = parts_->solves.size(); k < plain.tree->groups.size(); ++k)
    parts_->solves.emplace_back(shop, Solve{plain.tree->groups[k]});
  return !directions.varied && !mechanism.simplified;
}

const Mechanism<double>& DynamicsKernels::mechanism() const { return parts_->shop.mechanism; }
Dynamics<double>& DynamicsKernels::dynamics() { return parts_->shop.dynamics; }

void DynamicsKernels::accelerate(const Vector<Var>& q, const Vector<Var>& v, const Vector<Var>& force,
                                 const Vector<Var>& added, Vector<Var>& a, std::span<const Mount<double>> mounts,
                                 std::span<FrameLoad<Var>> loads) {
  Parts& parts = *parts_;
  parts.shop.loads.clear();
  parts.given.resize(6 * loads.size());
  parts.found.resize(6 * loads.size());
  for (std::size_t i = 0; i < loads.size(); ++i) {
    const auto& [body, pose] = mounts[loads[i].frame];
    parts.shop.loads.push_back({body, parts.shop.dynamics.poses()[body] * pose.position});
    for (std::size_t k = 0; k < 3; ++k) {
      parts.given.set(6 * i + k, loads[i].force[k]);
      parts.given.set(6 * i + 3 + k, loads[i].torque[k]);
    }
  }
  apply<Var>(parts.accelerate, {&parts.packed, &q, &v, &force, &added, &parts.given}, {&a, &parts.found});
  for (std::size_t i = 0; i < loads.size(); ++i)
    loads[i].acceleration = {vector_at(parts.found, 6 * i), vector_at(parts.found, 6 * i + 3)};
}

void DynamicsKernels::holding_force(const Vector<Var>& q, Vector<Var>& out) {
  apply<Var>(parts_->holding_force, {&parts_->packed, &q}, {&out});
}

void DynamicsKernels::solve(const Group& group, const Vector<Var>& q, const Vector<Var>& added, std::span<Var> x) {
  Parts& parts = *parts_;
  parts.given.resize(x.size());
  parts.found.resize(x.size());
  for (std::size_t k = 0; k < x.size(); ++k) parts.given.set(k, x[k]);
  const Kernel& kernel = parts.solves[parts.shop.mechanism.tree->group_of_body[group.first_body]];
  apply<Var>(kernel, {&parts.packed, &q, &parts.given, &added}, {&parts.found});
  for (std::size_t k = 0; k < x.size(); ++k) x[k] = parts.found[k];
}

}  // namespace saltus::multibody
