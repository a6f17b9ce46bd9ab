#include "rollout/step_plan.hpp"

#include <numeric>

#include "base/limits.hpp"
#include "base/numbers.hpp"
#include "rollout/plain_pass.hpp"
#include "scene/inspect.hpp"

namespace saltus::inline rollout {
namespace {

/// A derivative keeps the tape of all of them at once.
constexpr long most_substeps = 100'000;
constexpr std::size_t most_contact_slots = 10'000'000;
/// As many points as two boxes touch in.
constexpr std::size_t slots_for_a_shape = 8;
constexpr std::uint32_t half_word = 1U << 16U;

void append(std::vector<Slice>& slices, std::size_t& size, const std::string& path, const Extents& shape) {
  slices.push_back({path, shape, size, element_count(shape)});
  size += slices.back().count;
}

bool is_additive(Part<double>& part) {
  if (part.position_count != part.velocity_count) return false;
  Vector<double> direction = part.v[0];
  Vector<double> moved = part.q[0];
  for (std::size_t i = 0; i < direction.size(); ++i) direction.set(i, 0.5 + 0.25 * std::sin(static_cast<double>(i)));
  part.model->displace(moved, part.q[0], 1.0, direction);
  for (std::size_t i = 0; i < moved.size(); ++i) {
    if (std::abs(moved[i] - (part.q[0][i] + direction[i])) > 1e-14 * (1.0 + std::abs(moved[i]))) return false;
  }
  return true;
}

std::size_t default_contact_slots(const Assembly<double>& assembly) {
  const auto remembers = [](const auto& in_use) {
    const auto* model = dynamic_cast<const ContactModel<double>*>(in_use.first);
    return model != nullptr && model->has_memory();
  };
  if (std::ranges::none_of(assembly.prepared, remembers)) return 0;
  const auto fixed = static_cast<std::size_t>(std::ranges::count(assembly.topology.shapes, true, &ShapeInfo::fixed));
  return slots_for_a_shape * (assembly.topology.shapes.size() - fixed) + assembly.topology.rows.size();
}

bool share_a_number(const Variable& a, const Variable& b) {
  if (a.selection.entry != b.selection.entry) return false;
  return a.selection.whole || b.selection.whole ||
         std::ranges::find_first_of(a.selection.indices, b.selection.indices) != a.selection.indices.end();
}

}  // namespace

void ContactSlot::write(const ContactId& id, double* slot) {
  slot[0] = id.first + 1.0;
  slot[1] = id.second == ContactId::no_shape ? 0.0 : id.second + 1.0;
  slot[2] = id.feature >> 16U;
  slot[3] = id.feature % half_word;
}

std::optional<ContactId> ContactSlot::read(const double* slot) {
  const auto whole = [&](std::size_t i) { return static_cast<std::uint32_t>(std::lround(slot[i])); };
  if (whole(0) == 0) return std::nullopt;
  return ContactId{whole(0) - 1, whole(1) == 0 ? ContactId::no_shape : whole(1) - 1, whole(2) * half_word + whole(3)};
}

void check_numbers(std::string_view what, Numbers numbers, std::size_t size, const std::vector<Slice>& slices) {
  if (numbers.size() != size)
    throw InputError(fmt::format("{} must be {}, not {}", what, shape_text({size}), numbers.size()));
  const auto bad = std::ranges::find_if(numbers, [](double x) { return !std::isfinite(x); });
  if (bad == numbers.end()) return;
  const auto index = static_cast<std::size_t>(bad - numbers.begin());
  const auto slice = std::ranges::find_if(slices, [&](const Slice& s) { return index - s.offset < s.count; });
  throw InputError(fmt::format("{} must be finite, but its number {}{} is {}", what, index,
                               slice == slices.end() ? "" : ", of " + slice->path + ',', *bad));
}

StepPlan::StepPlan(const Scene& scene, const SimulatorOptions& options, bool from_scene) : substeps(options.substeps) {
  if (substeps < 1 || substeps > most_substeps)
    throw InputError(fmt::format("substeps must be from 1 to {}, not {}", most_substeps, substeps));
  if (options.contact_slots > most_contact_slots)
    throw InputError(fmt::format("contact_slots may be {} at most", most_contact_slots));
  std::vector<std::string> paths = options.controls;
  paths.insert(paths.end(), options.parameters.begin(), options.parameters.end());
  const Scene whole = with_tables_for(scene, paths);
  program = SceneAccess::program(whole);
  if (program->source().recording) rows_ = &program->timeline();
  inputs.changes = SceneAccess::changes(whole);

  const std::shared_ptr<PlainPass> pass = program->lease<PlainPass>();
  Engine<double>& engine = pass->rollout.engine;
  const Inputs as_given{inputs.changes};
  engine.start(as_given, {}, engine.assembly.timeline, pass->log, false);
  warnings = program->schema().warnings;
  engine.notes.append_to(warnings);

  add_controls(whole, options.controls);
  add_parameters(whole, options.parameters);
  add_outputs(options.outputs);
  check_inputs(from_scene);
  paths.clear();
  for (const Variable& variable : inputs.variables) paths.push_back(variable.selection.quantity.path);
  for (std::string& warning : variable_warnings(whole, paths)) warnings.push_back(std::move(warning));
  Vector<double> buffer;
  for (const Variable& control : inputs.controls)
    std::ranges::copy(engine.observer.read(control.selection, buffer).values(), &inputs.start[control.offset]);
  lay_out_state(engine, options);

  substep_ = engine.assembly.reading.duration / static_cast<double>(engine.assembly.reading.steps);
  layout.step_length = static_cast<double>(substeps) * substep_;
  endless = Timeline(substep_ * static_cast<double>(most_steps), most_steps);
}

void StepPlan::add_controls(const Scene& scene, const std::vector<std::string>& paths) {
  const Schema& schema = program->schema();
  for (const std::string& path : paths) {
    const std::size_t offset = layout.control_size;
    if (Selection selection = schema.observed(path);
        schema.entries[selection.entry].source.kind == Source::Kind::signal) {
      append(layout.controls, layout.control_size, path, selection.quantity.shape_in_time);
      inputs.controls.push_back({std::move(selection), offset, layout.control_size - offset});
      inputs.start.resize(layout.control_size);
    } else {
      const Array numbers = scene.get(path);
      append(layout.controls, layout.control_size, path, numbers.shape);
      inputs.variables.push_back({schema.input(path), offset, numbers.size()});
      inputs.start.insert(inputs.start.end(), numbers.data.begin(), numbers.data.end());
    }
  }
}

void StepPlan::add_parameters(const Scene& scene, const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    const Array numbers = scene.get(path);
    append(layout.parameters, layout.parameter_size, path, numbers.shape);
    inputs.variables.push_back({program->schema().input(path), inputs.start.size(), numbers.size()});
    inputs.start.insert(inputs.start.end(), numbers.data.begin(), numbers.data.end());
  }
}

