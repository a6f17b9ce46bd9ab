#include "rollout/step_pass.hpp"

namespace saltus::inline rollout {

template <class T>
void StepPass<T>::start(bool recording) {
  engine.start(plan_.inputs, inputs, engine.assembly.timeline, log_, recording);
  started_ = engine.stepper.cursor();
}

template <class T>
void StepPass<T>::run(bool observing) {
  approximate_steps = 0;
  touched = false;
  if (!state.empty()) load_state();
  const long first = plan_.has_clock && !state.empty() ? std::lround(value(state[state.size() - 1])) : 0;
  const long substeps = !observing ? plan_.substeps : plan_.inputs.keeps_tallies ? 1 : 0;

  engine.set_signals(first, &plan_.endless);
  engine.set_controls(inputs);
  read_outputs(false);
  for (long index = 0; index < substeps; ++index) {
    if (index > 0 && plan_.has_clock) {
      engine.set_signals(first + index, &plan_.endless);
      engine.set_controls(inputs);
    }
    engine.step(plan_.tick(index, first + index), index + 1 == substeps);
    approximate_steps += engine.stepper.record.approximate ? 1 : 0;
    touched = touched || engine.stepper.record.touched;
    if (index == 0 && plan_.inputs.keeps_tallies) read_outputs(true);
  }
  observing ? next.resize(0) : store_state(first + substeps);
}

template <class T>
void StepPass<T>::load_state() {
  engine.notes.clear();
  if constexpr (is_differentiated<T>) {
    // What a fixed part has cached may refer to the tape of an earlier call.
    for (Part<T>& part : engine.assembly.parts) ++part.stamp;
  } else {
    log_.events.resize(started_.event);
    log_.contact_steps.resize(started_.contact_step);
  }
  engine.resume({}, started_);

  for (const std::size_t first : plan_.quaternions) {
    T square(0.0);
    for (std::size_t i = first; i < first + 4; ++i) square += state[i] * state[i];
    const T scale = 1.0 / sqrt(square);
    for (std::size_t i = first; i < first + 4; ++i) state.set(i, scale * state[i]);
  }
  std::size_t taken = 0;
  for (std::size_t index = 0; index < engine.vectors.size(); ++index) {
    Vector<T>& vector = *engine.vectors[index];
    for (std::size_t i = 0; i < vector.size(); ++i) vector.set(i, index < plan_.vector_count ? state[taken++] : T(0.0));
  }
  load_contacts();
}

template <class T>
void StepPass<T>::load_contacts() {
  std::vector<Lasting<T>>& contacts = engine.stepper.record.lasting;
  const Topology& topology = engine.assembly.topology;
  for (std::size_t slot = 0; slot < plan_.contact_slots; ++slot) {
    const std::size_t first = plan_.slot_offset(slot);
    std::array<double, ContactSlot::id_size> written{};
    for (std::size_t i = 0; i < written.size(); ++i) written[i] = value(state[first + i]);
    const std::optional<ContactId> id = ContactSlot::read(written.data());
    if (!id) continue;
    const bool exists = id->second == ContactId::no_shape ? id->first < topology.rows.size()
                                                          : std::max(id->first, id->second) < topology.shapes.size();
    if (!exists || (!contacts.empty() && !(contacts.back().id < *id))) {
      throw InputError(
          fmt::format("the state's numbers from {} on name no contact; keep them as a step gave them, "
                      "or set all from {} on to zero",
                      first, plan_.vectors_size));
    }
    Lasting<T>& contact = contacts.emplace_back(Lasting<T>{*id});
    for (std::size_t i = 0; i < contact.state.size(); ++i) contact.state[i] = state[first + written.size() + i];
  }
}

template <class T>
void StepPass<T>::read_outputs(bool of_contacts) {
  outputs.resize(plan_.layout.output_size);
  for (std::size_t index = 0; index < plan_.outputs.size(); ++index) {
    const Selection& selection = plan_.outputs[index];
    if ((engine.assembly.schema().entries[selection.entry].source.kind == Source::Kind::tally) != of_contacts) continue;
    const Vector<T>& numbers = engine.observer.read(selection, buffer_);
    if (!is_finite(numbers)) throw JobError(selection.quantity.path + " or its derivative is not finite at this state");
    for (std::size_t i = 0; i < numbers.size(); ++i) outputs.set(plan_.layout.outputs[index].offset + i, numbers[i]);
  }
}

template <class T>
void StepPass<T>::store_state(long count) {
  next.reset(plan_.layout.state_size);
  std::size_t filled = 0;
  for (const Vector<T>* vector : std::span(engine.vectors).first(plan_.vector_count)) {
    for (std::size_t i = 0; i < vector->size(); ++i) next.set(filled++, (*vector)[i]);
  }
  std::size_t slot = 0;
  for (const Lasting<T>& contact : engine.stepper.record.lasting) {
    if (slot == plan_.contact_slots) {
      if (std::ranges::all_of(contact.state, [](const T& x) { return value(x) == 0.0; })) continue;
      throw JobError(
          fmt::format("the contact law remembers {} contacts, but the state has room for {}; raise "
                      "contact_slots",
                      engine.stepper.record.lasting.size(), slot));
    }
    filled = plan_.slot_offset(slot++);
    std::array<double, ContactSlot::id_size> id{};
    ContactSlot::write(contact.id, id.data());
    for (const double number : id) next.set(filled++, T(number));
    for (const T& number : contact.state) next.set(filled++, number);
  }
  if (plan_.has_clock) next.set(next.size() - 1, T(static_cast<double>(count)));
}

template class StepPass<double>;
template class StepPass<Jet>;
template class StepPass<Var>;

}  // namespace saltus::inline rollout
