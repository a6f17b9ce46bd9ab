// A rigid sphere, box or capsule. Newton and Euler, in world axes:
//   m dv/dt = f + m g        I dw/dt = torque - w x I w,   where I = R diag(inertia) R^T
// q is the centre of mass and the orientation; v is their velocities. A planar body turns about z alone.
#include <saltus/sdk.hpp>

#include "body/primitive.hpp"
#include "body/rotation.hpp"

namespace saltus {
namespace {

template <class T>
class Rigid final : public Model<T> {
 public:
  using Frames = typename Model<T>::Frames;

  void declare(Parameters<T>& p) override {
    p.option(shape_name_, "shape", "sphere, box or capsule");
    p.add(solid_.radius, "radius", {.unit = "m", .range = positive, .help = "of a sphere or a capsule"});
    p.add(solid_.length, "length", {.unit = "m", .range = positive, .help = "between a capsule's caps, along x"});
    p.add(solid_.size, "size", {.unit = "m", .range = positive, .layout = Layout::spatial, .help = "a box's edges"});
    p.add(mass_, "mass", {.initial = 1, .unit = "kg", .range = positive});
    p.add(inertia_, "inertia", {.unit = "kg m^2", .range = positive, .help = "default: of the solid shape"});
    p.add(position_, "position", {.initial = 0, .unit = "m", .layout = Layout::spatial});
    p.add(velocity_, "velocity", {.initial = 0, .unit = "m/s", .layout = Layout::spatial});
    p.add(orientation_, "orientation", {.help = "[w, x, y, z], or an angle in a planar scene"});
    p.add(spin_, "angular_velocity", {.initial = 0, .unit = "rad/s", .help = "in the world frame"});
    p.add(force_, "force", {.unit = "N", .layout = Layout::spatial, .help = "in the world frame"});
    p.add(torque_, "torque", {.unit = "N m", .help = "in the world frame"});
    p.add(center_, "center_of_mass", {.initial = 0, .unit = "m", .help = "in the shape's frame"});
    p.option(point_table_, "points", "named points in the shape's frame");
    p.option(fixed_, "fixed", "true: an obstacle");
  }

  void build(ModelSetup<T>& setup) override {
    id_ = setup.id();
    axes_ = setup.dimension();
    gravity_ = &setup.gravity();
    build_shape(setup);
    build_state(setup);
    const Block block{0, fixed_ ? 0 : axes_ + turn_axes()};
    setup.shape(setup.frame(block, "."));
    build_points(setup, block);
  }

  void prepare(const Section& section) override {
    inverse_mass_ = 1.0 / mass_;
    falling_.reset(axes_ + turn_axes());
    for (std::size_t i = 0; i < axes_; ++i) falling_.set(i, (*gravity_)[i]);
    const Vec3<T> solid = solid_inertia();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      moments_[axis] = follow(inertia_, axis, solid[inertia_.size() == 1 ? 2 : axis]);
      inverse_moments_[axis] = 1.0 / moments_[axis];
    }
    const Vec3<double> m = value(moments_);
    anisotropy_ = std::max({std::abs(m.y - m.z) / m.x, std::abs(m.z - m.x) / m.y, std::abs(m.x - m.y) / m.z});
    check_rotation(orientation_, section, "orientation");
  }

  [[gnu::flatten]] void accelerate(const Motion<T>& motion, Vector<T>& a) override {
    if (motion.force.empty() && motion.drive.empty() && !torque_.acts() && (planar() || isotropic())) {
      const std::size_t pushed = force_.acts() ? axes_ : 0;  // Nothing turns it.
      for (std::size_t i = 0; i < pushed; ++i) a.set(i, add_scaled(falling_[i], inverse_mass_, force_[i]));
      for (std::size_t i = pushed; i < falling_.size(); ++i) a.set(i, falling_[i]);
      return;
    }
    accelerate_under_load(motion, a);
  }