void StepPlan::add_outputs(const std::vector<std::string>& paths) {
  const Schema& schema = program->schema();
  for (const std::string& path : paths) {
    const Selection& selection = outputs.emplace_back(schema.observed(path));
    append(layout.outputs, layout.output_size, path, selection.quantity.shape_in_time);
    inputs.keeps_tallies = inputs.keeps_tallies || schema.entries[selection.entry].source.kind == Source::Kind::tally;
  }
}

void StepPlan::check_inputs(bool from_scene) const {
  const auto path = [](const Variable& variable) { return variable.selection.quantity.path; };
  const auto refuse_both = [&](const Variable& a, const Variable& b) {
    throw InputError(fmt::format("{} and {} set the same numbers; list only one of them", path(a), path(b)));
  };
  for (const Variable& variable : inputs.variables) {
    if (!from_scene && variable.selection.quantity.role == Quantity::Role::state)
      throw InputError(path(variable) + " is part of the state, so it is no control or parameter; set it in x");
    for (const Variable& control : inputs.controls) {
      if (control.selection.entry == variable.selection.entry) refuse_both(control, variable);
    }
  }
  for (const std::vector<Variable>* list : {&inputs.controls, &inputs.variables}) {
    for (const Variable& variable : *list) {
      for (const Variable* before = list->data(); before != &variable; ++before) {
        if (share_a_number(*before, variable)) refuse_both(*before, variable);
      }
    }
  }
}

