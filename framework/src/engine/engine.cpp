#include "engine/engine.hpp"

#include <saltus/step_hook.hpp>

#include "engine/impacts.hpp"

struct saltus::detail::SignalAccess {
  template <class T>
  static void choose(Signal<T>& signal, const Timeline::Piece& now, std::size_t count) {
    signal.current_ = now.index * signal.width;
    signal.next_ = (now.index + 1 < count ? now.index + 1 : 0) * signal.width;
    signal.blend_ = now.blend;
  }
  template <class T>
  static void set(Signal<T>& signal, std::size_t index, const T& number) {
    signal.pieces.set(signal.current_ + index, number);
    signal.pieces.set(signal.next_ + index, number);
  }
};
#include "engine/tallies.hpp"

namespace saltus {
namespace {

constinit thread_local const std::function<void()>* step_hook __attribute__((tls_model("initial-exec"))) = nullptr;

}  // namespace

StepHook::StepHook(std::function<void()> hook) : hook_(std::move(hook)), outer_(std::exchange(step_hook, &hook_)) {}
StepHook::~StepHook() { step_hook = outer_; }

}  // namespace saltus

namespace saltus::inline engine {

template <class T>
Engine<T>::Engine(const SceneSource& source)
    : assembly(source),
      mechanics(assembly, blame),
      observer(assembly, mechanics),
      stepper(assembly, mechanics, blame, notes),
      health(assembly, stepper, blame),
      self_stepping_(assembly, observer, blame) {
  for (std::size_t id = 0; id < assembly.bindings.size(); ++id) {
    const Pieces& pieces = assembly.schema().entries[id].pieces;
    if (pieces.count > 1) signals_.emplace_back(assembly.bindings[id].signal, pieces);
  }
  losses_read_tallies_ = std::ranges::any_of(assembly.probes, [&](const Selection& probe) {
    return assembly.schema().entries[probe.entry].source.kind == Source::Kind::tally;
  });
}

template <class T>
void Engine<T>::start(const Inputs& inputs, const Vector<T>& x, const Timeline& timeline, RolloutLog& log,
                      bool recording) {
  inputs_ = &inputs;
  timeline_ = &timeline;
  keeps_tallies_ = losses_read_tallies_ || inputs.keeps_tallies;
  blame.plugin = nullptr;
  blame.step = 0;
  notes.clear();
  notes.time = 0;
  health.guarded(timeline.first(), [&] {
    assembly.load(inputs.changes);
    set_variables(x);
    for (const Variable& control : inputs.controls) {
      assembly.bindings[control.selection.entry].tensor->varied = true;
      assembly.bindings[control.selection.entry].loaded.reset();
    }
    set_signals(0);
    assembly.prepare();
    stepper.start(log, recording, keeps_tallies_);
  });
  list_vectors();
}

template <class T>
void Engine<T>::set_variables(const Vector<T>& x) {
  for (const Variable& variable : inputs_->variables) {
    Binding<T>& binding = assembly.bindings[variable.selection.entry];
    const bool first_use = binding.loaded != nullptr;
    binding.loaded.reset();
    if (binding.tensor != nullptr) {
      binding.tensor->varied = true;
      // A default that follows other parameters stops following once it is moved.
      for (std::size_t i = variable.offset; !binding.tensor->given && i < variable.offset + variable.count; ++i) {
        binding.tensor->given = value(x[i]) != inputs_->start[i];
      }
      if (first_use && variable.selection.whole && variable.count == x.size()) {
        static_cast<Vector<T>&>(*binding.tensor) = x;
        continue;
      }
    }
    for (std::size_t i = 0; i < variable.count; ++i) {
      // Paths may overlap, as ball.position and ball.position.x do: the number then moves with both.
      const std::size_t index = variable.selection.index(i);
      const T number = x[variable.offset + i];
      binding.set(index, first_use ? number : binding.get(index) + (number - inputs_->start[variable.offset + i]));
    }
  }
}

template <class T>
void Engine<T>::list_vectors() {
  vectors.clear();
  for (Part<T>& part : assembly.parts) {
    if (part.position_count > 0) vectors.push_back(&part.q[0]);
  }
  for (Part<T>& part : assembly.parts) {
    if (part.velocity_count > 0) vectors.push_back(&part.v[0]);
  }
  for (Field<T>& field : assembly.fields) vectors.push_back(&field.now);
  if (!keeps_tallies_) return;
  for (Part<T>& part : assembly.parts) {
    part.tally.reset(tally_length(part));
    vectors.push_back(&part.tally);
  }
}

template <class T>
void Engine<T>::set_signals(long step, const Timeline* repeating) {
  for (const auto& [signal, pieces] : signals_) {
    const Timeline& timeline = repeating != nullptr && pieces.period != 0.0 ? *repeating : *timeline_;
    detail::SignalAccess::choose(*signal, timeline.piece(pieces, std::min(step, timeline.grid_steps())), pieces.count);
  }
}

template <class T>
void Engine<T>::set_controls(const Vector<T>& x) {
  for (const Variable& control : inputs_->controls) {
    Signal<T>& signal = *assembly.bindings[control.selection.entry].signal;
    for (std::size_t i = 0; i < control.count; ++i)
      detail::SignalAccess::set<T>(signal, control.selection.index(i), x[control.offset + i]);
  }
}

template <class T>
void Engine<T>::step(const Tick& tick, bool is_last) {
  if (step_hook != nullptr) (*step_hook)();
  blame.step = tick.index;
  notes.time = tick.time;
  health.guarded(tick, [&] {
    remember_states();
    move(tick);
    let_models_step(tick);
    tally_contacts(tick);
    health.check_step(tick.index, is_last);
  });
}

template <class T>
void Engine<T>::remember_states() {
  if (!assembly.stepping.empty()) self_stepping_.remember();
  if (keeps_tallies_) open_tallies(assembly);
}

template <class T>
void Engine<T>::move(const Tick& tick) {
  stepper.step(tick);
}

template <class T>
void Engine<T>::let_models_step(const Tick& tick) {
  if (!assembly.stepping.empty()) self_stepping_.step(tick.length);
}

template <class T>
void Engine<T>::tally_contacts(const Tick& tick) {
  if (keeps_tallies_) close_tallies(assembly, stepper.record, tick.length);
}

template <class T>
void Engine<T>::capture(State& state) const {
  state.numbers.clear();
  state.contacts.clear();
  if constexpr (!std::is_same_v<T, Jet>) {
    for (const Vector<T>* vector : vectors)
      state.numbers.insert(state.numbers.end(), vector->values().begin(), vector->values().end());
  }
  for (const Lasting<T>& lasting : stepper.record.lasting) {
    Lasting<double>& kept = state.contacts.emplace_back(Lasting<double>{lasting.id, lasting.force});
    for (std::size_t i = 0; i < kept.state.size(); ++i) kept.state[i] = value(lasting.state[i]);
  }
}

template <class T>
void Engine<T>::resume(const std::vector<Lasting<double>>& contacts, const LogCursor& cursor) {
  if constexpr (is_differentiated<T>) stepper.seek(cursor);
  for (Part<T>* part : stepper.moving_parts()) ++part->stamp;
  stepper.record.clear();
  for (const Lasting<double>& lasting : contacts) {
    Lasting<T>& kept = stepper.record.lasting.emplace_back(Lasting<T>{lasting.id, lasting.force});
    for (std::size_t i = 0; i < kept.state.size(); ++i) kept.state[i] = T(lasting.state[i]);
  }
}

template class Engine<double>;
template class Engine<Jet>;
template class Engine<Var>;

}  // namespace saltus::inline engine
