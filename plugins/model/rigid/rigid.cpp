// A rigid body. Newton and Euler, in world axes:
//   m dv/dt = f + m g        I dw/dt = torque - w x I w
// q is the centre of mass and the orientation; v is their velocities. A planar body turns about z alone.
// A fixed one with a velocity is a moving support, which keeps that velocity.
#include <saltus/sdk.hpp>

#include "body/rotation.hpp"
#include "multibody/single_body.hpp"

namespace saltus::multibody {
namespace {

template <class T>
class Rigid final : public Model<T> {
 public:
  using Frames = typename Model<T>::Frames;

  void declare(Parameters<T>& p) override {
    solid_.declare(p);
    p.add(mass_, "mass", {.initial = 1, .unit = "kg", .range = positive});
    p.add(inertia_, "inertia", {.unit = "kg m^2", .range = positive, .help = "default: of the solid shape"});
    p.add(position_, "position", {.initial = 0, .unit = "m", .layout = Layout::spatial});
    p.add(velocity_, "velocity", {.initial = 0, .unit = "m/s", .layout = Layout::spatial});
    p.add(orientation_, "orientation", {.help = "[w, x, y, z], or an angle in a planar scene"});
    p.add(spin_, "angular_velocity", {.initial = 0, .unit = "rad/s", .help = "in the world frame"});
    p.add(force_, "force", {.unit = "N", .layout = Layout::spatial, .help = "in the world frame"});
    p.add(torque_, "torque", {.unit = "N m", .help = "in the world frame"});
    p.add(
        center_key_, "center_of_mass",
        {.initial = 0, .unit = "m", .layout = Layout::spatial, .help = "in the shape's frame; default: its centroid"});
    p.option(point_table_, "points", "named points in the shape's frame");
    p.option(fixed_, "fixed", "true: an obstacle; with a velocity, one that moves at that rate");
  }

  void build(ModelSetup<T>& setup) override {
    id_ = setup.id();
    axes_ = setup.dimension();
    gravity_ = &setup.gravity();
    solid_.build(setup);
    build_mass(setup);
    build_state(setup);
    setup.shape(add_frame(setup, "."));
    build_points(setup);
  }

  void prepare(const Section& section) override {
    inverse_mass_ = 1.0 / mass_;
    falling_.reset(axes_ + turn_axes());
    for (std::size_t i = 0; i < axes_; ++i) falling_.set(i, (*gravity_)[i]);
    prepare_inertia();
    for (std::size_t axis = 0; axis < axes_; ++axis) center_[axis] = follow(center_key_, axis, solid_.centroid()[axis]);
    if (fixed_ && !is_driven_) check_still(section);
    check_rotation(orientation_, section, "orientation");
  }

  [[gnu::flatten]] void accelerate(const Motion<T>& motion, Vector<T>& a) override {
    if (fixed_) return a.reset(falling_.size());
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
      a.set(2, euler_.inverse_moment() * load(motion, torque_, 2, 0));
      return;
    }
    const Vec3<T> torque{load(motion, torque_, 3, 0), load(motion, torque_, 3, 1), load(motion, torque_, 3, 2)};
    write(a, 3,
          isotropic() ? euler_.inverse_moment() * torque
                      : euler_.angular_acceleration(attitude(motion.q).matrix(), read(motion.v, 3), torque));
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
      // Without spin only the derivative is not zero: dq = h/2 (0, dw) q. Most balls are like this.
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
    return mass_ * (0.5 * dot(body.velocity, body.velocity) - dot(*gravity_, body.position)) +
           euler_.kinetic_energy(body.rotation, body.spin);
  }

  double longest_step(Coupling<T>& state) override {
    if (fixed_ || planar() || isotropic()) return std::numeric_limits<double>::infinity();
    constexpr double most_turn = 0.25;  // rad
    return most_turn / euler_.gyroscopic_rate(value(read(state.velocity(id_), 3)));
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
    for (std::size_t i = 0; i < points_.size(); ++i) out[i + 1] = carried(out[0], points_[i] - center_);
  }

  void shapes(std::span<Shape<T>> out) override {
    out[0] = solid_.shape();
    out[0].position -= center_;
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
      out[i * block.count + i] = i < axes_ ? inverse_mass_ : euler_.inverse_moment();
    }
    if (planar() || isotropic()) return;
    euler_.inverse_inertia(frames[0].rotation, [&](std::size_t i, std::size_t j, const T& entry) {
      out[(3 + i) * 6 + 3 + j] = out[(3 + j) * 6 + 3 + i] = entry;
    });
  }

 private:
  bool planar() const { return axes_ == 2; }
  bool isotropic() const { return inertia_.size() == 1; }
  std::size_t turn_axes() const { return planar() ? 1 : 3; }

  static Vec3<T> read(const Vector<T>& from, std::size_t at) { return {from[at], from[at + 1], from[at + 2]}; }
  static void write(Vector<T>& to, std::size_t at, const Vec3<T>& x) {
    for (std::size_t i = 0; i < 3; ++i) to.set(at + i, x[i]);
  }
  static Quaternion<T> attitude(const Vector<T>& q) { return {q[3], read(q, 4)}; }
  static Vec3<T> in_plane(const Vector<T>& from) { return {from[0], from[1], T(0.0)}; }

