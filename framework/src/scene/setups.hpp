// What each kind of plugin may do in build(), carried out on an Assembly.
#pragma once

#include <fmt/format.h>

#include "scene/assembly.hpp"
#include "scene/results.hpp"
#include "scene/sampling.hpp"

namespace saltus::inline scene {

/// Other plugins, built on demand. It exists only while the scene is built.
template <class T>
class Neighbours {
 public:
  virtual ~Neighbours() = default;
  virtual Part<T>& built_part(const Node& reference, std::string_view name) = 0;
  virtual ImpulseLaw<T>& impulse_law(ContactModel<T>& asker, const Node& reference, std::string_view fallback) = 0;
};

template <class T>
Probe add_probe(Assembly<T>& assembly, Selection selection) {
  assembly.probes.push_back(std::move(selection));
  return {assembly.probes.size() - 1, assembly.probes.back().quantity};
}

template <class T>
class PlainBinder final : public Binder<T, Setup<T>> {
 public:
  PlainBinder(Table table, Assembly<T>& assembly) : Binder<T, Setup<T>>(std::move(table), assembly.bindings) {}
};

template <class T>
class ContactBinder final : public Binder<T, ContactSetup<T>> {
 public:
  ContactBinder(Table table, Assembly<T>& assembly, Neighbours<T>& neighbours)
      : Binder<T, ContactSetup<T>>(std::move(table), assembly.bindings), neighbours_(neighbours) {}

  ContactModel<T>* model = nullptr;

  ImpulseLaw<T>& impulse_law(std::string_view key, std::string_view fallback) override {
    return neighbours_.impulse_law(*model, this->node(key), fallback);
  }

 private:
  Neighbours<T>& neighbours_;
};

template <class T>
class LossBinder final : public Binder<T, LossSetup<T>> {
 public:
  LossBinder(Table table, Assembly<T>& assembly, LossPart<T>& part)
      : Binder<T, LossSetup<T>>(std::move(table), assembly.bindings), assembly_(assembly), part_(part) {}

  Probe probe(std::string_view key) override {
    Selection selection = observed_at(this->table(), key);
    part_.schedule.note(this->table().entry(selection.entry).source);
    return add_probe(assembly_, std::move(selection));
  }
  Probe probe_at(std::string_view key, std::string_view time_key) override {
    const Schedule when = read_schedule(this->table(), time_key, assembly_.timeline);
    if (when.kind != Schedule::Kind::instants) this->fail(time_key, "must be one time");
    Probe made = add_probe(assembly_, observed_at(this->table(), key));
    part_.schedule.held.emplace_back(made.id, when.times.front());
    assembly_.timeline.cut_at(when.times);
    return made;
  }
  Probe probe_rate(std::string_view key) override {
    Probe made = probe(key);
    if (made.quantity.role != Quantity::Role::signal) this->fail(key, "is no signal, so it has no pieces to compare");
    part_.schedule.rates.push_back(made.id);
    return made;
  }
  Array initial(const Probe& probe) override {
    const Selection& selection = assembly_.probes[probe.id];
    const Entry& entry = this->table().entry(selection.entry);
    if (!entry.initial || entry.quantity.role == Quantity::Role::signal) return {};
    return selection.pick(*entry.initial);
  }
  void sample(std::string_view key) override {
    const Schedule read = read_schedule(this->table(), key, assembly_.timeline);
    set_times(read.kind, read.times);
  }
  void sample_at(const std::vector<double>& times) override {
    set_times(Schedule::Kind::instants, times);
    for (double& time : part_.schedule.times) time = assembly_.timeline.nearest(time);
  }
  void sample_integral() override { set_times(Schedule::Kind::integral, {}); }
  void sample_greatest(std::string_view key) override {
    this->node(key) ? sample(key) : set_times(Schedule::Kind::mean, {0.0, assembly_.timeline.duration()});
    part_.schedule.greatest = true;
  }
  std::shared_ptr<const Track> recorded(const Probe& probe, std::string_view file_key) override {
    assembly_.reading.schema.tracked.push_back({this->name(), assembly_.probes[probe.id]});
    return recorded_track(this->table(), assembly_.probes[probe.id], file_key, assembly_.timeline);
  }

 private:
  void set_times(Schedule::Kind kind, const std::vector<double>& times) {
    part_.schedule.kind = kind;
    part_.schedule.times = times;
  }

  Assembly<T>& assembly_;
  LossPart<T>& part_;
};

template <class T>
class ModelBinder final : public Binder<T, ModelSetup<T>> {
 public:
  ModelBinder(Table table, Assembly<T>& assembly, Part<T>& part, Neighbours<T>& neighbours)
      : Binder<T, ModelSetup<T>>(std::move(table), assembly.bindings),
        assembly_(assembly),
        part_(part),
        neighbours_(neighbours) {}

