// A robot read from a URDF, with its root link fixed:
//   (M(q) + armature) a + c(q, v) = clamp(torque + drive) - damping v + contact forces and pulls
// Joint limits and dry friction are contact rows, so the scene's contact model resolves them.
#include <fmt/format.h>

#include <saltus/sdk.hpp>
#include <set>

#include "equations.hpp"
#include "links.hpp"

namespace saltus::arm {
namespace {

/// How far a start may lie beyond a limit before it counts as a typing mistake.
constexpr double hinge_overshoot = 0.05, slide_overshoot = 0.005;  // rad, m

/// At a limit of zero both ends meet, and the force must lose its slope even where it is zero itself.
template <class T>
T limited(const T& force, const T& limit) {
  return value(limit) == 0.0 && value(force) == 0.0 ? T(0.0) : clamped(force, -limit, limit);
}

template <class T>
class Arm final : public Model<T> {
 public:
  using Frames = typename Model<T>::Frames;

  void declare(Parameters<T>& p) override {
    p.option(urdf_, "urdf", "the robot's file");
    p.add(base_position_, "base_position", {.initial = 0, .unit = "m", .help = "of the root link"});
    p.add(base_orientation_, "base_orientation", {.help = "[w, x, y, z], or an angle in a planar scene"});
    p.option(order_, "joints", "the moving joints' names; default: the file's order");
    p.option(locked_, "locked", "joints held still, as { finger = 0.02 }");
    p.option(added_shapes_, "shapes", "as [{ link = \"hand\", shape = \"sphere\", radius = 0.03 }]");
    p.add(position_, "position", {.unit = "rad or m", .help = "default: the allowed value nearest zero"});
    p.add(velocity_, "velocity", {.initial = 0, .unit = "rad/s or m/s"});
    p.add(torque_, "torque", {.unit = "N m or N"});
    p.add(damping_, "damping", {.unit = "N m s or N s/m", .range = non_negative, .help = "default: the URDF's"});
    p.add(friction_, "joint_friction", {.unit = "N m or N", .range = non_negative, .help = "default: the URDF's"});
    p.add(armature_, "armature",
          {.initial = 0, .unit = "kg m^2 or kg", .range = non_negative, .help = "rotor inertia"});
    p.add(torque_limit_, "torque_limit", {.unit = "N m or N", .range = non_negative, .help = "default: none"});
    p.option(limits_, "limits", "true: joint limits are contacts");
    p.option(mechanism_.simplified, "simplified", "true: a diagonal mass matrix and no Coriolis terms");
    p.option(self_collision_, "self_collision", "true: links that share no joint collide");
  }

  void build(ModelSetup<T>& setup) override {
    if (!urdf_) setup.fail("urdf", "is missing; give the robot's file");
    robot_ = setup.template shared<Robot>("urdf", [&] { return read_urdf(urdf_.as_file()); });
    tree_ = grow_tree(*robot_, order_, locked_);
    size_ = tree_.coordinates.size();
    for (const std::string& warning : robot_->warnings) setup.warn(warning);
    for (const std::string& warning : tree_.warnings) setup.warn(warning);
    id_ = setup.id();
    gravity_ = &setup.gravity();

    expect_rotation(setup, base_orientation_);
    links_.build(setup, *robot_, tree_, locked_, added_shapes_);
    build_joints(setup);
    build_frames(setup);
    build_rows(setup);
    if (self_collision_) build_self_collision(setup);
    setup.result("center_of_mass", {setup.dimension()}, {.unit = "m", .layout = Layout::spatial});
  }

  void prepare(const Section& section) override {
    check_rotation(base_orientation_, section, "base_orientation");
    base_ = {rotation_matrix(base_orientation_), base_position_};
    links_.prepare(section, mechanism_.segments);
    mechanism_.tree = &tree_;
    mechanism_.gravity = base_.rotation.transposed_times(*gravity_);
    mechanism_.armature.resize(size_);
    is_damped_ = damping_.varied;
    for (std::size_t k = 0; k < size_; ++k) {
      mechanism_.armature[k] = armature_.each(k);
      is_damped_ = is_damped_ || value(damping_.each(k)) != 0.0;
    }
    equations_.prepare(mechanism_);
    force_.resize(size_);
  }

  void start(const Section& section, Vector<T>& q, Vector<T>& /*v*/) override {
    if constexpr (!is_differentiated<T>) {
      if (limits_) check_limits(section, q);
      check_mass(section, q);
    }
  }

