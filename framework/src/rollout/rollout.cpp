#include "rollout/rollout.hpp"

#include "rollout/finite.hpp"

namespace saltus {
namespace {

constexpr std::size_t most_listed_impacts = 1'000'000;
/// A long vector is checked for NaN on every so many steps, and at the end.
constexpr std::size_t long_vector = 256;
constexpr long long_check_period = 16;

template <class T>
Array to_array(const Extents& shape, const Vector<T>& numbers) {
  Array array(shape, std::vector<double>(numbers.size()));
  for (std::size_t i = 0; i < numbers.size(); ++i) array[i] = value(numbers[i]);
  return array;
}

std::array<std::size_t, 2> parts_of(const Topology& topology, const ContactId& id) {
  if (id.second == ContactId::no_shape) return {topology.rows[id.first].part, topology.rows[id.first].part};
  return {topology.shapes[id.first].part, topology.shapes[id.second].part};
}

std::array<std::string, 2> names_of(const Topology& topology, const ContactId& id) {
  if (id.second != ContactId::no_shape) return {topology.shape_name(id.first), topology.shape_name(id.second)};
  const PartInfo& part = *topology.parts[topology.rows[id.first].part];
  return {part.name, part.name + '.' + part.rows[topology.rows[id.first].local].name};
}

}  // namespace

template <class T>
Rollout<T>::Rollout(const SceneSource& source)
    : assembly(source),
      mechanics(assembly, blame),
      observer(assembly, mechanics),
      stepper(assembly, mechanics, blame, notes),
      scorer(assembly, observer, blame),
      self_stepping_(assembly, observer, blame) {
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
template <class Stage>
void Rollout<T>::guarded(Stage stage) {
  try {
    stage();
  } catch (const InputError&) {
    throw;
  } catch (const NotFinite&) {
    fail_not_finite();
  } catch (const std::exception& error) {
    throw JobError(fmt::format("{} failed in step {}, at t = {:.6g} s: {}",
                               blame.plugin != nullptr ? *blame.plugin : "a plugin", tick_.index, tick_.time,
                               error.what()));
  }
}

template <class T>
void Rollout<T>::fail_not_finite() const {
  const std::string where = fmt::format("{} gave a {} that is not finite in step {}, at t = {:.6g} s",
                                        blame.plugin != nullptr ? *blame.plugin : "a plugin",
                                        std::is_same_v<T, Jet> ? "derivative" : "number", tick_.index, tick_.time);
  if (std::is_same_v<T, Jet>)
    throw JobError(where + "; the motion may be chaotic, or the law may take sqrt(0) or divide by zero");
  throw JobError(fmt::format("{}; {}", where,
                             step_advice_.empty()
                                 ? "if the motion diverged, raise world.steps or lower the stiffness and the forces"
                                 : step_advice_));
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
  hits_.clear();
  step_advice_.clear();
  touched_ = false;
  keeps_tallies_ = losses_read_tallies_ || request.keeps_tallies;

  guarded([&] {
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
    if constexpr (!is_differentiated<T>) check_step_length(true);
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

struct detail::SignalAccess {
  template <class T>
  static void choose(Signal<T>& signal, const Timeline::Piece& now, std::size_t count) {
    signal.current_ = now.index * signal.width;
    signal.next_ = (now.index + 1 < count ? now.index + 1 : 0) * signal.width;
    signal.blend_ = now.blend;
  }
};

template <class T>
void Rollout<T>::set_signals() {
  for (const auto& [signal, pieces] : signals_) {
    detail::SignalAccess::choose(*signal, timeline().piece(pieces, tick_.base), pieces.count);
  }
}

/// Later in the rollout only parts with a free rotation are asked, since an impact can spin one up.
template <class T>
void Rollout<T>::check_step_length(bool at_start) {
  const double h = assembly.reading.duration / static_cast<double>(assembly.reading.steps);
  Coupling<T>& state = mechanics.at_current_state();
  for (Part<T>* part : stepper.moving_parts()) {
    if (!at_start && (part->exerts || part->position_count == part->velocity_count)) continue;
    blame.enter(&part->label);
    const double longest = part->model->longest_step(state);
    // The limit is an estimate from the safe side, so only far beyond it is divergence certain.
    const bool diverges = h > (at_start ? 2.0 : 8.0) * longest;
    if (!(h > longest) || (!diverges && !step_advice_.empty())) continue;
    step_advice_ = fmt::format(
        "a step of {:.3g} s is too long for the stiffness, the damping or the spin of {}; set world.steps to {:.0f} or "
        "more",
        h, part->name, std::ceil(1.1 * assembly.reading.duration / longest));
    if (diverges) throw JobError("the motion would diverge: " + step_advice_);
    notes.warn(step_advice_);
  }
}

template <class T>
void Rollout<T>::sample() {
  guarded([&] { request_->scores_scene ? scorer.score(tick_) : score_weights(); });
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
  guarded([&] {
    const bool self_steps = !assembly.stepping.empty();
    if (self_steps) self_stepping_.remember();
    stepper.step(tick_);
    scorer.total += stepper.record.split_loss;
    if (self_steps) self_stepping_.step(tick_.length);
    if (keeps_tallies_) update_tallies();
    if constexpr (!std::is_same_v<T, Var>) check_state();
    if constexpr (!is_differentiated<T>) {
      if (!stepper.record.hits.empty() || tick_.index % long_check_period == 0) check_step_length(false);
    }
  });
  if constexpr (!is_differentiated<T>) {
    const StepRecord<T>& record = stepper.record;
    touched_ = touched_ || record.touched;
    if (!record.hits.empty() && hits_.size() < most_listed_impacts)
      hits_.insert(hits_.end(), record.hits.begin(), record.hits.end());
  }
  tick_ = timeline().next(tick_);
  set_signals();
}

template <class T>
void Rollout<T>::run() {
  for (sample(); !finished(); sample()) step();
}

template <class T>
[[gnu::flatten]] void Rollout<T>::check_state() {
  const bool thorough = tick_.index % long_check_period == 0 || tick_.index + 1 >= timeline().steps();
  const auto check = [&](const Vector<T>& numbers, const Part<T>& owner) {
    if ((!thorough && numbers.size() >= long_vector) || is_finite(numbers)) return;
    blame.plugin = &owner.label;
    throw NotFinite{};
  };
  for (const Part<T>* part : stepper.moving_parts()) {
    check(part->v[0], *part);
    check(part->q[0], *part);
  }
  for (const Field<T>& field : assembly.fields) check(field.now, assembly.parts[field.part]);
}

template <class T>
void Rollout<T>::update_tallies() {
  for (Part<T>& part : assembly.parts) {
    for (std::size_t axis = 0; axis < 3; ++axis) part.tally.set(axis, T(0.0));
  }
  for (const auto& push : stepper.record.pushes) {
    const auto [first, second] = parts_of(assembly.topology, push.id);
    for (std::size_t axis = 0; first != second && axis < 3; ++axis) {
      const T force = push.impulse[axis] / tick_.length;
      assembly.parts[first].tally.add(axis, -force);
      assembly.parts[second].tally.add(axis, force);
    }
  }
  for (const auto& hit : stepper.record.hits) {
    for (const std::size_t part : parts_of(assembly.topology, hit.id)) {
      assembly.parts[part].tally.set(tally_time, hit.time);
      assembly.parts[part].tally.set(tally_impulse, hit.impulse);
    }
  }
}

template <class T>
Result Rollout<T>::result() {
  Result result{.loss = value(scorer.total), .warnings = assembly.schema().warnings};
  std::size_t id = 0;
  for (const Entry& entry : assembly.schema().entries) {
    if (entry.quantity.role == Quantity::Role::state || entry.source.kind == Source::Kind::energy) {
      result.final.emplace(entry.quantity.path, to_array(entry.quantity.shape, observer.read({id}, buffer_)));
    }
    ++id;
  }
  for (const auto& hit : hits_) {
    result.impacts.push_back({value(hit.time), names_of(assembly.topology, hit.id), value(hit.impulse), hit.speed,
                              hit.traits.grazing, hit.traits.simultaneous});
  }
  // Islands take their steps one after another.
  std::stable_sort(result.impacts.begin(), result.impacts.end(),
                   [](const Impact& a, const Impact& b) { return a.time < b.time; });
  if (hits_.size() >= most_listed_impacts) notes.warn("only the first million impacts are listed");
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

}  // namespace saltus
