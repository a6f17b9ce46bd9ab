// Explicit Euler: first order. It adds energy to every oscillation.
#include <saltus/sdk.hpp>

namespace saltus {
namespace {

template <class T>
struct Euler final : Integrator<T> {
  void advance(Dynamics<T>& d, const T& h) const override {
    const Rate a = d.rate(0);
    d.accelerate(a, d.q, d.v);
    d.displace(d.q, d.q, h, d.v);
    d.combine(d.v, d.v, h, a);
  }
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Euler, "euler", "explicit Euler; first order");
