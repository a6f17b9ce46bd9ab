// Builds an Assembly: creates the plugins, lets all declare, settles the dimension, and lets each build.
#pragma once

#include <fmt/format.h>

#include "base/limits.hpp"
#include "scene/defaults.hpp"
#include "scene/loop.hpp"
#include "scene/names.hpp"
#include "scene/setups.hpp"
#include "scene/world_table.hpp"

namespace saltus::inline scene {

template <class T>
class Builder final : public Neighbours<T> {
 public:
  explicit Builder(Assembly<T>& assembly) : assembly_(assembly), root_(assembly.reading.source.root) {}

  void build() {
    const std::vector<NamedTable> tables = named_tables(root_);
    declare_world();
    declare_integrator();
    declare_contact();
    for (const NamedTable& table : tables) {
      if (table.group == "loss" || table.group == "constraint") {
        declare_loss(table);
      } else if (table.group == "pair") {
        declare_pair(table);
      } else {
        declare_part(table);
      }
    }
    assembly_.reading.settle_dimension();
    for (const auto& binder : assembly_.binders) binder->settle();
    build_world();

    progress_.resize(assembly_.parts.size());
    for (std::size_t part = 0; part < assembly_.parts.size(); ++part) build_part(part);
    for (ModelBinder<T>* binder : part_binders_) binder->report_lacking_shapes();
    build_pairs();
    follow_file_friction();
    build_contact();
    build_losses();
    assembly_.bindings.resize(assembly_.schema().entries.size());
  }

  Part<T>& built_part(const Node& reference, std::string_view name) override {
    const auto found = part_by_name_.find(name);
    if (found == part_by_name_.end()) {
      std::vector<std::string> names;
      for (const auto& [known, part] : part_by_name_) names.push_back(known);
      reference.fail(fmt::format("no body or model is named '{}'{}", name, suggestion(name, names)));
    }
    if (progress_[found->second] == Progress::building) {
      reference.fail(fmt::format("'{}' would depend on itself; let only one of the models name the other", name));
    }
    build_part(found->second);
    return assembly_.parts[found->second];
  }

  ImpulseLaw<T>& impulse_law(ContactModel<T>& asker, const Node& reference, std::string_view fallback) override {
    const std::string name = reference ? reference.as_text() : std::string(fallback);
    ContactModel<T>& model = contact_model(reference, name);
    if (model.impulse_law() == nullptr && (model.force_law() == nullptr || !asker.locates_events()))
      reference.fail(fmt::format("'{}' is no law that this contact model can apply; try '{}'", name, fallback));
    if (in_use_) assembly_.laws = {law_from(model, fmt::format("the law '{}'", name))};
    return *(model.impulse_law() != nullptr ? model : contact_model({}, std::string(fallback))).impulse_law();
  }

 private:
  enum class Progress { waiting, building, built };

  template <class Kind>
  static std::unique_ptr<Kind> create(const Descriptor& descriptor) {
    const std::tuple makers{descriptor.create_double, descriptor.create_jet, descriptor.create_var};
    return std::unique_ptr<Kind>(static_cast<Kind*>(std::get<Plugin<T>* (*)()>(makers)()));
  }

  template <class Kind, class... Extra>
  Kind& add_binder(const Node& node, std::string name, Extra&... extra) {
    auto binder = std::make_unique<Kind>(Table(assembly_.reading, node, root_, std::move(name)), assembly_, extra...);
    Kind& made = *binder;
    assembly_.binders.push_back(std::move(binder));
    return made;
  }

  /// Runs a stage of a plugin, and names the plugin if it throws something of its own.
  template <class Stage>
  static void run(const std::string& label, Stage stage) {
    try {
      stage();
    } catch (const Error&) {
      throw;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      throw JobError(fmt::format("{} failed while it was set up: {}", label, error.what()));
    }
  }

  static void check_declared(const Table& table) {
    table.check_keys(false);
    table.check_required();
  }

  const Descriptor& plugin(PluginKind kind, const Node& type, std::string_view fallback) const {
    return plugin_named(kind, type, fallback, assembly_.reading.source);
  }

