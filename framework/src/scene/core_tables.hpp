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

/// The restitution and friction between two surfaces.
template <class T>
struct Material {
  T restitution{}, friction{};
};

/// [pair.NAME]. What it does not set follows [contact].
template <class T>
struct Pair {
  Tensor<T> restitution, friction;
  bool collide = true;
  Material<T> material;

  void declare(Parameters<T>& p) {
    p.add(restitution, "restitution", {.range = zero_to_one});
    p.add(friction, "friction", {.range = non_negative});
    p.option(collide, "collide", "false: they pass through each other");
  }
  void build(Setup<T>& setup, const Material<T>& common) {
    if (!restitution.given) setup.assign_following(restitution, value(common.restitution));
    if (!friction.given) setup.assign_following(friction, value(common.friction));
    setup.expect(restitution, {{}});
    setup.expect(friction, {{}});
  }
  void prepare(const Material<T>& common) {
    material = {follow(restitution, 0, common.restitution), follow(friction, 0, common.friction)};
  }
};

}  // namespace saltus::inline scene
