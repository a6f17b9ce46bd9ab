// The graph network simulator of Sanchez-Gonzalez et al. (ICML 2020). With the frame as the unit of time,
//   a = network(x, the last few u)        u' = u + a        x' = x + u'
// The state holds the same information in SI units, in a form whose default is free flight:
//   velocity = (u + a / 2) / dt                exact at rest and in free flight
//   past_acceleration = a / dt^2 - gravity     for each of the last frames, newest first
// An obstacle has no weight, and its velocity is u / dt. `launch` is a state, which the first step spends.
#include <saltus/sdk.hpp>

#include "acceleration.hpp"
#include "body/rows.hpp"
#include "body/scene_share.hpp"
#include "material.hpp"
#include "network/stored_settings.hpp"
#include "particle_learner.hpp"

namespace saltus::gns {
namespace {

template <class T>
class Gns final : public Model<T> {
 public:
  void declare(Parameters<T>& p) override {
    const auto up_to = [](int most) { return Range{1, static_cast<double>(most)}; };
    p.option(weights_, "weights", "a safetensors file, which `train` writes");
    p.add(position_, "position", {.initial = 0, .unit = "m", .layout = Layout::spatial, .help = "a row each"});
    p.add(velocity_, "velocity", {.initial = 0, .unit = "m/s", .layout = Layout::spatial, .help = "a row each"});
    p.add(launch_, "launch",
          {.initial = 0, .unit = "m/s", .layout = Layout::spatial, .help = "a throw of all particles"});
    p.add(past_, "past_acceleration",
          {.initial = 0, .unit = "m/s^2", .layout = Layout::spatial, .help = "less gravity, newest frame first"});
    p.add(center_, "center_of_mass", {.initial = 0, .unit = "m", .layout = Layout::spatial, .help = "computed"});
    p.add(bounds_, "bounds", {.unit = "m", .help = "the walls, [lower, upper] for each axis; default: as trained"});
    p.option(type_table_, "types", "0 to 8, one for all or one each; 3 is an obstacle");
    p.add(material_, "material", {.help = "properties, for all particles or a row each; default: the mean as trained"});
    p.add(drive_, "obstacle_velocity", {.unit = "m/s", .layout = Layout::spatial, .help = "a row for each particle"});
    p.option(settings_.radius, "radius", {.unit = "m", .range = positive, .help = "of a particle's neighbourhood"});
    p.option(settings_.history, "history", {.range = up_to(longest_history), .help = "past velocities seen"});
    p.option(settings_.blocks, "blocks", {.range = up_to(most_blocks), .help = "rounds of messages"});
    p.option(settings_.width, "width", {.range = up_to(widest), .help = "of each layer"});
    p.option(settings_.layers, "layers", {.range = up_to(most_layers), .help = "hidden, in each MLP"});
    p.option(settings_.noise, "noise", {.unit = "m", .range = non_negative, .help = "in training, a frame"});
  }

  double share_of_limit() const override {
    return share_of_scene(bytes_in(weights_) / sizeof(float), network::most_weights);
  }

  void build(ModelSetup<T>& setup) override {
    name_ = setup.name();
    position_key_ = setup.node("position");
    width_key_ = setup.node("width");
    axes_ = setup.dimension();
    gravity_ = &setup.gravity();
    settings_.dimension = static_cast<int>(axes_);
    settings_.frame_time = setup.step();
    radius_given_ = weights_ || setup.node("radius");
    if (weights_) build_weights(setup);
    build_state(setup);
    build_types(setup);
    build_bounds(setup);
    build_material(setup);
    kernel_.use(trained_.get(), types_);
    setup.steps_itself(true);
  }

  void prepare(const Section& section) override {
    for (std::size_t axis = 0; 2 * axis < bounds_.size(); ++axis) {
      if (value(bounds_[2 * axis]) >= value(bounds_[2 * axis + 1])) {
        section.fail("bounds", "each row is [lower, upper] for one axis, with lower < upper");
      }
    }
    gravity_input_.resize(axes_);
    for (std::size_t axis = 0; axis < axes_; ++axis) gravity_input_.set(axis, (*gravity_)[axis]);
    material_input_.resize(types_.size() * material_layout_.properties);
    for (std::size_t i = 0; i < material_input_.size(); ++i)
      material_input_.set(i, material_[material_layout_.source(i)]);
    find_center(position_, center_);
  }

