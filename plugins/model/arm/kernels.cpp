// All three transposes come down to one: that of inverse dynamics, force = ID(q, v, a). From ID(q, v, a) = force,
//   da = M^-1 (d force - dID at fixed a),
// so the adjoint of a forward solve is one more solve, and one reverse sweep of Newton-Euler.
#include "kernels.hpp"

#include <algorithm>
#include <memory>

namespace saltus::arm {
namespace {

using Numbers = std::span<const double>;
using Six = Spatial<double>;

/// What the kernels share.
class Workshop {
 public:
  Mechanism<double> mechanism;
  Dynamics<double> dynamics;
  std::vector<double> weights;

  struct Saved {
    std::span<const Dynamics<double>::Placed> bodies;
    Numbers inverse_pivots, lower;
    Numbers v, result;
  };

  void reset() {
    dynamics.reset(mechanism);
    weights.resize(mechanism.armature.size());
    force_.resize(weights.size());
    adjoints_.resize(mechanism.segments.size());
  }

  const void* save(Arena* arena, Numbers v, Numbers result) {
    if (arena == nullptr) return nullptr;
    const Dynamics<double>::Factors& factors = dynamics.factor();
    return arena->store(Saved{arena->copy(std::span(factors.bodies)), arena->copy(Numbers(factors.inverse_pivots)),
                              arena->copy(Numbers(factors.lower)), arena->copy(v), arena->copy(result)});
  }

  const Saved& restore(const void* pointer) {
    const Saved& saved = *static_cast<const Saved*>(pointer);
    Dynamics<double>::Factors& factors = dynamics.restore();
    std::copy(saved.bodies.begin(), saved.bodies.end(), factors.bodies.begin());
    std::copy(saved.inverse_pivots.begin(), saved.inverse_pivots.end(), factors.inverse_pivots.begin());
    std::copy(saved.lower.begin(), saved.lower.end(), factors.lower.begin());
    return saved;
  }

  /// Sets the weights to -M^-1 adjoint.
  void weigh_by_solving(Numbers adjoint) {
    std::transform(adjoint.begin(), adjoint.end(), weights.begin(), std::negate<>());
    dynamics.solve(weights);
  }

  /// Adds the gradient of L = weights . ID(q, v, a) to by_q and by_v; either may be empty.
  ///
  /// L is the sum over the bodies of W . (I A + V x* I V), where V, A and W are a body's velocity, its acceleration,
  /// and the velocity that it would have if the joints moved at the rates `weights`. Turning a joint with the axis S
  /// turns all beyond it, which changes L as much as turning V, A and W of its parent the other way, by -S x.
  [[gnu::flatten]] void transpose_inverse(Numbers v, Numbers a, const Vec3<double>& gravity, std::span<double> by_q,
                                          std::span<double> by_v) {
    dynamics.inverse(v, a, gravity, force_);
    const std::vector<Body>& bodies = mechanism.tree->bodies;
    const auto& placed = dynamics.placed();
    const auto& moving = dynamics.moving();
    for (std::size_t i = 1; i < bodies.size(); ++i) {
      const Body& body = bodies[i];
      const Inertia<double>& inertia = placed[i].inertia;
      const Six w = adjoints_[body.parent].weighted + (body.multiplier * weights[body.coordinate]) * placed[i].axis;
      adjoints_[i].weighted = w;
      adjoints_[i].by_acceleration = inertia * w;
      if (v.empty()) continue;
      const Six& velocity = moving[i].velocity;
      adjoints_[i].by_velocity = inertia * cross_motion(w, velocity) - cross_force(w, inertia * velocity);
    }
    for (std::size_t i = bodies.size(); --i > 0;) {
      const Body& body = bodies[i];
      const Six& axis = placed[i].axis;
      const Adjoint& own = adjoints_[i];
      Adjoint& parent = adjoints_[body.parent];
      const Six turned = cross_force(axis, own.by_acceleration);
      double by_position =
          power(moving[body.parent].acceleration, turned) + power(parent.weighted, cross_force(axis, moving[i].force));
      if (!v.empty()) {
        const Six& parent_velocity = moving[body.parent].velocity;
        const Six passed = own.by_velocity + (body.multiplier * v[body.coordinate]) * turned;
        by_position += power(parent_velocity, cross_force(axis, passed));
        const double by_rate = power(axis, own.by_velocity) + power(parent_velocity, turned);
        if (!by_v.empty()) by_v[body.coordinate] += body.multiplier * by_rate;
        if (body.parent != 0) parent.by_velocity += passed;
      }
      if (!by_q.empty()) by_q[body.coordinate] += body.multiplier * by_position;
      if (body.parent != 0) parent.by_acceleration += own.by_acceleration;
    }
  }

 private:
  struct Adjoint {
    Six weighted;                      ///< W
    Six by_velocity, by_acceleration;  ///< dL/dV and dL/dA, through the body and all beyond it.
  };
  std::vector<Adjoint> adjoints_;
  std::vector<double> force_;
};

struct ArmKernel : Kernel {
  explicit ArmKernel(Workshop& shared) : shop(shared) {}
  Workshop& shop;
};

struct Accelerate final : ArmKernel {
  using ArmKernel::ArmKernel;

  const void* forward(Inputs in, Outputs out, Arena* arena) const override {
    shop.dynamics.place(in[0]);
    shop.dynamics.add_inertia(in[3]);
    shop.dynamics.accelerate(in[1], in[2], out[0]);
    return shop.save(arena, in[1], out[0]);
  }