  std::size_t id() const override { return part_.id; }
  const Vec3<T>& gravity() const override { return assembly_.gravity; }

  void coordinates(Tensor<T>& position, Tensor<T>& velocity) override {
    part_.position_entries.push_back(make_state(position, {Source::Kind::position, part_.id, part_.position_count}));
    part_.velocity_entries.push_back(make_state(velocity, {Source::Kind::velocity, part_.id, part_.velocity_count}));
    entry(position).quantity.rate = entry(velocity).quantity.path;
    part_.position_count += position.size();
    part_.velocity_count += velocity.size();
  }
  void joint(const JointInfo& joint) override {
    part_.joints.push_back(joint);
    Quantity& position = this->table().entry(part_.position_entries.at(0)).quantity;
    Quantity& velocity = this->table().entry(part_.velocity_entries.at(0)).quantity;
    position.labels.resize(part_.position_count);
    velocity.labels.resize(part_.velocity_count);
    for (std::size_t i = 0; i < joint.position_count(); ++i) position.labels.at(joint.position + i) = joint.name;
    for (std::size_t i = 0; i < joint.velocity_count(); ++i) velocity.labels.at(joint.velocity + i) = joint.name;
    if (joint.position_count() > 1) position.quaternions.push_back(joint.position + joint.position_count() - 4);
  }
  StateId field(Tensor<T>& initial, bool conserved) override {
    const std::size_t state = make_state(initial, {Source::Kind::field, part_.id, assembly_.fields.size()});
    entry(initial).quantity.conserved = conserved;
    assembly_.fields.push_back({part_.id, state});
    return {state};
  }
  void steps_itself(bool fixed_frame_time) override {
    steps_itself_ = true;
    assembly_.fixed_frame_time |= fixed_frame_time;
    if (fixed_frame_time) assembly_.timeline.forbid_cuts();
  }

  std::size_t frame(Block block, std::string_view name) override {
    const std::size_t index = part_.frame_infos.size();
    part_.frame_infos.push_back({block, std::string(name)});
    if (part_.frame_infos.back().has_own_name()) {
      spatial_result(fmt::format("{}.position", name), "m", {Source::Kind::frame_position, part_.id, index});
      spatial_result(fmt::format("{}.velocity", name), "m/s", {Source::Kind::frame_velocity, part_.id, index});
    }
    return index;
  }
  void drive_frame(std::size_t frame) override { part_.frame_infos.at(frame).driven = true; }
  void shape(std::size_t frame) override { part_.shape_frames.push_back(frame); }
  void contact_properties(const ContactProperties& properties) override {
    part_.shape_properties.resize(part_.shape_frames.size());
    part_.shape_properties.at(part_.shape_frames.size() - 1) = properties;
  }
  void pair(std::size_t shape, std::size_t other_shape, const ContactProperties& properties) override {
    part_.paired_shapes[std::minmax(shape, other_shape)] = properties;
  }
  void lack_shapes(std::string_view key, std::string_view message) override { lacks_.emplace_back(key, message); }
  void report_contact_force(std::size_t frame) override {
    FrameInfo& info = part_.frame_infos.at(frame);
    info.tally = first_frame_tally + per_frame_tally * part_.tallied_frames++;
    spatial_result(info.name + ".contact_force", "N", {Source::Kind::tally, part_.id, info.tally});
    spatial_result(info.name + ".contact_impulse", "N s", {Source::Kind::tally, part_.id, info.tally + 3});
  }
  void collide(std::size_t frame, std::size_t other_frame) override {
    part_.colliding_frames.emplace_back(std::min(frame, other_frame), std::max(frame, other_frame));
  }
  void row(RowKind kind, Block block, std::string_view name, double size) override {
    part_.rows.push_back({kind, block, std::string(name), size, own_rows_++});
  }
  void join(Anchor first, std::optional<Anchor> second, bool weld, std::string_view name, double size) override {
    for (std::size_t axis = 0; axis < (weld ? 6 : 3); ++axis) {
      if (this->dimension() == 2 && axis >= 2 && axis != 5) continue;
      part_.rows.push_back({RowKind::equality, {}, std::string(name), axis < 3 ? size : 1.0, part_.joins.size(), axis});
    }
    part_.joins.push_back({first, second});
  }
  void result(std::string_view key, const Extents& shape, const Spec& spec) override {
    this->table().result(key, shape, spec, {Source::Kind::result, part_.id, part_.result_count++});
  }
  void line(Anchor from, Anchor to) override { assembly_.topology.lines.push_back({from, to}); }

