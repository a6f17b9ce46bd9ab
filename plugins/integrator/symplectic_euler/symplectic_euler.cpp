// Symplectic (semi-implicit) Euler: first order, and its energy does not drift.
#include <saltus/sdk.hpp>

namespace saltus {
namespace {

template <class T>
struct SymplecticEuler final : Integrator<T> {
  void advance(Dynamics<T>& d, const T& h) const override {
    const Rate a = d.rate(0);
    d.accelerate(a, d.q, d.v);
    d.combine(d.v, d.v, h, a);
    d.displace(d.q, d.q, h, d.v);
  }
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::SymplecticEuler, "symplectic_euler", "velocity first, then position; first order");