  void accelerate(const Motion<T>& motion, Vector<T>& a) override {
    for (std::size_t k = 0; k < size_; ++k) {
      T force = asked(motion, k);
      if (!torque_limit_.empty()) force = limited(force, torque_limit_.each(k));
      if (is_damped_) force -= damping_.each(k) * motion.v[k];
      if (!motion.force.empty()) force += motion.force[k];
      force_.set(k, force);
    }
    equations_.accelerate(motion.q, motion.v, force_, motion.added_inertia, a);
  }

  void holding_force(const Vector<T>& q, Vector<T>& out) override { equations_.holding_force(q, out); }

  T energy(const Vector<T>& q, const Vector<T>& v, Coupling<T>& /*others*/) override {
    const Inertia<T> moving = equations_.at(q).total_inertia(1);
    const T potential = -dot(mechanism_.gravity, moving.moment) - moving.mass * dot(*gravity_, base_.position);
    return potential + equations_.kinetic_energy(q, v);
  }

  bool damping(const Motion<T>& motion, Vector<T>& out) override {
    if (!is_damped_ && motion.drive_damping.empty()) return false;
    out.resize(size_);
    for (std::size_t k = 0; k < size_; ++k) {
      const bool is_driven =
          !motion.drive_damping.empty() &&
          (torque_limit_.empty() || std::abs(value(asked(motion, k))) < value(torque_limit_.each(k)));
      out.set(k, is_driven ? damping_.each(k) + motion.drive_damping[k] : damping_.each(k));
    }
    return true;
  }

  void observe(std::size_t /*result*/, const Vector<T>& q, const Vector<T>& /*v*/, Vector<T>& out) override {
    const Inertia<T> total = equations_.at(q).total_inertia(0);
    const Vec3<T> center = value(total.mass) > 0.0 ? base_ * (total.moment / total.mass) : base_.position;
    for (std::size_t axis = 0; axis < out.size(); ++axis) out.set(axis, center[axis]);
  }

  /// A link's frame has its body's axes.
  void frames(const Vector<T>& q, const Vector<T>& v, std::span<Frame<T>> out) override {
    out[0] = {base_.position, base_.rotation};
    const std::size_t links = robot_->links.size();
    for (std::size_t link = 1; link < links; ++link) {
      const std::size_t index = tree_.body_of_link[link];
      const Body& body = tree_.bodies[index];
      if (body.link != link) {
        out[link] = carried(out[body.link], links_.origin(link));
        continue;
      }
      const Frame<T>& parent = out[tree_.bodies[body.parent].link];
      const Segment<T>& segment = mechanism_.segments[index];
      const Pose<T> pose = hang<T>({parent.rotation, parent.position}, body, segment, q[body.coordinate]);
      out[link] = {pose.position, pose.rotation, parent.velocity_at(pose.position), parent.spin};
      (body.slides ? out[link].velocity : out[link].spin) +=
          geared<T>(body, v[body.coordinate]) * (parent.rotation * segment.axis);
    }
    for (std::size_t i = 0; i < tips_.size(); ++i)
      out[links + i] = carried(out[body_of(tips_[i]).link], links_.center(tips_[i]));
  }

  void shapes(std::span<Shape<T>> out) override { links_.shapes(out); }

  void generalize(std::size_t frame, Frames frames, const Vec3<T>& force, const Vec3<T>& torque,
                  std::span<T> out) override {
    std::fill(out.begin(), out.end(), T(0.0));
    for (std::size_t index = tree_.body_of_link[frame]; index != 0; index = tree_.bodies[index].parent) {
      const Body& body = tree_.bodies[index];
      const Frame<T>& joint = frames[body.link];
      const Vec3<T> load = body.slides ? force : torque + cross(frames[frame].position - joint.position, force);
      out[body.coordinate] += geared(body, dot(joint.rotation * mechanism_.segments[index].axis, load));
    }
  }

  void inverse_mass(Block /*block*/, const Vector<T>& q, Frames /*frames*/, std::span<T> out) override {
    equations_.inverse_mass(q, out);
  }

  bool solve_mass(Block /*block*/, const Vector<T>& q, const Vector<T>& added_inertia, std::span<T> x) override {
    equations_.solve(q, added_inertia, x);
    return true;
  }

