// Runge-Kutta of fourth order, in the commutator-free form of Celledoni, Marthinsen and Owren. For points it is
// the classical method. For rotations the classical one would fall to second order.
#include <saltus/sdk.hpp>

namespace saltus {
namespace {

template <class T>
struct RungeKutta4 final : Integrator<T> {
  void advance(Dynamics<T>& d, const T& h) const override {
    const T half = 0.5 * h;
    const Position q2 = d.position(0), stage = d.position(1);
    const Rate v2 = d.rate(0), v3 = d.rate(1), v4 = d.rate(2);
    const Rate a = d.rate(3), sum = d.rate(4), mix = d.rate(5), middle = d.rate(6), first = d.rate(7);

    d.accelerate(first, d.q, d.v);
    d.displace(q2, d.q, half, d.v);
    d.combine(v2, d.v, half, first);

    d.accelerate(a, q2, v2);
    d.combine(sum, first, T(2.0), a);
    d.displace(stage, d.q, half, v2);
    d.combine(v3, d.v, half, a);

    d.accelerate(a, stage, v3);
    d.combine(sum, sum, T(2.0), a);
    d.combine(mix, v3, T(-0.5), d.v);
    d.displace(stage, q2, h, mix);
    d.combine(v4, d.v, h, a);

    d.accelerate(a, stage, v4);
    d.combine(sum, sum, T(1.0), a);

    // h/12 (3 v1 + 2 v2 + 2 v3 - v4), then h/12 (-v1 + 2 v2 + 2 v3 + 3 v4).
    d.combine(middle, v2, T(1.0), v3);
    d.combine(mix, middle, T(1.5), d.v);
    d.combine(mix, mix, T(-0.5), v4);
    d.displace(d.q, d.q, h / 6.0, mix);
    d.combine(mix, middle, T(1.5), v4);
    d.combine(mix, mix, T(-0.5), d.v);
    d.displace(d.q, d.q, h / 6.0, mix);
    d.combine(d.v, d.v, h / 6.0, sum);
    d.estimate_error(first, a, h);
  }

  bool splits_steps() const override { return true; }
  int order() const override { return 4; }
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::RungeKutta4, "rk4", "Runge-Kutta; fourth order, for rotations too");
