// Bristle friction: each contact remembers how far a bristle has bent, so it holds a load without creep.
//   d bend / dt = slip        f_t = -stiffness * (bend + relaxation * slip),   no larger than friction * f_n
// At that limit the bristle slides along. The normal force is a spring whose damping grows with the depth.
#include <saltus/sdk.hpp>

template <class T>
class Bristle : public saltus::ForceContact<T> {
 public:
  void declare(saltus::Parameters<T>& p) override {
    p.add(stiffness_, "stiffness", {.initial = 2e4, .unit = "N/m", .range = saltus::positive});
    p.add(relaxation_, "relaxation", {.initial = 1e-3, .unit = "s", .range = saltus::non_negative});
  }

  saltus::Vec3<T> force(const saltus::ForcePoint<T>& c) override {
    const T loss = 1.6 * (1.0 - c.restitution) / saltus::larger(c.restitution, T(0.1));  // s/m, as at 1 m/s.
    const T push = -stiffness_ * c.gap * saltus::larger(T(0.0), 1.0 - loss * c.velocity.x);
    const T limit = c.friction * push;

    const saltus::Vec3<T> slip{T(0.0), c.velocity.y, c.velocity.z};
    const saltus::Vec3<T> bend =
        within(saltus::Vec3<T>{T(0.0), c.state[0], c.state[1]} + c.step * slip, limit / stiffness_);
    c.state[0] = bend.y;
    c.state[1] = bend.z;

    saltus::Vec3<T> total = within(-stiffness_ * (bend + relaxation_ * slip), limit);
    total.x = push;
    return total;
  }

 private:
  static saltus::Vec3<T> within(const saltus::Vec3<T>& v, const T& radius) {
    const T length = norm(v);
    return length > radius && length > 0.0 ? (radius / length) * v : v;
  }

  T stiffness_{}, relaxation_{};
};

SALTUS_PLUGIN(Bristle, "bristle", "friction from a bristle that bends, and so does not creep");
