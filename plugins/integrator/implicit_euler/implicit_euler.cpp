// The backward Euler method: first order, and stable at any step. It damps what the step cannot follow.
//   v' = v + h a(q', v')        q' = q + h v'
#include <saltus/sdk.hpp>

namespace saltus {
namespace {

template <class T>
struct ImplicitEuler final : Integrator<T> {
  void advance(Dynamics<T>& d, const T& h) const override {
    const Rate next = d.rate(0), residual = d.rate(1);
    const Position end = d.position(0);
    d.combine(next, d.v, T(0.0), d.v);
    d.solve(next, residual, [&] {
      d.displace(end, d.q, h, next);
      d.accelerate(residual, end, next);
      d.combine(residual, d.v, h, residual);
      d.combine(residual, residual, T(-1.0), next);
    });
    d.displace(d.q, d.q, h, next);
    d.combine(d.v, next, T(0.0), next);
  }

  bool is_unconditionally_stable() const override { return true; }
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::ImplicitEuler, "implicit_euler", "backward Euler; first order, and stable at any step");