  void declare_world() {
    world_ = &add_binder<PlainBinder<T>>(root_["world"], "world");
    world_->add(assembly_.gravity, "gravity", {.initial = 0, .unit = "m/s^2"});
    for (const char* key : {"duration", "steps", "step"}) world_->table().option(key);
    world_->table().check_keys(true);
    assembly_.reading.duration = world_->node("duration").as_number({.lower = 1e-100, .upper = 1e100});
    world_->table().result("energy", {}, {.unit = "J"}, {Source::Kind::energy});
  }

  /// What the models' files give: their gravity, and the shortest of their steps.
  WorldDefaults world_defaults() {
    WorldDefaults all;
    for (Part<T>& part : assembly_.parts) {
      WorldDefaults own;
      run(part.label, [&] { own = part.model->world_defaults(*part_binders_[part.id]); });
      if (own.step) all.step = std::min(*own.step, all.step.value_or(*own.step));
      if (!own.gravity || world_->node("gravity")) continue;
      if (all.gravity && norm(*all.gravity - *own.gravity) > 0.0)
        world_->fail("gravity", "is missing, and the robots' files disagree about it; set it");
      all.gravity = own.gravity;
    }
    return all;
  }

  void build_world() {
    Reading& reading = assembly_.reading;
    const WorldDefaults defaults = world_defaults();
    if (defaults.gravity && reading.dimension == 3) world_->assign_default(assembly_.gravity, *defaults.gravity);
    reading.steps = count_steps(reading.duration, world_->node("steps"), world_->node("step"), defaults.step);
    const Recording* recording = reading.source.recording.get();
    assembly_.timeline =
        recording != nullptr ? Timeline(recording->time, world_->step()) : Timeline(reading.duration, reading.steps);
  }

  void declare_integrator() {
    auto& binder = add_binder<PlainBinder<T>>(root_["integrator"], "integrator");
    const Descriptor& descriptor = plugin(PluginKind::integrator, binder.table().option("type"), default_integrator);
    assembly_.integrator = create<Integrator<T>>(descriptor);
    assembly_.integrator_label = fmt::format("the integrator plugin '{}'", descriptor.name);
    run(assembly_.integrator_label, [&] { assembly_.integrator->declare(binder); });
    binder.table().check_keys(true);
    binder.table().check_required();
    assembly_.prepared.emplace_back(assembly_.integrator.get(), &binder);
  }

  void declare_contact() {
    auto& binder = add_binder<PlainBinder<T>>(root_["contact"], "contact");
    contact_binder_ = &binder;
    contact_type_ = &binder.table().option("type");
    assembly_.common.declare(binder);
    assembly_.common.build(binder, nullptr);
    binder.table().check_keys(false);  // Its tables are those of contact models.
  }

  void declare_part(const NamedTable& table) {
    Part<T>& part = assembly_.parts.emplace_back();
    part.id = assembly_.parts.size() - 1;
    part.name = table.name;
    part_by_name_.emplace(part.name, part.id);
    auto& binder = add_binder<ModelBinder<T>>(*table.node, table.name, part, *this);
    if (table.group == "plane") {
      part.type = "plane";
      part.model = std::make_unique<Plane<T>>();
    } else if (table.group == "joint") {
      part.type = "joint";
      part.model = std::make_unique<Loop<T>>();
    } else {
      const Descriptor& descriptor = table.group == "body"
                                         ? plugin(PluginKind::model, Node{}, body_model)
                                         : plugin(PluginKind::model, binder.table().option("type"), "");
      part.type = descriptor.name;
      part.model = create<Model<T>>(descriptor);
    }
    part.label = fmt::format("the model plugin '{}' ({})", part.type, part.name);
    part.section = &binder;
    run(part.label, [&] { part.model->declare(binder); });
    check_declared(binder.table());
    check_share(*table.node, share_of_limit_ += part.model->share_of_limit());
    part_binders_.push_back(&binder);
    assembly_.topology.parts.push_back(&part);
  }

  static void check_share(const Node& model, double sum) {
    if (sum <= 1) return;
    model.fail(
        fmt::format("with this one, the models are together {:.3g} times as large as a scene may be; use fewer "
                    "or smaller ones",
                    sum));
  }

