// Particles tied by damped springs to each other, and to bodies, points and links (those springs are "tethers").
// q and v hold one row for each particle. A pinned particle keeps its row, with no velocity and no inverse mass.
#include <saltus/sdk.hpp>

#include "acceleration_kernel.hpp"
#include "body/rows.hpp"
#include "body/scene_share.hpp"
#include "fastest_mode.hpp"
#include "grid.hpp"

namespace saltus::spring {
namespace {

/// From this many particles and springs together, the kernel is faster than the scalar law.
constexpr std::size_t fewest_for_kernel = 10;
/// A picture of more springs than this is a solid blot, so only some are drawn.
constexpr std::size_t most_lines = 20'000;

template <class T>
class Springs final : public Model<T> {
 public:
  using Frames = typename Model<T>::Frames;

  void declare(Parameters<T>& p) override {
    p.add(position_, "position",
          {.initial = 0, .unit = "m", .layout = Layout::spatial, .help = "one row for each particle"});
    p.add(velocity_, "velocity",
          {.initial = 0, .unit = "m/s", .layout = Layout::spatial, .help = "one row for each particle"});
    p.add(mass_, "mass", {.initial = 1, .unit = "kg", .range = positive, .help = "of every particle, or of each"});
    p.option(spring_list_, "springs", "pairs of ends: particles' indices, or names of bodies, points or links");
    p.option(grid_, "grid", "makes particles and springs: { count, size, origin, axes, diagonals, bending }");
    p.add(stiffness_, "stiffness", {.unit = "N/m", .range = non_negative, .help = "of every spring, or of each"});
    p.add(damping_, "damping", {.initial = 0, .unit = "N s/m", .range = non_negative, .help = "along the spring"});
    p.add(rest_length_, "rest_length", {.unit = "m", .range = non_negative, .help = "default: the length as read"});
    p.add(actuation_, "actuation",
          {.range = {.lower = -1.0}, .help = "the rest length is rest_length * (1 + actuation)"});
    p.add(force_, "force", {.unit = "N", .layout = Layout::spatial, .help = "one row for each particle"});
    p.option(pin_list_, "pinned", "indices of particles that do not move");
    p.add(radius_, "radius", {.unit = "m", .range = positive, .help = "if given, particles collide as spheres"});
  }

  double share_of_limit() const override {
    constexpr double bytes_a_spring = 16;
    const double particles = grid_ ? count_in(grid_["count"]) : static_cast<double>(position_.size()) / 3;
    return std::max(share_of_scene(particles, most_particles),
                    share_of_scene(bytes_in(spring_list_) / bytes_a_spring, most_springs));
  }

  void build(ModelSetup<T>& setup) override {
    id_ = setup.id();
    axes_ = setup.dimension();
    step_ = setup.step();
    gravity_ = &setup.gravity();
    build_network(setup);
    build_particles(setup);
    build_springs(setup);
    if (std::is_same_v<T, Jet> || particles_ + spring_count() < fewest_for_kernel || particles_ == 0) return;
    kernel_.emplace(setup.template shared<std::vector<Patch>>("patches", [&] { return cut_into_patches(*network_); }),
                    axes_);
  }

  void prepare(const Section& /*section*/) override {
    inverse_mass_.resize(particles_);
    const T common = particles_ > 0 ? 1.0 / mass_[0] : T(0.0);
    for (std::size_t i = 0; i < particles_; ++i) {
      inverse_mass_.set(i, pinned(i) ? T(0.0) : mass_.size() == 1 ? common : 1.0 / mass_[i]);
    }
    gravity_row_.resize(axes_);
    write(gravity_row_, 0, *gravity_);
    if constexpr (!std::is_same_v<T, Jet>) {
      if (kernel_)
        kernel_->prepare(stiffness_.values(), damping_.values(), rest_length_.values(), inverse_mass_.values());
    }
  }

  void start(const Section& /*section*/, Vector<T>& /*q*/, Vector<T>& v) override {
    for (std::size_t i = 0; i < particles_; ++i) {
      if (pinned(i)) write(v, i, {});
    }
  }