  void step(Step<T>& step) override {
    if (!trained_)
      weights_.fail("is missing, and the model has no weights; name a file, or make one with `saltus train`");
    if (!position_.given) position_key_.fail("is missing; give one row for each particle");
    const double dt = settings_.frame_time;
    if (std::abs(step.length() - dt) > network::frame_time_tolerance * dt) {
      throw InputError(
          fmt::format("{} was trained at a frame time of {:.6g} s, and cannot take a step of {:.6g} s; "
                      "space the recording's rows by whole frames",
                      name_, dt, step.length()));
    }
    const Vector<T>& x = step.now(position_id_);
    const Vector<T>& past = step.now(past_id_);
    const std::size_t size = x.size();
    recall(step.now(velocity_id_), step.now(launch_id_), past);
    for (Vector<T>* out : {&acceleration_, &next_position_, &next_velocity_}) out->resize(size);
    apply<T>(kernel_, {&x, &moves_, &gravity_input_, &bounds_, &material_input_}, {&acceleration_});

    next_past_.resize(past.size());
    for (std::size_t i = 0; i < size; ++i) {
      const T a = obstacle(i) ? T(dt * drive_[i] - moves_[i]) : acceleration_[i];
      const T move = moves_[i] + a;
      next_position_.set(i, x[i] + move);
      next_velocity_.set(i, (obstacle(i) ? move : T(move + 0.5 * a)) / dt);
      next_past_.set(i, a / (dt * dt) - fall(i));
    }
    for (std::size_t i = size; i < past.size(); ++i) next_past_.set(i, past[i - size]);
    find_center(next_position_, next_center_);
    step.replace(position_id_, next_position_);
    step.replace(velocity_id_, next_velocity_);
    step.replace(past_id_, next_past_);
    step.replace(center_id_, next_center_);
    spent_launch_.reset(axes_);
    step.replace(launch_id_, spent_launch_);
  }

  Learner* learner() override {
    Subject subject{name_, settings_, radius_given_, trained_, types_};
    subject.width = width_key_;
    for (std::size_t i = 0; i < axes_; ++i) subject.gravity.push_back(value((*gravity_)[i]));
    for (std::size_t i = 0; i < bounds_.size(); ++i) subject.bounds.push_back(value(bounds_[i]));
    if (material_.given) {
      subject.material = Array::filled(material_.shape, 0.0);
      for (std::size_t i = 0; i < material_.size(); ++i) subject.material[i] = value(material_[i]);
    }
    learner_ = make_learner(std::move(subject));
    return learner_.get();
  }

 private:
  // These two take the index of a number, not of a particle.
  bool obstacle(std::size_t number) const { return types_[number / axes_] == obstacle_type; }
  T fall(std::size_t number) const { return obstacle(number) ? T(0.0) : (*gravity_)[number % axes_]; }

  void build_weights(ModelSetup<T>& setup) {
    trained_ = network::read_stored<Trained>(setup, weights_, read_trained);
    const Settings& stored = trained_->predictor.settings();
    if (stored.dimension != settings_.dimension) {
      setup.fail("weights", fmt::format("they are for {}D, and the scene is {}D", stored.dimension, axes_));
    }
    network::check_frame_time(setup, stored.frame_time);
    network::adopt(setup, "radius", settings_.radius, stored.radius);
    network::adopt(setup, "history", settings_.history, stored.history);
    network::adopt(setup, "blocks", settings_.blocks, stored.blocks);
    network::adopt(setup, "width", settings_.width, stored.width);
    network::adopt(setup, "layers", settings_.layers, stored.layers);
    if (!setup.node("noise")) settings_.noise = stored.noise;

    const Moments& known = trained_->predictor.normalization().gravity;
    for (std::size_t axis = 0; axis < axes_; ++axis) {
      const double given = value((*gravity_)[axis]);
      if (std::abs(given - known.mean[axis]) > 3 * known.deviation[axis]) {
        setup.warn(fmt::format("gravity along {} is {:.6g}, but the weights were trained at {:.6g} and know no other",
                               "xyz"[axis], given, known.mean[axis]));
      }
    }
  }

  void build_state(ModelSetup<T>& setup) {
    const std::size_t count = position_.shape.size() == 2 ? position_.shape[0] : 1;
    if (count == 0) setup.fail("position", "give one row for each particle, and at least one");
    if (setup.node("center_of_mass")) setup.fail("center_of_mass", "is computed from the positions; remove it");
    const auto frames = static_cast<std::size_t>(std::max(settings_.history - 1, 1));
    setup.expect(position_, {{count, axes_}});
    spread_row(setup, velocity_, count);
    setup.expect(velocity_, {{count, axes_}});
    setup.expect(past_, {{frames, count, axes_}});
    setup.expect(center_, {{axes_}});
    setup.expect(launch_, {{axes_}});
    setup.expect(drive_, {count, axes_});
    position_id_ = setup.field(position_);
    velocity_id_ = setup.field(velocity_);
    past_id_ = setup.field(past_);
    center_id_ = setup.field(center_);
    launch_id_ = setup.field(launch_);
  }