  bool bias_accelerations(const Vector<T>& /*q*/, const Vector<T>& /*v*/, Frames frames,
                          std::span<FrameAcceleration<T>> out) override {
    out[0] = {};
    const std::size_t links = robot_->links.size();
    for (std::size_t index = 1; index < out.size(); ++index) {
      const Body& body = body_of(index < links ? index : tips_[index - links]);
      const std::size_t from = body.link == index ? tree_.bodies[body.parent].link : body.link;
      const Frame<T>&own = frames[index], &parent = frames[from];
      const Vec3<T> arm = own.position - parent.position;
      Vec3<T> relative = own.velocity - parent.velocity;
      if (body.link == index && body.slides) relative += relative - cross(parent.spin, arm);  // Coriolis
      out[index] = {out[from].linear + cross(out[from].angular, arm) + cross(parent.spin, relative), out[from].angular};
      if (body.link == index && !body.slides) out[index].angular += cross(parent.spin, own.spin);
    }
    return true;
  }

  T row(std::size_t index, const Vector<T>& q, std::span<T> jacobian) override {
    const Row& own = rows_[index];
    jacobian[own.coordinate] = T(own.direction);
    if (own.kind == RowKind::bounded) return friction_.each(own.coordinate);
    return own.direction * (q[own.coordinate] - own.limit);
  }

  bool row_acts(std::size_t index) const override {
    const Row& own = rows_[index];
    return own.kind == RowKind::one_sided || friction_.varied || value(friction_.each(own.coordinate)) > 0.0;
  }

 private:
  struct Row {
    RowKind kind;
    std::size_t coordinate;
    double direction = 1, limit = 0;
  };

  T asked(const Motion<T>& motion, std::size_t k) const {
    const T torque = torque_.acts() ? torque_[k] : T(0.0);
    return motion.drive.empty() ? torque : torque + motion.drive[k];
  }

  bool slides(std::size_t coordinate) const {
    return std::ranges::find(robot_->joints, tree_.coordinates[coordinate].name, &Joint::name)->kind ==
           JointKind::sliding;
  }

  /// The scale of a joint's motion: a radian, or a slide's travel, but no more than a metre.
  double size_of(std::size_t coordinate) const {
    const Coordinate& joint = tree_.coordinates[coordinate];
    return slides(coordinate) ? std::min(joint.upper - joint.lower, 1.0) : 1.0;
  }

  const Body& body_of(std::size_t link) const { return tree_.bodies[tree_.body_of_link[link]]; }

  static Frame<T> carried(const Frame<T>& body, const Vec3<T>& offset) {
    const Vec3<T> point = body.position + body.rotation * offset;
    return {point, body.rotation, body.velocity_at(point), body.spin};
  }

  void build_joints(ModelSetup<T>& setup) {
    std::vector<std::string> names;
    for (const Coordinate& joint : tree_.coordinates) names.push_back(joint.name);
    for (const auto& [key, numbers] : {std::pair{"position", &position_}, std::pair{"velocity", &velocity_}}) {
      if (!numbers->given || numbers->shape == Extents{size_}) continue;
      setup.fail(
          key, fmt::format("needs a list of {} numbers, one for each moving joint: {}", size_, fmt::join(names, ", ")));
    }
    const auto default_to = [&](Tensor<T>& member, auto of_joint) {
      Array numbers = Array::filled({size_}, 0.0);
      std::transform(tree_.coordinates.begin(), tree_.coordinates.end(), numbers.data.begin(), of_joint);
      if (!member.given) setup.assign(member, numbers);
    };
    default_to(position_,
               [&](const Coordinate& joint) { return limits_ ? std::clamp(0.0, joint.lower, joint.upper) : 0.0; });
    default_to(damping_, [](const Coordinate& joint) { return joint.damping; });
    default_to(friction_, [](const Coordinate& joint) { return joint.friction; });
    setup.expect(position_, {{size_}});
    setup.expect(velocity_, {{size_}});
    setup.expect(torque_, {size_});
    for (Tensor<T>* each : {&damping_, &friction_, &armature_}) setup.expect(*each, {{size_}, {}});
    if (torque_limit_.given) setup.expect(torque_limit_, {{size_}, {}});
    setup.coordinates(position_, velocity_);
  }

