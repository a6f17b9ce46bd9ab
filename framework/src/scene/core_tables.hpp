// The tables that the core reads itself, declared as any plugin's are.
#pragma once

#include <saltus/plugin/model.hpp>

namespace saltus::inline scene {

/// [plane.NAME]: a fixed half-space.
template <class T>
class Plane final : public Model<T> {
 public:
  void declare(Parameters<T>& p) override {
    p.add(normal_, "normal", {.help = "towards the free side"});
    p.add(point_, "point", {.initial = 0, .unit = "m"});
  }
  void build(ModelSetup<T>& setup) override {
    prepare(setup);
    setup.shape(setup.frame({}));
  }
  void prepare(const Section& section) override {
    if (!std::isnormal(value(dot(normal_, normal_)))) {
      section.fail("normal",
                   "must be a direction, such as [0, 1], towards the free side; its length is zero or too large");
    }
  }
  void frames(const Vector<T>& /*q*/, const Vector<T>& /*v*/, std::span<Frame<T>> out) override { out[0] = {}; }
  void shapes(std::span<Shape<T>> out) override {
    out[0] = {.kind = ShapeKind::plane, .position = point_};
    out[0].rotation.z = normal_ / norm(normal_);
  }

 private:
  Vec3<T> normal_, point_;
};

/// What holds between two surfaces.
template <class T>
struct Material {
  T restitution{}, friction{};
  T rolling_friction{}, spinning_friction{};  ///< m
  /// Whether those two need rows: they are not zero, or a derivative by them is wanted.
  bool resists_rolling = false, resists_spinning = false;
};

/// The keys that [contact] and each [pair.NAME] share.
template <class T>
struct MaterialKeys {
  Tensor<T> restitution, friction, rolling_friction, spinning_friction;
  Material<T> material;

  void declare(Parameters<T>& p) {
    p.add(restitution, "restitution", {.initial = 0, .range = zero_to_one});
    p.add(friction, "friction", {.initial = 0, .range = non_negative});
    p.add(rolling_friction, "rolling_friction", {.initial = 0, .unit = "m", .range = non_negative});
    p.add(spinning_friction, "spinning_friction", {.initial = 0, .unit = "m", .range = non_negative});
  }
  /// What a pair does not set follows `common`.
  void build(Setup<T>& setup, const MaterialKeys* common) {
    for (const auto key : {&MaterialKeys::restitution, &MaterialKeys::friction, &MaterialKeys::rolling_friction,
                           &MaterialKeys::spinning_friction}) {
      if (common != nullptr && !(this->*key).given) setup.assign_following(this->*key, value((common->*key)[0]));
      setup.expect(this->*key, {{}});
    }
  }
  /// `fallback` has what this table does not set.
  Material<T> over(const Material<T>& fallback) const {
    Material<T> own{follow(restitution, 0, fallback.restitution), follow(friction, 0, fallback.friction),
                    follow(rolling_friction, 0, fallback.rolling_friction),
                    follow(spinning_friction, 0, fallback.spinning_friction)};
    own.resists_rolling = rolling_friction.varied || value(own.rolling_friction) > 0.0 ||
                          (!rolling_friction.given && fallback.resists_rolling);
    own.resists_spinning = spinning_friction.varied || value(own.spinning_friction) > 0.0 ||
                           (!spinning_friction.given && fallback.resists_spinning);
    return own;
  }
};

/// [pair.NAME]
template <class T>
struct Pair : MaterialKeys<T> {
  bool collide = true;
  std::size_t law = 0;  ///< Among the assembly's.

  void declare(Parameters<T>& p) {
    MaterialKeys<T>::declare(p);
    p.option(collide, "collide", "false: they pass through each other");
  }
};

}  // namespace saltus::inline scene