  [[gnu::noinline]] void accelerate_under_load(const Motion<T>& motion, Vector<T>& a) const {
    for (std::size_t i = 0; i < axes_; ++i)
      a.set(i, add_scaled((*gravity_)[i], inverse_mass_, load(motion, force_, 0, i)));
    if (planar()) {
      a.set(2, inverse_moments_.z * load(motion, torque_, 2, 0));
      return;
    }
    const Vec3<T> torque{load(motion, torque_, 3, 0), load(motion, torque_, 3, 1), load(motion, torque_, 3, 2)};
    write(a, 3, isotropic() ? inverse_moments_.z * torque : turning(motion.q, motion.v, torque));
  }

  [[gnu::flatten]] void displace(Vector<T>& out, const Vector<T>& q, const T& h, const Vector<T>& v) override {
    for (std::size_t i = 0; i < 3; ++i) out.set(i, add_scaled<T>(q[i], h, v[i]));
    if (!planar()) turn(out, q, h, v);
  }

  [[gnu::noinline]] static void turn(Vector<T>& out, const Vector<T>& q, const T& h, const Vector<T>& v) {
    const Vec3<T> spin = read(v, 3);
    Quaternion<T> turned = attitude(q);
    if (const Vec3<double> rate = value(spin); dot(rate, rate) > 0.0) {
      turned = Quaternion<T>::from_rotation_vector(h * spin) * turned;
    } else if constexpr (is_differentiated<T>) {
      // Without spin only its slope turns the body: dq = h/2 (0, dw) q. Most balls are like this.
      const Quaternion<T> scaled_attitude{T(0.5 * value(h) * value(turned.w)),
                                          Vec3<T>::constant((0.5 * value(h)) * value(turned.v))};
      const Quaternion<T> change = Quaternion<T>{T(0.0), spin} * scaled_attitude;
      turned = {turned.w + change.w, turned.v + change.v};
    }
    out.set(3, turned.w);
    write(out, 4, turned.v);
  }

  void holding_force(const Vector<T>& /*q*/, Vector<T>& out) override {
    for (std::size_t i = 0; i < axes_; ++i) out.set(i, -mass_ * (*gravity_)[i]);
  }

  T energy(const Vector<T>& q, const Vector<T>& v, Coupling<T>& /*others*/) override {
    if (fixed_) return T(0.0);
    const Frame<T> body = body_frame(q, v);
    const Vec3<T> spin = body.rotation.transposed_times(body.spin);
    return mass_ * (0.5 * dot(body.velocity, body.velocity) - dot(*gravity_, body.position)) +
           0.5 * dot(spin, scaled(moments_, spin));
  }

  /// Euler's equations change the spin at a rate up to |w| times the anisotropy. That holds about a principal axis
  /// too, where it is the rate at which a perturbation turns or grows.
  double longest_step(Coupling<T>& state) override {
    if (planar() || isotropic()) return std::numeric_limits<double>::infinity();
    constexpr double most_turn = 0.25;
    return most_turn / (anisotropy_ * norm(value(read(state.velocity(id_), 3))));
  }

  bool bias_accelerations(const Vector<T>& /*q*/, const Vector<T>& /*v*/, Frames frames,
                          std::span<FrameAcceleration<T>> out) override {
    if (points_.empty()) return false;
    out[0] = {};
    for (std::size_t i = 1; i < out.size(); ++i)
      out[i] = {cross(frames[0].spin, frames[i].velocity - frames[0].velocity)};
    return true;
  }

  void frames(const Vector<T>& q, const Vector<T>& v, std::span<Frame<T>> out) override {
    out[0] = body_frame(q, v);
    for (std::size_t i = 0; i < points_.size(); ++i) {
      const Vec3<T> point = out[0].position + out[0].rotation * (points_[i] - center_);
      out[i + 1] = {point, out[0].rotation, out[0].velocity_at(point), out[0].spin};
    }
  }