void StepPlan::lay_out_state(Engine<double>& engine, const SimulatorOptions& options) {
  Assembly<double>& assembly = engine.assembly;
  const auto add_state = [&](std::size_t entry) {
    const Quantity& quantity = assembly.schema().entries[entry].quantity;
    if (quantity.layout == Layout::quaternion) quaternions.push_back(layout.state_size);
    for (const std::size_t first : quantity.quaternions) quaternions.push_back(layout.state_size + first);
    append(layout.states, layout.state_size, quantity.path, quantity.shape);
  };
  for (Part<double>& part : assembly.parts) {
    if (part.position_count == 0) continue;
    coordinates.push_back({part.id, layout.state_size, part.position_count, layout.velocity_size, part.velocity_count,
                           is_additive(part)});
    std::ranges::for_each(part.position_entries, add_state);
    layout.velocity_size += part.velocity_count;
  }
  layout.position_size = layout.state_size;
  for (const Part<double>& part : assembly.parts) std::ranges::for_each(part.velocity_entries, add_state);
  for (const Field<double>& field : assembly.fields) add_state(field.entry);
  vectors_size = layout.state_size;
  while (initial_state.size() < vectors_size) {
    const Numbers numbers = engine.vectors[vector_count++]->values();
    initial_state.insert(initial_state.end(), numbers.begin(), numbers.end());
  }

  contact_slots = options.contact_slots.value_or(engine.stepper.has_contact() ? default_contact_slots(assembly) : 0);
  has_clock = needs_clock();
  layout.state_size = slot_offset(contact_slots) + (has_clock ? 1 : 0);
  layout.tangent_size =
      vectors_size - layout.position_size + layout.velocity_size + contact_slots * ContactSlot::memory_size;
  initial_state.resize(layout.state_size);
}

bool StepPlan::needs_clock() const {
  if (rows_ != nullptr) return true;
  const std::deque<Entry>& entries = program->schema().entries;
  for (std::size_t id = 0; id < entries.size(); ++id) {
    if (entries[id].pieces.count <= 1) continue;
    std::size_t controlled = 0;
    for (const Variable& control : inputs.controls) controlled += control.selection.entry == id ? control.count : 0;
    if (controlled < element_count(entries[id].quantity.shape_in_time)) return true;
  }
  return false;
}

void StepPlan::join(Numbers u, Numbers p, std::vector<double>& out) const {
  check_numbers("the control", u, layout.control_size, layout.controls);
  if (p.empty()) p = Numbers(inputs.start).subspan(layout.control_size);
  check_numbers("the parameters", p, layout.parameter_size, layout.parameters);
  out.assign(u.begin(), u.end());
  out.insert(out.end(), p.begin(), p.end());
  for (const std::vector<Variable>* list : {&inputs.controls, &inputs.variables}) {
    for (const Variable& variable : *list) {
      const Quantity& quantity = variable.selection.quantity;
      for (const double number : Numbers(out).subspan(variable.offset, variable.count)) {
        if (!quantity.range.contains(number))
          throw InputError(quantity.path + ": " + range_fault(number, quantity.range));
      }
    }
  }
}

void StepPlan::check_state(Numbers x) const {
  check_numbers("the state", x, layout.state_size, layout.states);
  for (const std::size_t first : quaternions) {
    if (std::isnormal(dot_product(x.subspan(first, 4), x.subspan(first, 4)))) continue;
    const auto slice = std::ranges::find_if(layout.states, [&](const Slice& s) { return first - s.offset < s.count; });
    throw InputError(fmt::format("the state's numbers {} to {}, of {}, are no rotation; write 1, 0, 0, 0 for none",
                                 first, first + 3, slice->path));
  }
  if (has_clock && !(x.back() > -0.5 && x.back() < static_cast<double>(most_steps - substeps))) {
    throw InputError(fmt::format("the state's last number counts steps, so it must be from 0 to {}, not {}",
                                 most_steps - substeps, x.back()));
  }
}

Tick StepPlan::tick(long index, long count) const {
  if (rows_ != nullptr && count < rows_->grid_steps()) {
    const double time = rows_->grid_time(count);
    return {.index = index, .base = count, .time = time, .length = rows_->grid_time(count + 1) - time};
  }
  return {.index = index, .base = count, .time = static_cast<double>(count) * substep_, .length = substep_};
}

}  // namespace saltus::inline rollout
