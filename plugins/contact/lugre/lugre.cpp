// The LuGre model (Canudas de Wit et al., 1995), on a spring whose damping grows with the depth. Bristles bend by z:
//   dz/dt = slip - bristle_stiffness |slip| z / g        g = friction (1 + (static_ratio - 1) exp(-slip^2 / speed^2))
//   f_t = -f_n (bristle_stiffness z + bristle_damping dz/dt + viscosity slip)
#include <saltus/sdk.hpp>

template <class T>
class LuGre final : public saltus::ForceContact<T> {
  using Vec = saltus::Vec3<T>;

 public:
  void declare(saltus::Parameters<T>& p) override {
    using saltus::non_negative, saltus::positive;
    p.add(stiffness_, "stiffness", {.initial = 1e5, .unit = "N/m", .range = positive, .help = "along the normal"});
    p.add(dissipation_, "dissipation", {.initial = 2, .unit = "s/m", .range = non_negative});
    p.add(bristle_stiffness_, "bristle_stiffness", {.initial = 1e3, .unit = "1/m", .range = positive});
    p.add(bristle_damping_, "bristle_damping", {.initial = 0, .unit = "s/m", .range = non_negative});
    p.add(viscosity_, "viscosity", {.initial = 0, .unit = "s/m", .range = non_negative});
    p.add(static_ratio_, "static_ratio", {.initial = 1, .range = positive, .help = "friction at rest over sliding"});
    p.add(speed_, "speed", {.initial = 0.05, .unit = "m/s", .range = positive, .help = "at which that fades"});
  }

  Vec force(const saltus::ForcePoint<T>& c) override {
    const T damped = 1.0 - dissipation_ * c.velocity.x;
    const T push = c.guard(0, damped) ? -stiffness_ * c.gap * damped : T(0.0);
    const Vec slip = c.slip(), bend{T(0.0), c.state[0], c.state[1]};
    const T g = c.friction * (1.0 + (static_ratio_ - 1.0) * saltus::exp(-dot(slip, slip) / (speed_ * speed_)));
    // z relaxes no faster than the stepping can follow, which keeps its steady value. toi splits steps to follow it.
    const double shortest = c.is_located() && g > 0.0 ? c.step / 64 : c.step;
    const T relaxation = bristle_stiffness_ * norm(slip);
    const T scale = saltus::sqrt(g * g + shortest * shortest * relaxation * relaxation);
    const Vec rate = scale > 0.0 ? (g * slip - relaxation * bend) / scale : Vec{};
    c.state[0] += c.step * rate.y;
    c.state[1] += c.step * rate.z;
    return Vec{push} - push * (bristle_stiffness_ * bend + bristle_damping_ * rate + viscosity_ * slip);
  }

 private:
  T stiffness_{}, dissipation_{}, bristle_stiffness_{}, bristle_damping_{}, viscosity_{}, static_ratio_{}, speed_{};
};

SALTUS_PLUGIN(LuGre, "lugre", "LuGre friction: bristles that bend before they slide");