  void build_types(ModelSetup<T>& setup) {
    const std::size_t count = position_.shape[0];
    const std::vector<double> known = trained_ ? trained_->types : std::vector<double>{};
    int usual = 0;
    for (int type = static_cast<int>(known.size()) - 1; type >= 0; --type) {
      if (known[type] != 0 && type != obstacle_type) usual = type;
    }
    const Array numbers = type_table_ ? type_table_.as_array() : Array(usual);
    if (!numbers.shape.empty() && numbers.shape != Extents{count}) {
      setup.fail("types", fmt::format("give one type for all, or one for each of the {} particles", count));
    }
    for (std::size_t i = 0; i < count; ++i) {
      const double type = numbers[numbers.shape.empty() ? 0 : i];
      if (!is_type(type)) setup.fail("types", fmt::format("a type is a whole number from 0 to 8, not {}", type));
      types_.push_back(static_cast<int>(type));
      if (!known.empty() && known[types_.back()] == 0)
        setup.warn(fmt::format("the weights were not trained on particles of type {}", type));
    }
  }

  void build_bounds(ModelSetup<T>& setup) {
    if (bounds_.given) {
      setup.expect(bounds_, {{axes_, 2}});
      if (trained_ && trained_->bounds.empty()) setup.warn("the weights were trained without walls, and know none");
    } else if (trained_ && !trained_->bounds.empty()) {
      setup.assign(bounds_, {{axes_, 2}, trained_->bounds});
    } else {
      setup.refuse(bounds_, "there are no walls");
    }
  }

  void build_material(ModelSetup<T>& setup) {
    const Moments known = trained_ ? trained_->predictor.normalization().material : Moments{};
    const std::size_t properties = known.mean.size();
    if (properties == 0 && (trained_ || !material_.given)) {
      return setup.refuse(material_, "the weights were trained without material properties; remove it");
    }
    if (!material_.given) setup.assign(material_, properties == 1 ? Array(known.mean[0]) : Array(known.mean));
    const std::optional<MaterialLayout> layout = material_layout(material_.shape, types_.size(), properties);
    if (!layout) {
      setup.fail("material", fmt::format("give the {}properties once for all particles, or in a row for each of the {}",
                                         trained_ ? fmt::format("{} ", properties) : "", types_.size()));
    }
    material_layout_ = *layout;
    for (std::size_t i = 0; i < material_.size() && properties > 0; ++i) {
      const std::size_t k = i % properties;
      if (obstacle(i / properties * axes_) && layout->each) continue;
      if (std::abs(value(material_[i]) - known.mean[k]) <= 3 * known.deviation[k]) continue;
      return setup.warn(
          fmt::format("material has {:.6g}, but the weights were trained at {:.6g} with a deviation of {:.3g}",
                      value(material_[i]), known.mean[k], known.deviation[k]));
    }
  }

  /// Sets moves_ to the last frames' velocities.
  void recall(const Vector<T>& velocity, const Vector<T>& launch, const Vector<T>& past) {
    const double dt = settings_.frame_time;
    const std::size_t size = velocity.size();
    moves_.resize(static_cast<std::size_t>(settings_.history) * size);
    for (std::size_t i = 0; i < size; ++i) {
      moves_.set(
          i, dt * (obstacle(i) ? velocity[i] : T(velocity[i] + launch[i % axes_] - (0.5 * dt) * (past[i] + fall(i)))));
    }
    for (std::size_t i = 0; i + size < moves_.size(); ++i) {
      moves_.set(i + size, moves_[i] - (dt * dt) * (past[i] + fall(i % size)));
    }
  }

  /// The mean of the particles that are no obstacles.
  void find_center(const Vector<T>& position, Vector<T>& center) const {
    const auto free = std::count_if(types_.begin(), types_.end(), [](int type) { return type != obstacle_type; });
    center.reset(axes_);
    for (std::size_t i = 0; i < position.size(); ++i) {
      if (!obstacle(i)) center.add(i % axes_, position[i] / static_cast<double>(free));
    }
  }

  Node weights_, type_table_, position_key_, width_key_;
  Settings settings_;
  Tensor<T> position_, velocity_, past_, center_, launch_, bounds_, material_;
  Signal<T> drive_;

  std::string name_;
  std::size_t axes_ = 0;
  bool radius_given_ = false;
  const Vec3<T>* gravity_ = nullptr;
  std::shared_ptr<const Trained> trained_;
  std::vector<int> types_;
  MaterialLayout material_layout_;
  StateId position_id_, velocity_id_, past_id_, center_id_, launch_id_;
  Acceleration kernel_;
  std::unique_ptr<Learner> learner_;
  Vector<T> gravity_input_, material_input_, moves_, acceleration_, next_position_, next_velocity_, next_past_,
      next_center_, spent_launch_;
};

}  // namespace
}  // namespace saltus::gns

SALTUS_PLUGIN(saltus::gns::Gns, "gns", "particles moved by a graph network that `train` fits to recordings");