  void exert(Coupling<T>& coupling) override {
    tether_load_.reset(particles_ * axes_);
    for (const std::uint32_t s : network_->tethers) {
      const auto [a, b] = network_->springs[s];
      const Vec3<T> force =
          law(s).force(place(coupling, b) - place(coupling, a), pace(coupling, b) - pace(coupling, a));
      pull(coupling, a, force);
      pull(coupling, b, -force);
    }
  }

  void accelerate(const Motion<T>& motion, Vector<T>& a) override {
    const Vector<T>& load = total_load(motion);
    if (kernel_) return accelerate_by_kernel(motion, load, a);
    if (load.empty()) {
      a.reset(particles_ * axes_);
    } else {
      a = load;
    }
    for (std::size_t s = 0; s < spring_count(); ++s) {
      if (network_->is_tether(s)) continue;
      const auto [i, j] = network_->springs[s];
      const Vec3<T> force =
          law(s).force(particle(motion.q, j) - particle(motion.q, i), particle(motion.v, j) - particle(motion.v, i));
      write(a, i, particle(a, i) + force);
      write(a, j, particle(a, j) - force);
    }
    for (std::size_t i = 0; i < particles_; ++i) {
      write(a, i, pinned(i) ? Vec3<T>{} : inverse_mass_[i] * particle(a, i) + *gravity_);
    }
  }

  void holding_force(const Vector<T>& /*q*/, Vector<T>& out) override {
    for (std::size_t i = 0; i < particles_; ++i) write(out, i, -mass_.each(i) * *gravity_);
  }

  T energy(const Vector<T>& q, const Vector<T>& v, Coupling<T>& others) override {
    T sum(0.0);
    for (std::size_t i = 0; i < particles_; ++i) {
      if (!pinned(i))
        sum += mass_.each(i) * (0.5 * dot(particle(v, i), particle(v, i)) - dot(*gravity_, particle(q, i)));
    }
    const auto at = [&](std::size_t end) { return end < particles_ ? particle(q, end) : place(others, end); };
    for (std::size_t s = 0; s < spring_count(); ++s) {
      sum += law(s).energy(at(network_->springs[s][1]) - at(network_->springs[s][0]));
    }
    return sum;
  }

  bool bias_accelerations(const Vector<T>& /*q*/, const Vector<T>& /*v*/, std::span<const Frame<T>> /*frames*/,
                          std::span<FrameAcceleration<T>> /*out*/) override {
    return false;
  }

  double longest_step(Coupling<T>& state) override {
    points_.resize(particles_ + anchors_.size());
    for (std::size_t end = 0; end < points_.size(); ++end) {
      points_[end] = {value(place(state, end)), end < particles_ ? value(inverse_mass_[end]) : mobility(state, end)};
    }
    laws_.resize(spring_count());
    for (std::size_t s = 0; s < spring_count(); ++s) {
      laws_[s] = {value(stiffness_.each(s)), value(damping_.each(s)), value(rest_length_.each(s))};
    }
    return longest_stable_step(points_, network_->springs, laws_, step_);
  }

  /// The centre of mass is the only result.
  void observe(std::size_t /*result*/, const Vector<T>& q, const Vector<T>& /*v*/, Vector<T>& out) override {
    Vec3<T> moment;
    T total(0.0);
    for (std::size_t i = 0; i < particles_; ++i) {
      moment += mass_.each(i) * particle(q, i);
      total += mass_.each(i);
    }
    out.resize(axes_);
    write(out, 0, moment / total);
  }

  void frames(const Vector<T>& q, const Vector<T>& v, std::span<Frame<T>> out) override {
    for (std::size_t i = 0; i < particles_; ++i) out[i] = {.position = particle(q, i), .velocity = particle(v, i)};
  }

  void shapes(std::span<Shape<T>> out) override {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = {.kind = ShapeKind::sphere, .radius = radius_.each(i)};
  }

  /// A particle has no spin, so a torque does nothing.
  void generalize(std::size_t frame, Frames /*frames*/, const Vec3<T>& force, const Vec3<T>& /*torque*/,
                  std::span<T> out) override {
    for (std::size_t k = 0; k < axes_ && !pinned(frame); ++k) out[k] = force[k];
  }

