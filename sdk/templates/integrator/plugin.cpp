// The explicit midpoint method: second order, with two evaluations of the forces.
//
// An integrator works on handles to the state. h carries the derivative of an impact's time, and may be zero or
// slightly negative: never divide by it or branch on it.
#include <saltus/sdk.hpp>

template <class T>
class MyPlugin : public saltus::Integrator<T> {
 public:
  void advance(saltus::Dynamics<T>& d, const T& h) const override {
    const saltus::Position middle = d.position(0);
    const saltus::Rate middle_velocity = d.rate(0);
    const saltus::Rate acceleration = d.rate(1);

    d.accelerate(acceleration, d.q, d.v);
    d.displace(middle, d.q, 0.5 * h, d.v);
    d.combine(middle_velocity, d.v, 0.5 * h, acceleration);

    d.accelerate(acceleration, middle, middle_velocity);
    d.displace(d.q, d.q, h, middle_velocity);
    d.combine(d.v, d.v, h, acceleration);
  }
};

SALTUS_PLUGIN(MyPlugin, "my_plugin", "the explicit midpoint method");