  /// One frame for each link, in their order, and then the tips.
  void build_frames(ModelSetup<T>& setup) {
    const std::vector<Link>& links = robot_->links;
    const auto block_of = [&](std::size_t link) { return Block{0, tree_.body_of_link[link] == 0 ? 0 : size_}; };
    std::vector<bool> shows(links.size(), false);
    for (std::size_t link = 0; link < links.size(); ++link) {
      setup.frame(block_of(link), links[link].name);
      if (link == 0) continue;
      const std::size_t parent = robot_->joints[links[link].joint].parent;
      setup.line({id_, parent}, {id_, link});
      shows[parent] = true;
    }
    for (const std::size_t link : links_.shape_links()) {
      setup.shape(link);
      shows[link] = true;
    }
    for (std::size_t link = 1; link < links.size(); ++link) {
      if (shows[link] || norm(links[link].center) == 0.0) continue;
      tips_.push_back(link);
      setup.line({id_, link}, {id_, setup.frame(block_of(link))});
    }
  }

  void build_rows(ModelSetup<T>& setup) {
    for (std::size_t k = 0; k < size_; ++k) {
      const Coordinate& joint = tree_.coordinates[k];
      if (limits_ && joint.lower > -unbounded) rows_.push_back({RowKind::one_sided, k, 1.0, joint.lower});
      if (limits_ && joint.upper < unbounded) rows_.push_back({RowKind::one_sided, k, -1.0, joint.upper});
      rows_.push_back({RowKind::bounded, k});
    }
    for (const Row& own : rows_)
      setup.row(own.kind, {0, size_}, tree_.coordinates[own.coordinate].name, size_of(own.coordinate));
  }

  void build_self_collision(ModelSetup<T>& setup) const {
    const std::set<std::size_t> solid(links_.shape_links().begin(), links_.shape_links().end());
    for (const std::size_t link : solid) {
      for (const std::size_t earlier : solid) {
        if (earlier >= link) break;
        const bool share_joint = robot_->joints[robot_->links[link].joint].parent == earlier;
        if (!share_joint && tree_.body_of_link[link] != tree_.body_of_link[earlier]) setup.collide(earlier, link);
      }
    }
  }

  void check_limits(const Section& section, const Vector<double>& q) const {
    for (std::size_t k = 0; k < size_; ++k) {
      const Coordinate& joint = tree_.coordinates[k];
      const double overshoot = slides(k) ? slide_overshoot : hinge_overshoot;
      if (q[k] >= joint.lower - overshoot && q[k] <= joint.upper + overshoot) continue;
      section.fail("position", fmt::format("the joint '{}' starts at {}, outside its limits [{}, {}]; move it, or set "
                                           "`limits = false`",
                                           joint.name, q[k], joint.lower, joint.upper));
    }
  }

  /// The mass matrix is positive definite if all its pivots are above rounding.
  void check_mass(const Section& section, const Vector<T>& q) {
    Dynamics<T>& dynamics = equations_.at(q);
    const Inertia<T> total = dynamics.total_inertia(1);
    const double rounding = 1e-15 * value(norm(total.rotational.diagonal));
    const std::vector<T>& inverse_pivots = dynamics.factor().inverse_pivots;
    std::size_t culprit = none;
    for (std::size_t k = 0; k < size_; ++k) {
      const double pivot = 1.0 / value(inverse_pivots[k]);
      if (pivot <= rounding || (std::isnan(pivot) && culprit == none)) culprit = k;  // NaN only follows from another.
    }
    if (culprit == none) return;
    section.fail("urdf", fmt::format("the joint '{}' moves no inertia of its own; give the links beyond it a positive "
                                     "mass and inertia, or set `armature`, or lock the joint",
                                     tree_.coordinates[culprit].name));
  }

  Node urdf_, order_, locked_, added_shapes_;
  Vec3<T> base_position_;
  Tensor<T> base_orientation_, position_, velocity_, damping_, friction_, armature_, torque_limit_;
  Signal<T> torque_;
  bool limits_ = true, self_collision_ = false;

  std::shared_ptr<const Robot> robot_;
  Tree tree_;
  std::size_t id_ = 0, size_ = 0;
  std::vector<Row> rows_;
  std::vector<std::size_t> tips_;  // Last links without a shape; pictures show a line to their centre of mass.
  const Vec3<T>* gravity_ = nullptr;

  Links<T> links_;
  Pose<T> base_;
  Mechanism<T> mechanism_;
  Equations<T> equations_;
  bool is_damped_ = false;
  Vector<T> force_;
};

}  // namespace
}  // namespace saltus::arm

SALTUS_PLUGIN(saltus::arm::Arm, "arm", "a robot read from a URDF, with its root link fixed");