  Anchor anchor(const Node& name) override {
    const std::string& text = name.as_text();
    const std::size_t dot = text.find('.');
    const Part<T>& owner = couple(name, text.substr(0, dot));
    const std::string wanted = dot == std::string::npos ? "." : text.substr(dot + 1);
    std::vector<std::string> known;
    for (std::size_t index = 0; index < owner.frame_infos.size(); ++index) {
      const std::string& frame_name = owner.frame_infos[index].name;
      if (frame_name == wanted) return {owner.id, index};
      if (!frame_name.empty()) known.push_back(owner.frame_path(index));
    }
    name.fail(fmt::format("'{}' is no body, point or link{}", text, suggestion(text, known)));
  }
  Vec3<double> initial_position(Anchor anchor) override {
    Part<T>& owner = assembly_.parts[anchor.model];
    assembly_.prepare(owner);
    return value(owner.frames()[anchor.frame].position);
  }
  ModelInfo other(std::string_view key) override {
    const Part<T>& part = couple(this->node(key), this->node(key).as_text());
    ModelInfo info{part.id, part.name, part.position_count, part.velocity_count};
    info.joints = part.joints;
    const auto probe = [&](std::size_t id) { return add_probe(assembly_, {id, this->table().entry(id).quantity}); };
    for (const std::size_t state : part.state_entries) {
      info.states.push_back({state});
      info.state_probes.push_back(probe(state));
    }
    for (const std::size_t signal : part.signal_entries) info.signal_probes.push_back(probe(signal));
    return info;
  }

  /// After the plugin's build().
  void finish() {
    this->table().check_keys(true);
    this->table().check_required();
    std::sort(part_.colliding_frames.begin(), part_.colliding_frames.end());
    for (const std::size_t id : this->entries()) {
      const Entry& made = this->table().entry(id);
      if (made.source.kind == Source::Kind::signal && !made.dropped) part_.signal_entries.push_back(id);
    }
    if (steps_itself_) assembly_.stepping.push_back(part_.id);
    if (has_acceleration(part_))
      rate_result("acceleration", part_.joints.empty() ? "m/s^2" : "rad/s^2 or m/s^2",
                  {Source::Kind::tally, part_.id, tally_acceleration(part_)});
    if (!part_.joints.empty())
      rate_result("applied_torque", "N m or N", {Source::Kind::result, part_.id, applied_torque_result});
    if (part_.shape_frames.empty() && part_.rows.empty()) return;
    spatial_result("contact_force", "N", {Source::Kind::tally, part_.id, 0});
    spatial_result("contact_impulse", "N s", {Source::Kind::tally, part_.id, tally_contact_impulse});
    this->table().result("impact_time", {}, {.unit = "s"}, {Source::Kind::tally, part_.id, tally_time});
    this->table().result("impact_impulse", {}, {.unit = "N s"}, {Source::Kind::tally, part_.id, tally_impulse});
  }

  /// Once all parts are built.
  void report_lacking_shapes() {
    const bool could_touch = !lacks_.empty() && std::ranges::any_of(assembly_.parts, [&](const Part<T>& other_part) {
      return other_part.id != part_.id && !other_part.shape_frames.empty();
    });
    for (const auto& [key, message] : lacks_) {
      if (could_touch) this->fail(key, message);
      this->warn(message);
    }
  }

 private:
  Entry& entry(const Tensor<T>& member) { return this->table().entry(this->entry_of(member)); }

  std::size_t make_state(const Tensor<T>& member, Source source) {
    entry(member).source = source;
    entry(member).quantity.role = Quantity::Role::state;
    return part_.state_entries.emplace_back(this->entry_of(member));
  }
  void spatial_result(std::string_view key, std::string_view unit, Source source) {
    this->table().result(key, {this->dimension()}, {.unit = unit, .layout = Layout::spatial}, source);
  }
  /// With a number for each of the model's first velocity.
  void rate_result(std::string_view key, std::string_view unit, Source source) {
    const Quantity& velocity = this->table().entry(part_.velocity_entries[0]).quantity;
    const std::size_t id = this->table().result(key, velocity.shape, {.unit = unit, .layout = velocity.layout}, source);
    this->table().entry(id).quantity.labels = velocity.labels;
  }
  const Part<T>& couple(const Node& reference, const std::string& name) {
    const Part<T>& other_part = neighbours_.built_part(reference, name);
    part_.coupled.push_back(other_part.id);
    part_.exerts = true;
    return other_part;
  }

  Assembly<T>& assembly_;
  Part<T>& part_;
  Neighbours<T>& neighbours_;
  std::size_t own_rows_ = 0;
  std::vector<std::pair<std::string, std::string>> lacks_;
  bool steps_itself_ = false;
};

}  // namespace saltus::inline scene
