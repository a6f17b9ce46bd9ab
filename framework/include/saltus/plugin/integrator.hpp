// An Integrator advances positions and velocities by h, without contact.
//
// It must be a pure, smooth function of h, which is itself differentiated: the time of an impact reaches the
// gradient through it. h may be zero or slightly negative, so never divide by it or branch on it.
// It works on handles and never sees a number of the state. plugins/integrator/verlet is an example.
#pragma once

#include <functional>
#include <saltus/plugin/parameters.hpp>

namespace saltus {

/// Handles to vectors that the core owns. A Rate is a velocity or an acceleration.
enum class Position : std::size_t {};
enum class Rate : std::size_t {};

template <class T>
class Dynamics {
 public:
  /// The state, to be advanced in place.
  static constexpr Position q{0};
  static constexpr Rate v{0};
  /// Scratch vectors: index 0 to 2 for positions, 0 to 8 for rates.
  static constexpr Position position(std::size_t index) { return Position{index + 1}; }
  static constexpr Rate rate(std::size_t index) { return Rate{index + 1}; }

  virtual ~Dynamics() = default;
  /// out = the acceleration at (at, moving). `out` must differ from `moving`.
  virtual void accelerate(Rate out, Position at, Rate moving) = 0;
  /// The same, but the damping that models declare acts at the velocity moving + lead * out + shift * along, so it is
  /// implicit. `along` must differ from `out`.
  virtual void accelerate_implicitly(Rate out, Position at, Rate moving, const T& lead, const T& shift, Rate along) = 0;
  /// out = x + s y. `out` may be x or y.
  virtual void combine(Rate out, Rate x, const T& s, Rate y) = 0;
  /// out = from, moved for the time h at a constant velocity. Rotations do not commute: order matters.
  virtual void displace(Position out, Position from, const T& h, Rate velocity) = 0;
  /// Moves q by s (x - y), in the models that declare damping only.
  virtual void displace_damped(const T& s, Rate x, Rate y) = 0;
  /// out = (da/dv + lead da/dq) along, for the acceleration a at (at, moving). It is a central difference, good to
  /// about 1e-9, and is differentiated like all else. `out` must differ from the other two.
  virtual void multiply_jacobian(Rate out, Position at, Rate moving, const T& lead, Rate along) = 0;
  /// Changes x until evaluate(), which sets `residual` from x and changes only scratch vectors, gives zero. That is
  /// Newton's method with GMRES, from the x given, and the solution is differentiated implicitly. The last call of
  /// evaluate() is at the solution.
  virtual void solve(Rate x, Rate residual, const std::function<void()>& evaluate) = 0;
  /// Gives the core the accelerations at the start and at the end of the advance, which must stay in their
  /// vectors. From them it judges whether h was too long.
  virtual void estimate_error(Rate first, Rate last, const T& h) = 0;
};

template <class T>
class Integrator : public Plugin<T> {
 public:
  virtual void advance(Dynamics<T>& dynamics, const T& h) const = 0;
  /// Whether the core may split a step that is too long. If so, advance() calls estimate_error().
  virtual bool splits_steps() const { return false; }
  /// Of one that splits steps: its error falls as this power of the step.
  virtual int order() const { return 2; }
  /// Whether it uses accelerate_implicitly(), so that declared damping does not limit the step.
  virtual bool damps_implicitly() const { return false; }
  /// Whether no stiffness limits its step, so that the core neither warns of one nor refuses it.
  virtual bool is_unconditionally_stable() const { return false; }
};

}  // namespace saltus