  void inverse_mass(Block block, const Vector<T>& /*q*/, Frames /*frames*/, std::span<T> out) override {
    std::fill(out.begin(), out.end(), T(0.0));
    for (std::size_t k = 0; k < block.count; ++k) out[k * block.count + k] = inverse_mass_[block.first / axes_];
  }

 private:
  std::size_t spring_count() const { return network_->springs.size(); }
  bool pinned(std::size_t particle) const { return network_->pinned[particle]; }

  Vec3<T> particle(const Vector<T>& rows, std::size_t i) const {
    return {rows[i * axes_], rows[i * axes_ + 1], axes_ == 3 ? rows[i * axes_ + 2] : T(0.0)};
  }
  void write(Vector<T>& rows, std::size_t i, const Vec3<T>& x) const {
    rows.set(i * axes_, x.x);
    rows.set(i * axes_ + 1, x.y);
    if (axes_ == 3) rows.set(i * axes_ + 2, x.z);
  }

  Law<T> law(std::size_t s) const {
    const T rest = rest_length_.each(s);
    return {stiffness_.each(s), damping_.each(s), actuation_.acts() ? rest * (1.0 + actuation_[s]) : rest};
  }

  // An end's position and velocity, and a force on it.
  Vec3<T> place(Coupling<T>& coupling, std::size_t end) const {
    return end < particles_ ? particle(coupling.position(id_), end)
                            : coupling.frame(anchors_[end - particles_]).position;
  }
  Vec3<T> pace(Coupling<T>& coupling, std::size_t end) const {
    return end < particles_ ? particle(coupling.velocity(id_), end)
                            : coupling.frame(anchors_[end - particles_]).velocity;
  }
  void pull(Coupling<T>& coupling, std::size_t end, const Vec3<T>& force) {
    if (end >= particles_) return coupling.pull(anchors_[end - particles_], force);
    write(tether_load_, end, particle(tether_load_, end) + force);
  }

  /// A body's centre yields alike along each axis. A point or a link may have all its mobility along the spring.
  double mobility(Coupling<T>& state, std::size_t end) const {
    const bool is_center = network_->anchors[end - particles_].text.find('.') == std::string::npos;
    return state.mobility(anchors_[end - particles_]) / static_cast<double>(is_center ? axes_ : 1);
  }

  /// All forces but gravity and the springs between particles; empty if there are none.
  const Vector<T>& total_load(const Motion<T>& motion) {
    if (force_.acts()) force_.read(signal_load_);
    const Vector<T>* sum = &none_;
    for (const Vector<T>* part : std::initializer_list<const Vector<T>*>{&motion.force, &motion.drive, &tether_load_,
                                                                         force_.acts() ? &signal_load_ : &none_}) {
      if (part->empty()) continue;
      if (!sum->empty()) combine(load_, *sum, T(1.0), *part);
      sum = sum->empty() ? part : &load_;
    }
    return *sum;
  }

  void accelerate_by_kernel(const Motion<T>& motion, const Vector<T>& load, Vector<T>& a) {
    const auto if_varied = [&](const Tensor<T>& parameter) -> const Vector<T>* {
      return parameter.varied ? &parameter : &none_;
    };
    if (actuation_.acts()) actuation_.read(stretch_);
    apply<T>(*kernel_,
             {&motion.q, &motion.v, &load, &gravity_row_, actuation_.acts() ? &stretch_ : &none_, if_varied(stiffness_),
              if_varied(damping_), if_varied(rest_length_), mass_.varied ? &inverse_mass_ : &none_},
             {&a});
  }

  void build_network(ModelSetup<T>& setup) {
    std::optional<Grid> grid;
    if (grid_) {
      grid.emplace(grid_, axes_);
      particles_ = grid->particles();
      if (!position_.given) setup.assign(position_, grid->positions());
    } else if (position_.given) {
      if (position_.shape.size() != 2)
        setup.fail("position", "must have one row for each particle, as in [[0, 0], [1, 0]]");
      particles_ = position_.shape[0];
    } else if (!spring_list_) {
      setup.fail("position", "is missing; give one row for each particle, or a `grid`");
    }
    if (particles_ > most_particles) {
      setup.fail("position", "has too many particles; use at most " + std::to_string(most_particles));
    }
    network_ = setup.template shared<Network>("network", [&] {
      return read_network(particles_, grid ? grid->springs() : std::vector<Ends>{}, spring_list_, pin_list_);
    });
  }