  void transpose(const void* pointer, Inputs by_out, Outputs by_in) const override {
    const Workshop::Saved& saved = shop.restore(pointer);
    shop.weigh_by_solving(by_out[0]);
    for (std::size_t k = 0; k < by_in[2].size(); ++k) by_in[2][k] -= shop.weights[k];
    for (std::size_t k = 0; k < by_in[3].size(); ++k) by_in[3][k] += shop.weights[k] * saved.result[k];
    shop.transpose_inverse(saved.v, saved.result, shop.mechanism.gravity, by_in[0], by_in[1]);
  }
};

struct HoldingForce final : ArmKernel {
  using ArmKernel::ArmKernel;

  const void* forward(Inputs in, Outputs out, Arena* arena) const override {
    shop.dynamics.place(in[0]);
    shop.dynamics.inverse({}, {}, shop.mechanism.gravity, out[0]);
    return shop.save(arena, {}, {});
  }

  void transpose(const void* pointer, Inputs by_out, Outputs by_in) const override {
    shop.restore(pointer);
    std::copy(by_out[0].begin(), by_out[0].end(), shop.weights.begin());
    shop.transpose_inverse({}, {}, shop.mechanism.gravity, by_in[0], {});
  }
};

/// Each row of M^-1 is the acceleration from rest under a unit force, without gravity.
struct InverseMass final : ArmKernel {
  using ArmKernel::ArmKernel;

  const void* forward(Inputs in, Outputs out, Arena* arena) const override {
    shop.dynamics.place(in[0]);
    shop.dynamics.add_inertia({});
    shop.dynamics.inverse_mass(out[0]);
    return shop.save(arena, {}, out[0]);
  }

  void transpose(const void* pointer, Inputs by_out, Outputs by_in) const override {
    const Workshop::Saved& saved = shop.restore(pointer);
    const std::size_t size = shop.weights.size();
    for (std::size_t row = 0; row < size; ++row) {
      const Numbers adjoint = by_out[0].subspan(row * size, size);
      if (std::all_of(adjoint.begin(), adjoint.end(), [](double x) { return x == 0.0; })) continue;
      shop.weigh_by_solving(adjoint);
      shop.transpose_inverse({}, saved.result.subspan(row * size, size), {}, by_in[0], {});
    }
  }
};

struct Solve final : ArmKernel {
  using ArmKernel::ArmKernel;

  const void* forward(Inputs in, Outputs out, Arena* arena) const override {
    shop.dynamics.place(in[0]);
    shop.dynamics.add_inertia(in[2]);
    std::copy(in[1].begin(), in[1].end(), out[0].begin());
    const std::size_t size = shop.weights.size();
    for (std::size_t first = 0; first < out[0].size(); first += size) shop.dynamics.solve(out[0].subspan(first, size));
    return shop.save(arena, {}, out[0]);
  }

  void transpose(const void* pointer, Inputs by_out, Outputs by_in) const override {
    const Workshop::Saved& saved = shop.restore(pointer);
    const std::size_t size = shop.weights.size();
    for (std::size_t first = 0; first < by_out[0].size(); first += size) {
      const Numbers adjoint = by_out[0].subspan(first, size), result = saved.result.subspan(first, size);
      if (std::all_of(adjoint.begin(), adjoint.end(), [](double x) { return x == 0.0; })) continue;
      shop.weigh_by_solving(adjoint);
      for (std::size_t k = 0; k < size && !by_in[1].empty(); ++k) by_in[1][first + k] -= shop.weights[k];
      for (std::size_t k = 0; k < by_in[2].size(); ++k) by_in[2][k] += shop.weights[k] * result[k];
      if (!by_in[0].empty()) shop.transpose_inverse({}, result, {}, by_in[0], {});
    }
  }
};

}  // namespace

struct Kernels::Parts {
  Workshop shop;
  Accelerate accelerate{shop};
  HoldingForce holding_force{shop};
  InverseMass inverse_mass{shop};
  Solve solve{shop};
};

Kernels::Kernels() : parts_(std::make_unique<Parts>()) {}
Kernels::~Kernels() = default;
const Kernel& Kernels::accelerate() const { return parts_->accelerate; }
const Kernel& Kernels::holding_force() const { return parts_->holding_force; }
const Kernel& Kernels::inverse_mass() const { return parts_->inverse_mass; }
const Kernel& Kernels::solve() const { return parts_->solve; }

bool Kernels::prepare(const Mechanism<Var>& mechanism) {
  bool varied = false;
  const auto number = [&](const Var& x) {
    varied = varied || !is_constant(x);
    return value(x);
  };
  const auto vector = [&](const Vec3<Var>& x) { return Vec3<double>{number(x.x), number(x.y), number(x.z)}; };

  Mechanism<double>& plain = parts_->shop.mechanism;
  plain.tree = mechanism.tree;
  plain.gravity = vector(mechanism.gravity);
  plain.armature.clear();
  for (const Var& armature : mechanism.armature) plain.armature.push_back(number(armature));
  plain.segments.clear();
  for (const auto& [offset, axis, inertia] : mechanism.segments) {
    const Symmetric<double> rotational{vector(inertia.rotational.diagonal), vector(inertia.rotational.off)};
    plain.segments.push_back(
        {vector(offset), vector(axis), {number(inertia.mass), vector(inertia.moment), rotational}});
  }
  parts_->shop.reset();
  return !varied && !mechanism.simplified;
}

}  // namespace saltus::arm