  void declare_pair(const NamedTable& table) {
    auto& binder = add_binder<ContactBinder<T>>(*table.node, table.name, *this);
    binder.table().option("between");
    assembly_.pairs.emplace_back().declare(binder);
    first_law_entries_.push_back(assembly_.schema().entries.size());
    if (const Node& name = binder.table().option("law")) {
      binder.model = &create_contact_model(name, name.as_text());
      if (binder.model->impulse_law() == nullptr && binder.model->force_law() == nullptr)
        name.fail(fmt::format("'{}' is a way of stepping, and no law for a pair; try 'compliant' or 'lcp'", name.text));
      run(fmt::format("the contact plugin '{}'", name.text), [&] { binder.model->declare(binder); });
    }
    end_law_entries_.push_back(assembly_.schema().entries.size());
    binder.table().check_keys(binder.model == nullptr);
    binder.table().check_required();
    pair_binders_.push_back(&binder);
  }

  void declare_loss(const NamedTable& table) {
    LossPart<T>& part = assembly_.losses.emplace_back();
    auto& binder = add_binder<LossBinder<T>>(*table.node, table.name, part);
    const Descriptor& descriptor = plugin(PluginKind::loss, binder.table().option("type"), "");
    part.loss = create<Loss<T>>(descriptor);
    part.label = fmt::format("the loss plugin '{}' ({})", descriptor.name, table.name);
    part.section = &binder;
    part.is_constraint = table.group == "constraint";
    if (part.is_constraint) binder.node("type").as_choice({"target", "limit"});
    if (const Node::Kind kind = binder.node("weight").kind; kind == Node::Kind::list || kind == Node::Kind::array) {
      part.weight = T(1.0);
      binder.add(part.weights, "weight", {.range = part.is_constraint ? positive : non_negative});
    } else {
      binder.add(part.weight, "weight", {.initial = 1, .range = part.is_constraint ? positive : Range{}});
    }
    run(part.label, [&] { part.loss->declare(binder); });
    check_declared(binder.table());
    loss_binders_.push_back(&binder);
  }

  void build_part(std::size_t id) {
    if (progress_[id] != Progress::waiting) return;
    progress_[id] = Progress::building;
    run(assembly_.parts[id].label, [&] { assembly_.parts[id].model->build(*part_binders_[id]); });
    part_binders_[id]->finish();
    progress_[id] = Progress::built;
  }

  void build_pairs() {
    std::vector<PairRule> rules;
    for (std::size_t i = 0; i < pair_binders_.size(); ++i) {
      assembly_.pairs[i].build(*pair_binders_[i], &assembly_.common);
      rules.push_back({&pair_binders_[i]->node("between"), assembly_.pairs[i].collide});
    }
    assembly_.topology.connect(std::move(rules));
    for (const std::size_t rule : assembly_.topology.idle_rules) {
      pair_binders_[rule]->warn("this pair applies to no two shapes that can touch, so it has no effect");
    }
  }

  /// Where shapes bring their own friction, the default of [contact] is no single number.
  void follow_file_friction() {
    if (std::ranges::all_of(assembly_.topology.shapes, [](const ShapeInfo& shape) { return !shape.properties; }))
      return;
    MaterialKeys<T>& common = assembly_.common;
    for (Tensor<T>* key : {&common.friction, &common.rolling_friction, &common.spinning_friction}) {
      if (!key->given) contact_binder_->assign_following(*key, 0.0);
    }
  }

  ContactModel<T>& create_contact_model(const Node& reference, const std::string& name) {
    return *assembly_.contact_models.emplace_back(
        create<ContactModel<T>>(plugin(PluginKind::contact, reference, name)));
  }

  static Law<T> law_from(ContactModel<T>& model, std::string label) {
    ImpulseLaw<T>* hard = model.impulse_law();
    ForceLaw<T>* soft = hard == nullptr && !label.empty() ? model.force_law() : nullptr;
    return {&model, std::move(label), hard, soft, model.has_memory(), hard != nullptr && hard->is_anisotropic()};
  }

  /// The one that the table [contact.NAME] sets up.
  ContactModel<T>& contact_model(const Node& reference, const std::string& name) {
    if (const auto made = contact_by_name_.find(name); made != contact_by_name_.end()) return *made->second;
    const std::size_t first_entry = assembly_.schema().entries.size();
    ContactModel<T>& model = create_contact_model(reference, name);
    contact_by_name_.emplace(name, &model);
    auto& binder = add_binder<ContactBinder<T>>(root_["contact"][name], "contact." + name, *this);
    binder.model = &model;
    run(fmt::format("the contact plugin '{}'", name), [&] {
      model.declare(binder);
      check_declared(binder.table());
      model.build(binder);
    });
    binder.table().check_keys(true);
    if (in_use_) {
      assembly_.prepared.emplace_back(&model, &binder);
      return model;
    }
    for (std::size_t id = first_entry; id < assembly_.schema().entries.size(); ++id)
      binder.table().entry(id).idle = true;
    if (has_override(root_["contact"][name]))
      binder.warn("this contact model is not in use, so its settings have no effect");
    return model;
  }

