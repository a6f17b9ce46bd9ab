// Velocity Verlet: second order, and exact under a constant force.
#include <saltus/sdk.hpp>

namespace saltus {
namespace {

template <class T>
struct Verlet final : Integrator<T> {
  void advance(Dynamics<T>& d, const T& h) const override {
    const T half = 0.5 * h;
    const Rate a = d.rate(0);
    const Rate predicted = d.rate(1);
    d.accelerate(a, d.q, d.v);
    d.combine(d.v, d.v, half, a);
    d.displace(d.q, d.q, h, d.v);
    // The textbook's second kick sees the half-step velocity, which is first order under damping or Coriolis terms.
    d.combine(predicted, d.v, half, a);
    d.accelerate(a, d.q, predicted);
    d.combine(d.v, d.v, half, a);
  }
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Verlet, "verlet", "velocity Verlet; second order under any force");
