#include "rollout/rollout.hpp"

struct saltus::detail::SignalAccess {
  template <class T>
  static void choose(Signal<T>& signal, const Timeline::Piece& now, std::size_t count) {
    signal.current_ = now.index * signal.width;
    signal.next_ = (now.index + 1 < count ? now.index + 1 : 0) * signal.width;
    signal.blend_ = now.blend;
  }
};

namespace saltus::inline rollout {
namespace {

template <class T>
Array to_array(const Extents& shape, const Vector<T>& numbers) {
  Array array(shape, std::vector<double>(numbers.size()));
  for (std::size_t i = 0; i < numbers.size(); ++i) array[i] = value(numbers[i]);
  return array;
}

}  // namespace

template <class T>
Rollout<T>::Rollout(const SceneSource& source)
    : assembly(source),
      mechanics(assembly, blame),
      observer(assembly, mechanics),
      stepper(assembly, mechanics, blame, notes),
      scorer(assembly, observer, blame),
      self_stepping_(assembly, observer, blame),
      health_(assembly, mechanics, stepper, blame, notes) {
  for (std::size_t id = 0; id < assembly.bindings.size(); ++id) {
    const Pieces& pieces = assembly.schema().entries[id].pieces;
    if (pieces.count > 1) signals_.emplace_back(assembly.bindings[id].signal, pieces);
  }
  for (const Selection& probe : assembly.probes) {
    losses_read_tallies_ =
        losses_read_tallies_ || assembly.schema().entries[probe.entry].source.kind == Source::Kind::tally;
  }
}

template <class T>
void Rollout<T>::start(const Request& request, const Vector<T>& x, RolloutLog& log, bool recording) {
  request_ = &request;
  if (!request.times.empty()) {
    cut_timeline_ = assembly.timeline;
    cut_timeline_.cut_at(request.times);
  }
  tick_ = timeline().first();
  blame.plugin = nullptr;
  blame.step = 0;
  notes.clear();
  impacts_.clear();
  health_.clear();
  touched_ = false;
  keeps_tallies_ = losses_read_tallies_ || request.keeps_tallies;

  health_.guarded(tick_, [&] {
    assembly.load(request.changes);
    set_variables(x);
    set_signals();
    assembly.prepare();
    stepper.start(log, recording, keeps_tallies_);
    scorer.start();
    stepper.island().lopsidedness = nullptr;
    if (request.scores_scene && stepper.has_contact() && scorer.minds_impacts()) {
      stepper.island().lopsidedness = [this](const T& time) { return scorer.lopsidedness(tick_, time); };
      scorer.only_squares = false;
    }
    health_.check_start();
  });

  state_.clear();
  for (Part<T>& part : assembly.parts) {
    if (part.velocity_count > 0) state_.insert(state_.end(), {&part.q[0], &part.v[0]});
    if (!keeps_tallies_) continue;
    part.tally.reset(tally_size);
    state_.push_back(&part.tally);
  }
  for (Field<T>& field : assembly.fields) state_.push_back(&field.now);
}

template <class T>
void Rollout<T>::set_variables(const Vector<T>& x) {
  for (const Variable& variable : request_->variables) {
    Binding<T>& binding = assembly.bindings[variable.selection.entry];
    const bool first_use = binding.loaded != nullptr;
    binding.loaded.reset();
    if (binding.tensor != nullptr) {
      binding.tensor->varied = true;
      // A default that follows other parameters stops following once it is moved.
      for (std::size_t i = variable.offset; !binding.tensor->given && i < variable.offset + variable.count; ++i) {
        binding.tensor->given = value(x[i]) != request_->start[i];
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
      binding.set(index, first_use ? number : binding.get(index) + (number - request_->start[variable.offset + i]));
    }
  }
}

template <class T>
void Rollout<T>::set_signals() {
  for (const auto& [signal, pieces] : signals_) {
    detail::SignalAccess::choose(*signal, timeline().piece(pieces, tick_.base), pieces.count);
  }
}

template <class T>
void Rollout<T>::sample() {
  health_.guarded(tick_, [&] { request_->scores_scene ? scorer.score(tick_) : score_weights(); });
}

template <class T>
void Rollout<T>::score_weights() {
  const double tolerance = 2.0 * timeline().tolerance();
  const std::vector<double>& times = request_->times;
  for (auto time = std::lower_bound(times.begin(), times.end(), tick_.time - tolerance);
       time != times.end() && *time <= tick_.time + tolerance; ++time) {
    for (const Request::Weights& weights : request_->weights) {
      const Vector<T>& numbers = observer.read(weights.selection, buffer_);
      const double* row = &weights.rows->data[static_cast<std::size_t>(time - times.begin()) * numbers.size()];
      for (std::size_t i = 0; i < numbers.size(); ++i)
        scorer.total = add_scaled<T>(scorer.total, T(row[i]), numbers[i]);
    }
  }
}

template <class T>
void Rollout<T>::step() {
  blame.step = tick_.index;
  notes.time = tick_.time;
  health_.guarded(tick_, [&] {
    remember_states();
    move();
    let_models_step();
    keep_record();
    health_.check_step(tick_.index, tick_.index + 1 >= timeline().steps());
  });
  tick_ = timeline().next(tick_);
  set_signals();
}

template <class T>
void Rollout<T>::remember_states() {
  if (!assembly.stepping.empty()) self_stepping_.remember();
}

template <class T>
void Rollout<T>::move() {
  stepper.step(tick_);
  scorer.total += stepper.record.split_loss;
}

template <class T>
void Rollout<T>::let_models_step() {
  if (!assembly.stepping.empty()) self_stepping_.step(tick_.length);
}

template <class T>
void Rollout<T>::keep_record() {
  if (keeps_tallies_) update_tallies(assembly, stepper.record, tick_.length);
  if constexpr (!is_differentiated<T>) {
    touched_ = touched_ || stepper.record.touched;
    impacts_.add(stepper.record);
  }
}

template <class T>
void Rollout<T>::run() {
  for (sample(); !finished(); sample()) step();
}

template <class T>
Result Rollout<T>::result() {
  Result result{.loss = value(scorer.total), .warnings = assembly.schema().warnings};
  health_.guarded(tick_, [&] {
    std::size_t id = 0;
    for (const Entry& entry : assembly.schema().entries) {
      if (entry.quantity.role == Quantity::Role::state || entry.source.kind == Source::Kind::energy) {
        const Vector<T>& numbers = observer.read({id}, buffer_);
        if (!is_finite(numbers)) throw NotFinite{};
        result.final.emplace(entry.quantity.path, to_array(entry.quantity.shape, numbers));
      }
      ++id;
    }
  });
  result.impacts = impacts_.impacts(assembly.topology, notes);
  notes.append_to(result.warnings);
  return result;
}

template <class T>
void Rollout<T>::capture(Checkpoint& checkpoint) const {
  checkpoint.tick = tick_;
  checkpoint.cursor = stepper.cursor();
  checkpoint.counts = scorer.counts;
  checkpoint.numbers.clear();
  checkpoint.lasting.clear();
  if constexpr (!std::is_same_v<T, Jet>) {
    for (const Vector<T>* vector : state_)
      checkpoint.numbers.insert(checkpoint.numbers.end(), vector->values().begin(), vector->values().end());
  }
  for (const Lasting<T>& lasting : stepper.record.lasting) {
    Lasting<double>& kept = checkpoint.lasting.emplace_back(Lasting<double>{lasting.id, lasting.force});
    for (std::size_t i = 0; i < kept.state.size(); ++i) kept.state[i] = value(lasting.state[i]);
  }
}

template <class T>
void Rollout<T>::seek(const Checkpoint& checkpoint) {
  tick_ = checkpoint.tick;
  blame.step = tick_.index;
  stepper.seek(checkpoint.cursor);
  scorer.counts = checkpoint.counts;
  scorer.total = T(0.0);
  for (Part<T>* part : stepper.moving_parts()) ++part->stamp;
  stepper.record.clear();
  for (const Lasting<double>& lasting : checkpoint.lasting) {
    Lasting<T>& kept = stepper.record.lasting.emplace_back(Lasting<T>{lasting.id, lasting.force});
    for (std::size_t i = 0; i < kept.state.size(); ++i) kept.state[i] = T(lasting.state[i]);
  }
  set_signals();
}

template class Rollout<double>;
template class Rollout<Jet>;
template class Rollout<Var>;

}  // namespace saltus::inline rollout