  void shapes(std::span<Shape<T>> out) override {
    out[0] = solid_.shape();
    out[0].position = -center_;
  }

  void generalize(std::size_t frame, Frames frames, const Vec3<T>& force, const Vec3<T>& torque,
                  std::span<T> out) override {
    const Vec3<T> total = frame == 0 ? torque : torque + cross(frames[frame].position - frames[0].position, force);
    for (std::size_t i = 0; i < axes_; ++i) out[i] = force[i];
    for (std::size_t i = 0; i < turn_axes(); ++i) out[axes_ + i] = total[planar() ? 2 : i];
  }

  void inverse_mass(Block block, const Vector<T>& /*q*/, Frames frames, std::span<T> out) override {
    std::fill(out.begin(), out.end(), T(0.0));
    for (std::size_t i = 0; i < block.count; ++i) {
      out[i * block.count + i] = i < axes_ ? inverse_mass_ : inverse_moments_.z;
    }
    if (planar() || isotropic()) return;
    const Mat3<T> rows = frames[0].rotation.transposed();
    for (std::size_t i = 0; i < 3; ++i) {
      const Vec3<T> row = scaled(inverse_moments_, rows.column(i));
      for (std::size_t j = i; j < 3; ++j)
        out[(3 + i) * 6 + 3 + j] = out[(3 + j) * 6 + 3 + i] = dot(row, rows.column(j));
    }
  }

 private:
  bool planar() const { return axes_ == 2; }
  bool isotropic() const { return inertia_.size() == 1; }
  std::size_t turn_axes() const { return planar() ? 1 : 3; }

  static Vec3<T> read(const Vector<T>& from, std::size_t at) { return {from[at], from[at + 1], from[at + 2]}; }
  static void write(Vector<T>& to, std::size_t at, const Vec3<T>& x) {
    for (std::size_t i = 0; i < 3; ++i) to.set(at + i, x[i]);
  }
  static Vec3<T> scaled(const Vec3<T>& by, const Vec3<T>& x) { return {by.x * x.x, by.y * x.y, by.z * x.z}; }
  static Quaternion<T> attitude(const Vector<T>& q) { return {q[3], read(q, 4)}; }
  static Vec3<T> in_plane(const Vector<T>& from) { return {from[0], from[1], T(0.0)}; }

  /// All that pushes on one velocity: a signal, contacts, pulls and controllers.
  static T load(const Motion<T>& motion, const Signal<T>& signal, std::size_t first, std::size_t axis) {
    T sum = signal.acts() ? signal[axis] : T(0.0);
    if (!motion.force.empty()) sum += motion.force[first + axis];
    if (!motion.drive.empty()) sum += motion.drive[first + axis];
    return sum;
  }

  /// Euler's equations in the principal axes.
  Vec3<T> turning(const Vector<T>& q, const Vector<T>& v, const Vec3<T>& torque) const {
    const Mat3<T> rotation = attitude(q).matrix();
    const Vec3<T> spin = rotation.transposed_times(read(v, 3));
    return rotation * scaled(inverse_moments_, rotation.transposed_times(torque) - cross(spin, scaled(moments_, spin)));
  }

  Frame<T> body_frame(const Vector<T>& q, const Vector<T>& v) const {
    if (fixed_) return {vector_of(position_), rotation_matrix(orientation_)};
    const bool unturned = !is_differentiated<T> && value(q[2]) == 0.0;
    if (planar())
      return {in_plane(q), unturned ? Mat3<T>{} : Mat3<T>::about_z(q[2]), in_plane(v), {T(0.0), T(0.0), v[2]}};
    return {read(q, 0), attitude(q).matrix(), read(v, 0), read(v, 3)};
  }

