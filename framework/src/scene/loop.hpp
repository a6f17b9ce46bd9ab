// [joint.NAME]: closes a loop, by holding a point of one frame to a point of another.
#pragma once

#include <saltus/plugin/model.hpp>

namespace saltus::inline scene {

template <class T>
class Loop final : public Model<T> {
 public:
  void declare(Parameters<T>& p) override {
    p.option(between_, "between", "two bodies or links, or one and \"world\"");
    p.option(type_, "type", "point (default) or weld");
    p.add(points_, "points", {.initial = 0, .unit = "m", .layout = Layout::spatial, .help = "one in each frame"});
  }

  void build(ModelSetup<T>& setup) override {
    if (!between_ || between_.as_list().size() != 2)
      between_.fail("must list two bodies or links, as in [\"linkage.rocker\", \"world\"]");
    first_ = between_.items[0].as_text() == "world" ? 1 : 0;
    const Node &first = between_.items[first_], &second = between_.items[1 - first_];
    if (first.as_text() == second.as_text()) between_.fail("names the same thing twice; name two");
    axes_ = setup.dimension();
    setup.expect(points_, {{2, axes_}});

    const bool to_world = second.text == "world";
    const bool weld = type_ && type_.as_choice({"point", "weld"}) == "weld";
    const double lever = std::max(norm(value(point(first_))), to_world ? 0.0 : norm(value(point(1 - first_))));
    setup.join(setup.anchor(first), to_world ? std::nullopt : std::optional(setup.anchor(second)), weld, "gap",
               lever > 0.0 ? lever : 1.0);
  }

  void joins(std::span<Join<T>> out) override { out[0] = {point(first_), point(1 - first_)}; }

 private:
  Vec3<T> point(std::size_t end) const {
    return {points_[end * axes_], points_[end * axes_ + 1], axes_ == 3 ? points_[end * axes_ + 2] : T(0.0)};
  }

  Node between_, type_;
  Tensor<T> points_;
  std::size_t first_ = 0, axes_ = 3;  ///< The world is never the first.
};

}  // namespace saltus::inline scene