  /// All that pushes on one velocity: a signal, contacts, pulls and controllers.
  static T load(const Motion<T>& motion, const Signal<T>& signal, std::size_t first, std::size_t axis) {
    T sum = signal.acts() ? signal[axis] : T(0.0);
    if (!motion.force.empty()) sum += motion.force[first + axis];
    if (!motion.drive.empty()) sum += motion.drive[first + axis];
    return sum;
  }

  Frame<T> body_frame(const Vector<T>& q, const Vector<T>& v) const {
    if (fixed_ && !is_driven_) return {vector_of(position_), rotation_matrix(orientation_)};
    const bool unturned = !is_differentiated<T> && value(q[2]) == 0.0;
    if (planar())
      return {in_plane(q), unturned ? Mat3<T>{} : Mat3<T>::about_z(q[2]), in_plane(v), {T(0.0), T(0.0), v[2]}};
    return {read(q, 0), attitude(q).matrix(), read(v, 0), read(v, 3)};
  }

  /// The solid shape's, in the axes that `inertia` refers to.
  Symmetric<T> solid_inertia() const {
    return principal_axes_ ? solid_.inertia(mass_).turned(Mat3<T>::constant(principal_axes_->transposed()))
                           : solid_.inertia(mass_);
  }

  void prepare_inertia() {
    Symmetric<T> inertia = solid_inertia();
    const Vec3<T> solid = inertia.diagonal;
    for (std::size_t axis = 0; axis < 3; ++axis)
      inertia.diagonal[axis] = follow(inertia_, axis, solid[isotropic() ? 2 : axis]);
    if (inertia_.given) inertia.off = {};
    euler_.prepare(inertia, principal_axes_ ? &*principal_axes_ : nullptr);
  }

  void build_mass(ModelSetup<T>& setup) {
    if (solid_.is_mesh() && !planar()) {
      const Symmetric<T> inertia = solid_.inertia(mass_);
      principal_axes_ = principal_axes({value(inertia.diagonal), value(inertia.off)});
    }
    const Vec3<double> solid = value(solid_inertia().diagonal), centroid = value(solid_.centroid());
    if (!inertia_.given) {
      const bool one_number = planar() || solid_.is_sphere();
      setup.assign_following(inertia_, one_number ? Array(solid.z) : Array{solid.x, solid.y, solid.z});
    }
    setup.expect(inertia_, {{}, {3}});
    if (inertia_.given && !planar() && !isotropic() && !is_physical({value(vector_of(inertia_))}))
      setup.warn(
          "its inertia is used as written, though no real body has it: a moment exceeds the sum of the other two");
    if (solid_.is_mesh() && !center_key_.given)
      setup.assign_following(center_key_,
                             planar() ? Array{centroid.x, centroid.y} : Array{centroid.x, centroid.y, centroid.z});
    setup.expect(center_key_, {{axes_}});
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
    is_driven_ = fixed_ && (velocity_.given || spin_.given);
    if (!fixed_ || is_driven_) {
      setup.coordinates(position_, velocity_);
      setup.coordinates(orientation_, spin_);
    }
    for (Tensor<T>* load : {&force_.pieces, &torque_.pieces}) {
      if (fixed_ && value(dot(*load, *load)) != 0.0)
        setup.refuse(*load, "nothing pushes a fixed body; remove it, or `fixed`");
    }
  }

  /// Whether it moves is settled when the scene is read, so a velocity that comes later would have no effect.
  void check_still(const Section& section) const {
    for (const auto& [key, rate] : {std::pair{"velocity", &velocity_}, std::pair{"angular_velocity", &spin_}}) {
      if (rate->varied || value(dot(*rate, *rate)) != 0.0)
        section.fail(key, "a fixed body moves only if the scene gives it a velocity; write one there, even of zeros");
    }
  }

  std::size_t add_frame(ModelSetup<T>& setup, std::string_view name) const {
    const std::size_t frame = setup.frame({0, fixed_ ? 0 : axes_ + turn_axes()}, name);
    if (is_driven_) setup.drive_frame(frame);
    return frame;
  }

  void build_points(ModelSetup<T>& setup) {
    if (point_table_ && point_table_.kind != Node::Kind::table) {
      point_table_.fail("must be a table, as in { tip = [0.35, 0, 0] }");
    }
    points_.resize(point_table_.keys.size());
    for (std::size_t i = 0; i < points_.size(); ++i) {
      setup.add(points_[i], "points." + point_table_.keys[i], {.unit = "m"});
      add_frame(setup, point_table_.keys[i]);
    }
  }

  Solid<T> solid_;
  Tensor<T> inertia_, center_key_, position_, velocity_, orientation_, spin_;
  Signal<T> force_, torque_;
  T mass_{};
  Node point_table_;
  std::vector<Vec3<T>> points_;
  bool fixed_ = false;

  std::size_t id_ = 0, axes_ = 3;
  const Vec3<T>* gravity_ = nullptr;
  T inverse_mass_{};
  Vector<T> falling_;  ///< The acceleration under gravity alone.
  Vec3<T> center_;
  bool is_driven_ = false;
  std::optional<Mat3<double>> principal_axes_;  ///< Of a mesh.
  EulerEquations<T> euler_;
};

}  // namespace
}  // namespace saltus::multibody

SALTUS_PLUGIN(saltus::multibody::Rigid, "rigid", "a rigid body: each [body.NAME]");