  void build_pair_law(std::size_t pair) {
    ContactBinder<T>& binder = *pair_binders_[pair];
    const std::string& name = binder.node("law").text;
    run(fmt::format("the contact plugin '{}'", name), [&] { binder.model->build(binder); });
    binder.table().check_keys(true);
    if (!assembly_.contact->locates_events()) {
      binder.warn(fmt::format("its law has no effect, since only contact.type = \"{}\" mixes laws", default_contact));
      for (std::size_t id = first_law_entries_[pair]; id < end_law_entries_[pair]; ++id)
        binder.table().entry(id).idle = true;
      return;
    }
    for (const std::string& key : root_["contact"][name].keys) {
      if (!binder.node(key) && !contact_by_name_.contains(name))
        binder.warn(
            fmt::format("contact.{0}.{1} does not reach this pair's law; set {2}.{1}", name, key, binder.name()));
    }
    assembly_.pairs[pair].law = assembly_.laws.size();
    assembly_.laws.push_back(law_from(*binder.model, fmt::format("the law '{}' ({})", name, binder.name())));
    assembly_.prepared.emplace_back(binder.model, &binder);
  }

  void build_contact() {
    const std::string name = *contact_type_ ? contact_type_->as_text() : default_contact;
    assembly_.contact = &contact_model(*contact_type_, name);
    if (assembly_.laws.empty()) assembly_.laws = {law_from(*assembly_.contact, "")};
    for (std::size_t pair = 0; pair < pair_binders_.size(); ++pair) {
      if (pair_binders_[pair]->model != nullptr) build_pair_law(pair);
    }
    assembly_.contact_label = fmt::format("the contact plugin '{}'", name);
    for (const Law<T>& law : assembly_.laws) {
      if (!law.label.empty())
        assembly_.contact_label += (&law == assembly_.laws.data() ? " with " : " and ") + law.label;
      assembly_.has_soft_laws = assembly_.has_soft_laws || law.soft != nullptr;
    }
    in_use_ = false;
    const Node& table = root_["contact"];
    for (std::size_t i = 0; i < table.keys.size(); ++i) {
      const Node& item = table.items[i];
      if (item.kind != Node::Kind::table) continue;
      contact_model({.kind = Node::Kind::text, .text = table.keys[i], .path = item.path, .origin = item.origin},
                    table.keys[i]);
    }
  }

  void build_losses() {
    for (std::size_t i = 0; i < loss_binders_.size(); ++i) {
      LossPart<T>& part = assembly_.losses[i];
      part.schedule.times = {assembly_.timeline.duration()};
      run(part.label, [&] { part.loss->build(*loss_binders_[i]); });
      loss_binders_[i]->table().check_keys(true);
      for (const auto& [probe, time] : part.schedule.held) {
        if (part.schedule.times.empty() || time <= part.schedule.times.front()) continue;
        loss_binders_[i]->fail("time",
                               "is before the time at which the other path is read; swap the two paths and times");
      }
      assembly_.timeline.cut_at(part.schedule.times);
    }
  }

  Assembly<T>& assembly_;
  const Node& root_;
  PlainBinder<T>*world_ = nullptr, *contact_binder_ = nullptr;
  const Node* contact_type_ = nullptr;
  bool in_use_ = true;
  double share_of_limit_ = 0;
  std::vector<Progress> progress_;
  std::map<std::string, std::size_t, std::less<>> part_by_name_;
  std::map<std::string, ContactModel<T>*> contact_by_name_;
  std::vector<ModelBinder<T>*> part_binders_;
  std::vector<LossBinder<T>*> loss_binders_;
  std::vector<ContactBinder<T>*> pair_binders_;
  std::vector<std::size_t> first_law_entries_, end_law_entries_;  ///< By pair: the settings of its law.
};

}  // namespace saltus::inline scene
