#include "rollout/rollout.hpp"

#include "rollout/loss_warnings.hpp"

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
void Rollout<T>::start(const Request& request, const Vector<T>& x, RolloutLog& log, bool recording) {
  request_ = &request;
  if (!request.times.empty()) {
    cut_timeline_ = engine.assembly.timeline;
    cut_timeline_.cut_at(request.times);
  }
  tick_ = timeline().first();
  impacts_.clear();
  touched_ = tilted_ = false;
  approximate_steps_ = 0;
  engine.start(request, x, timeline(), log, recording);

  if constexpr (!is_differentiated<T>) speeds_.start(engine.assembly);
  scorer.start(request.penalty);
  if (scorer.memory.size() > 0) engine.vectors.push_back(&scorer.memory);
  Island<T>& island = engine.stepper.island();
  island.trapezoid_shift = nullptr;
  if (request.scores_scene && engine.stepper.has_contact() && scorer.minds_impacts()) {
    island.trapezoid_shift = [this](const T& time) { return scorer.trapezoid_shift(tick_, time); };
    scorer.only_squares = false;
  }
}

template <class T>
void Rollout<T>::sample() {
  engine.health.guarded(tick_, [&] { request_->scores_scene ? scorer.score(tick_) : score_weights(); });
}

template <class T>
void Rollout<T>::score_weights() {
  const double tolerance = 2.0 * timeline().tolerance();
  const std::vector<double>& times = request_->times;
  for (auto time = std::lower_bound(times.begin(), times.end(), tick_.time - tolerance);
       time != times.end() && *time <= tick_.time + tolerance; ++time) {
    for (const Request::Weights& weights : request_->weights) {
      const Vector<T>& numbers = engine.observer.read(weights.selection, buffer_);
      const double* row = &weights.rows->data[static_cast<std::size_t>(time - times.begin()) * numbers.size()];
      for (std::size_t i = 0; i < numbers.size(); ++i)
        scorer.total = add_scaled<T>(scorer.total, T(row[i]), numbers[i]);
    }
  }
}

template <class T>
void Rollout<T>::step() {
  engine.step(tick_, tick_.index + 1 >= timeline().steps());
  keep_record(engine.stepper.record);
  tick_ = timeline().next(tick_);
  engine.set_signals(tick_.base);
}

template <class T>
void Rollout<T>::keep_record(const StepRecord<T>& record) {
  tilted_ = tilted_ || record.tilted;
  scorer.correct_for_impacts(record.split_loss);
  if constexpr (!is_differentiated<T>) {
    touched_ = touched_ || record.touched;
    approximate_steps_ += record.approximate ? 1 : 0;
    impacts_.add(record);
    speeds_.look(tick_.time + tick_.length);
  }
}

template <class T>
void Rollout<T>::run() {
  for (sample(); !finished(); sample()) step();
}

template <class T>
Result Rollout<T>::result() {
  const Assembly<T>& assembly = engine.assembly;
  Result result{
      .loss = value(scorer.total), .approximate_steps = approximate_steps_, .warnings = assembly.schema().warnings};
  engine.health.guarded(tick_, [&] {
    std::size_t id = 0;
    for (const Entry& entry : assembly.schema().entries) {
      if (entry.quantity.role == Quantity::Role::state || entry.source.kind == Source::Kind::energy) {
        const Vector<T>& numbers = engine.observer.read({id}, buffer_);
        if (!is_finite(numbers)) throw NotFinite{};
        result.final.emplace(entry.quantity.path, to_array(entry.quantity.shape, numbers));
      }
      ++id;
    }
  });
  for (std::size_t i = 0; request_->scores_scene && i < assembly.losses.size(); ++i) {
    const std::string& name = assembly.losses[i].section->name();
    const auto& account = scorer.accounts[i];
    assembly.losses[i].is_constraint ? result.violation[name] = account.violation : result.losses[name] = account.loss;
  }
  result.impacts = impacts_.impacts(assembly.topology, engine.notes);
  engine.notes.append_to(result.warnings);
  if constexpr (!is_differentiated<T>) {
    speeds_.append_to(result.warnings);
    if (request_->scores_scene) warn_of_forces_at_impacts(assembly, result);
  }
  return result;
}

template <class T>
void Rollout<T>::capture(Checkpoint& checkpoint) const {
  checkpoint.tick = tick_;
  checkpoint.cursor = engine.stepper.cursor();
  checkpoint.counts = scorer.counts;
  engine.capture(checkpoint.state);
}

template <class T>
void Rollout<T>::seek(const Checkpoint& checkpoint) {
  tick_ = checkpoint.tick;
  engine.blame.step = tick_.index;
  engine.resume(checkpoint.state.contacts, checkpoint.cursor);
  engine.set_signals(tick_.base);
  scorer.counts = checkpoint.counts;
  scorer.total = T(0.0);
}

template class Rollout<double>;
template class Rollout<Jet>;
template class Rollout<Var>;

}  // namespace saltus::inline rollout