  void build_particles(ModelSetup<T>& setup) {
    if (particles_ == 0) {
      for (Tensor<T>* unused : {&position_, &velocity_, &mass_, &radius_, &force_.pieces}) {
        setup.refuse(*unused, "there are no particles; give `position` or `grid`, or remove it");
      }
      return;
    }
    setup.expect(position_, {{particles_, axes_}});
    spread_row(setup, velocity_, particles_);
    setup.expect(velocity_, {{particles_, axes_}});
    setup.expect(mass_, {{}, {particles_}});
    setup.expect(force_, {particles_, axes_});
    const bool collides = radius_.given;
    if (collides) {
      setup.expect(radius_, {{}, {particles_}});
    } else {
      setup.refuse(radius_, "these particles do not collide; give them a radius in the scene");
    }
    setup.coordinates(position_, velocity_);
    setup.result("center_of_mass", {axes_}, {.unit = "m", .layout = Layout::spatial});
    for (std::size_t i = 0; i < particles_; ++i) {
      const std::size_t frame = setup.frame(pinned(i) ? Block{} : Block{i * axes_, axes_});
      if (collides) setup.shape(frame);
    }
  }

  void build_springs(ModelSetup<T>& setup) {
    const std::size_t count = spring_count();
    if (count == 0) {
      for (Tensor<T>* unused : {&stiffness_, &damping_, &rest_length_, &actuation_.pieces}) {
        setup.refuse(*unused, "there are no springs; give `springs` or `grid`, or remove it");
      }
      return;
    }
    for (const Node& name : network_->anchors) anchors_.push_back(setup.anchor(name));
    const auto anchor_of = [&](std::size_t end) {
      return end < particles_ ? Anchor{id_, end} : anchors_[end - particles_];
    };
    const auto as_read = [&](std::size_t end) {
      return end < particles_ ? value(particle(position_, end)) : setup.initial_position(anchor_of(end));
    };
    if (!stiffness_.given) setup.fail("stiffness", "is missing; give one number in N/m for all springs, or one each");
    if (!rest_length_.given) {
      Array lengths = Array::filled({count}, 0.0);
      for (std::size_t s = 0; s < count; ++s) {
        lengths[s] = norm(as_read(network_->springs[s][1]) - as_read(network_->springs[s][0]));
      }
      setup.assign(rest_length_, lengths);
    }
    for (Tensor<T>* each : {&stiffness_, &damping_, &rest_length_}) setup.expect(*each, {{}, {count}});
    setup.expect(actuation_, {count});
    const std::size_t stride = (count + most_lines - 1) / most_lines;
    for (std::size_t s = 0; s < count; ++s) {
      if (s % stride != 0 && !network_->is_tether(s)) continue;
      setup.line(anchor_of(network_->springs[s][0]), anchor_of(network_->springs[s][1]));
    }
  }

  Tensor<T> position_, velocity_, mass_, radius_, stiffness_, damping_, rest_length_;
  Signal<T> actuation_, force_;
  Node spring_list_, pin_list_, grid_;

  std::size_t id_ = 0, axes_ = 3, particles_ = 0;
  double step_ = 0;
  const Vec3<T>* gravity_ = nullptr;
  std::shared_ptr<const Network> network_;
  std::vector<Anchor> anchors_;
  std::optional<AccelerationKernel> kernel_;
  Vector<T> inverse_mass_, gravity_row_;

  const Vector<T> none_{};
  Vector<T> tether_load_, signal_load_, load_, stretch_;
  std::vector<PointMass> points_;
  std::vector<Law<double>> laws_;
};

}  // namespace
}  // namespace saltus::spring

SALTUS_PLUGIN(saltus::spring::Springs, "spring", "particles and damped springs, from a tether to cloth");
