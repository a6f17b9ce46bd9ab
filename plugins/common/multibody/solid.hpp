// A solid shape by the keys that scenes give it, with its centroid and its inertia.
#pragma once

#include <saltus/plugin/parameters.hpp>

#include "mesh/convex_mesh.hpp"
#include "multibody/spatial.hpp"

namespace saltus::multibody {

/// Of two numbers in a planar scene, or three.
template <class T>
Vec3<T> vector_of(const Vector<T>& numbers) {
  return {numbers[0], numbers[1], numbers.size() == 2 ? T(0.0) : numbers[2]};
}

template <class T>
Vec3<T> scaled(const Vec3<T>& by, const Vec3<T>& x) {
  return {by.x * x.x, by.y * x.y, by.z * x.z};
}

/// Whether no principal moment exceeds the sum of the others: then trace / 2 - I has no negative eigenvalue.
inline bool is_physical(const Symmetric<double>& inertia) {
  constexpr double rounding = 1.01, negligible = 1e-15;
  const Vec3<double>& moments = inertia.diagonal;
  const double half = 0.5 * rounding * (moments.x + moments.y + moments.z) + negligible;
  const Vec3<double> d = Vec3<double>{half, half, half} - moments, off = -inertia.off;
  const Mat3<double> m{{d.x, off.x, off.y}, {off.x, d.y, off.z}, {off.y, off.z, d.z}};
  return std::min({moments.x, moments.y, moments.z}) >= -1e-9 * half && d.x > 0 && d.x * d.y > off.x * off.x &&
         dot(m.x, cross(m.y, m.z)) > 0;
}

template <class T>
class Solid {
 public:
  /// `prefix` stands before each key.
  void declare(Parameters<T>& p, const std::string& prefix = {}) {
    p.option(name_, prefix + "shape", "sphere, box, capsule, cylinder, ellipsoid or mesh");
    p.add(radius_, prefix + "radius", {.unit = "m", .range = positive, .help = "of a sphere, a capsule or a cylinder"});
    p.add(length_, prefix + "length",
          {.unit = "m", .range = positive, .help = "along x; of a capsule, between its caps"});
    p.add(
        size_, prefix + "size",
        {.unit = "m", .range = positive, .layout = Layout::spatial, .help = "a box's or an ellipsoid's full lengths"});
    p.option(file_, prefix + "file", "of a mesh: STL, OBJ, DAE or glTF");
    p.add(scale_, prefix + "scale", {.initial = 1, .range = positive, .help = "of a mesh; one number or three"});
  }

  void build(Setup<T>& setup, const std::string& prefix = {}) {
    if (!name_)
      name_.fail("is missing; give \"sphere\", \"box\", \"capsule\", \"cylinder\", \"ellipsoid\" or \"mesh\"");
    const std::string& name = name_.as_choice({"sphere", "box", "capsule", "cylinder", "ellipsoid", "mesh"});
    kind_ = name == "box"         ? ShapeKind::box
            : name == "capsule"   ? ShapeKind::capsule
            : name == "cylinder"  ? ShapeKind::cylinder
            : name == "ellipsoid" ? ShapeKind::ellipsoid
            : name == "mesh"      ? ShapeKind::hull
                                  : ShapeKind::sphere;
    planar_ = setup.dimension() == 2;
    const std::string a_shape = (kind_ == ShapeKind::ellipsoid ? "an " : "a ") + name;
    const auto measure = [&](Tensor<T>& member, const char* key, bool applies, const std::vector<Extents>& shapes) {
      if (!applies) return setup.refuse(member, a_shape + " has no " + key + "; remove it");
      if (!member.given && &member != &scale_) setup.fail(prefix + key, "is missing; " + a_shape + " needs it");
      setup.expect(member, shapes);
    };
    const bool is_long = kind_ == ShapeKind::capsule || kind_ == ShapeKind::cylinder;
    measure(radius_, "radius", is_long || kind_ == ShapeKind::sphere, {{}});
    measure(length_, "length", is_long, {{}});
    measure(size_, "size", kind_ == ShapeKind::box || kind_ == ShapeKind::ellipsoid, {{setup.dimension()}});
    measure(scale_, "scale", is_mesh(), {{}, {3}});
    if (is_mesh() != static_cast<bool>(file_))
      file_.fail(is_mesh() ? "is missing; a mesh needs it" : a_shape + " has no file; remove it");
    if (is_mesh()) mesh_ = setup.template shared<ConvexMesh>(prefix + "file", [&] { return read_file(); });
  }

  bool is_mesh() const { return kind_ == ShapeKind::hull; }
  bool is_sphere() const { return kind_ == ShapeKind::sphere; }

  /// In its own frame.
  Shape<T> shape() const {
    if (is_mesh()) return mesh_->shape(planar_ ? Vec3<T>{scale().x, scale().y} : scale());
    if (!size_.empty()) return {.kind = kind_, .half = 0.5 * vector_of(size_)};
    if (planar_ && kind_ == ShapeKind::cylinder)
      return {.kind = ShapeKind::box, .half = {0.5 * length_[0], radius_[0]}};
    return {.kind = kind_, .radius = radius_[0], .half = {is_sphere() ? T(0.0) : 0.5 * length_[0]}};
  }

  Vec3<T> centroid() const { return is_mesh() ? mesh_->center_of_mass(scale()) : Vec3<T>{}; }

  /// About its centroid. It is diagonal unless it is a mesh's.
  Symmetric<T> inertia(const T& mass) const {
    if (is_mesh()) {
      const Mat3<T> unit = mesh_->inertia(scale());
      return {mass * Vec3<T>{unit.x.x, unit.y.y, unit.z.z}, mass * Vec3<T>{unit.x.y, unit.x.z, unit.y.z}};
    }
    if (!size_.empty()) {
      const Vec3<T> s = scaled(vector_of(size_), vector_of(size_));
      return {(mass / (kind_ == ShapeKind::box ? 12.0 : 20.0)) * Vec3<T>{s.y + s.z, s.x + s.z, s.x + s.y}};
    }
    const T r = radius_[0], length = is_sphere() ? T(0.0) : length_[0];
    // A capsule's mass is shared by volume.
    const T caps = kind_ == ShapeKind::cylinder ? T(0.0) : mass * (4.0 * r) / (4.0 * r + 3.0 * length);
    const T cylinder = mass - caps;
    const T across = cylinder * (length * length / 12.0 + 0.25 * r * r) +
                     caps * (0.4 * r * r + 0.25 * length * length + 0.375 * length * r);
    return {{(0.5 * cylinder + 0.4 * caps) * r * r, across, across}};
  }

 private:
  ConvexMesh read_file() const {
    const std::filesystem::path file = file_.as_file();
    try {
      return convex_mesh(read_mesh(file), file.string(), planar_);
    } catch (const InputError& error) {
      file_.fail(error.what());
    }
  }
  Vec3<T> scale() const { return {scale_.each(0), scale_.each(1), scale_.each(2)}; }

  Node name_, file_;
  Tensor<T> radius_, length_, size_, scale_;
  ShapeKind kind_ = ShapeKind::sphere;
  bool planar_ = false;
  std::shared_ptr<const ConvexMesh> mesh_;
};

}  // namespace saltus::multibody
