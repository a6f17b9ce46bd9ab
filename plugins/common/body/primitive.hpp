// A sphere, a box or a capsule, by the keys that scenes give it.
#pragma once

#include <saltus/plugin/parameters.hpp>

namespace saltus {

/// Of two numbers in a planar scene, or three.
template <class T>
Vec3<T> vector_of(const Vector<T>& numbers) {
  return {numbers[0], numbers[1], numbers.size() == 2 ? T(0.0) : numbers[2]};
}

template <class T>
struct Primitive {
  ShapeKind kind = ShapeKind::sphere;
  Tensor<T> radius, length, size;

  /// Reads the kind, and calls measure(member, key, applies, shape) for each of the three keys.
  template <class Measure>
  void read(const Node& name, std::size_t dimension, Measure measure) {
    const std::string& text = name.as_choice({"sphere", "box", "capsule"});
    kind = text == "box" ? ShapeKind::box : text == "capsule" ? ShapeKind::capsule : ShapeKind::sphere;
    measure(radius, "radius", kind != ShapeKind::box, Extents{});
    measure(length, "length", kind == ShapeKind::capsule, Extents{});
    measure(size, "size", kind == ShapeKind::box, Extents{dimension});
  }

  /// At the origin, unturned.
  Shape<T> shape() const {
    if (kind == ShapeKind::box) return {.kind = kind, .half = 0.5 * vector_of(size)};
    return {.kind = kind, .radius = radius[0], .half = {kind == ShapeKind::capsule ? 0.5 * length[0] : T(0.0)}};
  }
};

}  // namespace saltus
