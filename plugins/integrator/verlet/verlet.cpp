// Velocity Verlet: second order, and exact under a constant force.
//
// Declared damping is implicit: with the two kicks it makes the IMEX method SSP2(2,2,2) of Pareschi and Russo, which is
// of second order too, and L-stable.
#include <numbers>
#include <saltus/sdk.hpp>

namespace saltus {
namespace {

template <class T>
struct Verlet final : Integrator<T> {
  void advance(Dynamics<T>& d, const T& h) const override {
    constexpr double gamma = 1.0 - 0.5 * std::numbers::sqrt2;
    const T half = 0.5 * h, lead = gamma * h;
    const Rate first = d.rate(0), predicted = d.rate(1), last = d.rate(2);
    d.accelerate_implicitly(first, d.q, d.v, lead, T(0.0), d.v);
    d.combine(d.v, d.v, half, first);
    d.displace(d.q, d.q, h, d.v);
    // The textbook's second kick sees the half-step velocity, which is first order under damping or Coriolis terms.
    d.combine(predicted, d.v, half, first);
    d.accelerate_implicitly(last, d.q, predicted, lead, -2.0 * lead, first);
    d.combine(d.v, d.v, half, last);
    // So q has moved at the mean of the two implicit velocities. A stiff damper stops those, but reverses the half
    // step's.
    d.displace_damped(lead * half, last, first);
    d.estimate_error(first, last, h);
  }

  bool splits_steps() const override { return true; }
  bool damps_implicitly() const override { return true; }
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Verlet, "verlet", "velocity Verlet; second order under any force, with implicit damping");