  /// The principal moments of the solid shape, about its own centre.
  Vec3<T> solid_inertia() const {
    if (solid_.kind == ShapeKind::box) {
      const Vec3<T> square = scaled(vector_of(solid_.size), vector_of(solid_.size));
      return (mass_ / 12.0) * Vec3<T>{square.y + square.z, square.x + square.z, square.x + square.y};
    }
    const T r = solid_.radius[0];
    const T length = solid_.kind == ShapeKind::capsule ? solid_.length[0] : T(0.0);
    const T caps = mass_ * (4.0 * r) / (4.0 * r + 3.0 * length);  // Shared by volume with the cylinder.
    const T cylinder = mass_ - caps;
    const T across = cylinder * (length * length / 12.0 + 0.25 * r * r) +
                     caps * (0.4 * r * r + 0.25 * length * length + 0.375 * length * r);
    return {(0.5 * cylinder + 0.4 * caps) * r * r, across, across};
  }

  void build_shape(ModelSetup<T>& setup) {
    if (shape_name_.empty()) setup.fail("shape", "is missing; give \"sphere\", \"box\" or \"capsule\"");
    const auto measure = [&](Tensor<T>& member, const char* key, bool applies, const Extents& shape) {
      if (!applies) return setup.refuse(member, "a " + shape_name_ + " has no " + key + "; remove it");
      if (!member.given) setup.fail(key, "is missing; a " + shape_name_ + " needs it");
      setup.expect(member, {shape});
    };
    solid_.read(setup.node("shape"), axes_, measure);

    const Vec3<double> solid = value(solid_inertia());
    if (inertia_.given) {
      setup.expect(inertia_, {{}, {3}});
    } else {
      const bool one_number = planar() || solid_.kind == ShapeKind::sphere;
      setup.assign_following(inertia_, one_number ? Array(solid.z) : Array{solid.x, solid.y, solid.z});
    }
  }

  void build_state(ModelSetup<T>& setup) {
    const Extents turn = planar() ? Extents{} : Extents{3};
    setup.expect(position_, {{axes_}});
    setup.expect(velocity_, {{axes_}});
    expect_rotation(setup, orientation_);
    setup.expect(spin_, {turn});
    setup.expect(force_, {axes_});
    setup.expect(torque_, turn);
    if (!planar()) setup.set_layout(spin_, Layout::spatial);
    if (!planar()) setup.set_layout(torque_.pieces, Layout::spatial);
    if (!fixed_) {
      setup.coordinates(position_, velocity_);
      setup.coordinates(orientation_, spin_);
      return;
    }
    for (Tensor<T>* moving : {&velocity_, &spin_, &force_.pieces, &torque_.pieces}) {
      if (value(dot(*moving, *moving)) != 0.0) setup.refuse(*moving, "a fixed body cannot move; remove it, or `fixed`");
    }
  }

  void build_points(ModelSetup<T>& setup, Block block) {
    if (point_table_ && point_table_.kind != Node::Kind::table) {
      point_table_.fail("must be a table, as in { tip = [0.35, 0, 0] }");
    }
    points_.resize(point_table_.keys.size());
    for (std::size_t i = 0; i < points_.size(); ++i) {
      setup.add(points_[i], "points." + point_table_.keys[i], {.unit = "m"});
      setup.frame(block, point_table_.keys[i]);
    }
  }

  std::string shape_name_;
  Primitive<T> solid_;
  Tensor<T> inertia_, position_, velocity_, orientation_, spin_;
  Signal<T> force_, torque_;
  T mass_{};
  Vec3<T> center_;
  Node point_table_;
  std::vector<Vec3<T>> points_;
  bool fixed_ = false;

  std::size_t id_ = 0, axes_ = 3;
  const Vec3<T>* gravity_ = nullptr;
  T inverse_mass_{};
  Vector<T> falling_;  ///< The acceleration under gravity alone.
  Vec3<T> moments_, inverse_moments_;
  double anisotropy_ = 0;
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Rigid, "rigid", "a rigid sphere, box or capsule: each [body.NAME]");
