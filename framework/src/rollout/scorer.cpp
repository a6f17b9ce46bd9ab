#include "rollout/scorer.hpp"

#include <fmt/format.h>

#include "autodiff/finite.hpp"

namespace saltus::inline rollout {
namespace {

template <class T>
bool is_split_by_impacts(const LossPart<T>& part) {
  const Schedule& schedule = part.schedule;
  return schedule.kind == Schedule::Kind::mean && schedule.reads_jump && !schedule.greatest && !part.is_constraint;
}

/// The share of a step that its start stands for in a mean: half, unless all that is read is constant over steps.
double share_of_start(const Schedule& schedule) {
  if (schedule.reads_other || schedule.reads_signal == schedule.reads_force) return 0.5;
  return schedule.reads_signal ? 1.0 : 0.0;
}

}  // namespace

template <class T>
Scorer<T>::Scorer(Assembly<T>& assembly, Observer<T>& observer, Blame& blame)
    : assembly_(assembly), observer_(observer), blame_(blame) {
  for (const LossPart<T>& part : assembly.losses) {
    const std::size_t loss = peak_offsets_.size();
    peak_offsets_.push_back(memory_size_);
    if (part.schedule.greatest) kept_.push_back({loss, memory_size_++, 1});
    for (const std::size_t probe : part.schedule.rates) special_[probe].is_rate = true;
    for (const auto& [probe, time] : part.schedule.held) {
      special_[probe].offset = memory_size_;
      kept_.push_back({loss, memory_size_, element_count(assembly.probes[probe].quantity.shape_in_time), time});
      memory_size_ += kept_.back().count;
    }
  }
}

template <class T>
void Scorer<T>::start(const Penalty& penalty) {
  penalty_ = &penalty;
  total = T(0.0);
  residuals.clear();
  channels.clear();
  only_squares = true;
  counts.assign(assembly_.losses.size(), 0);
  accounts.assign(assembly_.losses.size(), {});
  memory.reset(memory_size_);
  impact_side_ = 1;
}

template <class T>
void Scorer<T>::score(const Tick& tick) {
  const double tolerance = 2.0 * assembly_.timeline.tolerance();
  step_ = tick.base;
  std::size_t loss = 0;
  for (const LossPart<T>& part : assembly_.losses) {
    if (!part.schedule.held.empty()) hold_values(part, tick);
    const std::vector<double>& times = part.schedule.times;
    switch (part.schedule.kind) {
      case Schedule::Kind::instants:
        while (counts[loss] < times.size() && times[counts[loss]] <= tick.time + tolerance)
          evaluate(loss, 1.0 / static_cast<double>(times.size()));
        break;
      case Schedule::Kind::integral:
        if (!tick.last()) evaluate(loss, tick.length);
        break;
      case Schedule::Kind::mean:
        if (tick.time >= times[0] - tolerance && tick.time <= times[1] + tolerance) {
          const double before = tick.time > times[0] + tolerance ? tick.before : 0.0;
          const double after = tick.time < times[1] - tolerance ? tick.length : 0.0;
          const double lean = share_of_start(part.schedule);
          evaluate(loss, ((1.0 - lean) * before + lean * after) / (times[1] - times[0]));
        }
        break;
    }
    ++loss;
  }
}

template <class T>
void Scorer<T>::hold_values(const LossPart<T>& part, const Tick& tick) {
  for (const auto& [probe, time] : part.schedule.held) {
    if (std::abs(tick.time - time) > 2.0 * assembly_.timeline.tolerance()) continue;
    Special& held = special_.at(probe);
    const Vector<T>& numbers = observer_.read(assembly_.probes[probe], held.buffer);
    for (std::size_t i = 0; i < numbers.size(); ++i) memory.set(held.offset + i, numbers[i]);
  }
}

template <class T>
const Vector<T>& Scorer<T>::read(const Probe& probe) {
  const auto found = special_.find(probe.id);
  if (found == special_.end()) return observer_.read(probe);
  auto& [is_rate, offset, buffer] = found->second;
  buffer.reset(element_count(probe.quantity.shape_in_time));
  if (is_rate) read_rate(assembly_.probes[probe.id], buffer);
  for (std::size_t i = 0; !is_rate && i < buffer.size(); ++i) buffer.set(i, memory[offset + i]);
  return buffer;
}

/// The last piece has none, unless the pieces repeat.
template <class T>
void Scorer<T>::read_rate(const Selection& signal, Vector<T>& rate) const {
  const Pieces& pieces = assembly_.schema().entries[signal.entry].pieces;
  const std::size_t now = assembly_.timeline.piece(pieces, step_).index, next = (now + 1) % pieces.count;
  const bool repeats = pieces.period > 0;
  if (next == 0 && !repeats) return;
  const auto intervals = static_cast<double>(pieces.count - (pieces.linear && !repeats ? 1 : 0));
  const double spacing = (repeats ? pieces.period : assembly_.timeline.duration()) / intervals;
  const Signal<T>& values = *assembly_.bindings[signal.entry].signal;
  for (std::size_t i = 0; i < rate.size(); ++i) {
    const std::size_t column = signal.index(i);
    rate.set(i, (values.pieces[next * values.width + column] - values.pieces[now * values.width + column]) / spacing);
  }
}

template <class T>
bool Scorer<T>::minds_impacts() const {
  return std::ranges::any_of(assembly_.losses, is_split_by_impacts<T>);
}

template <class T>
T Scorer<T>::trapezoid_shift(const Tick& tick, const T& time) {
  const double middle = tick.time + 0.5 * tick.length, side = std::exchange(impact_side_, -impact_side_);
  const std::string* caller = blame_.plugin;
  const bool collected = std::exchange(collects, false);
  T sum(0.0);
  for (std::size_t loss = 0; loss < assembly_.losses.size(); ++loss) {
    const LossPart<T>& part = assembly_.losses[loss];
    const std::vector<double>& times = part.schedule.times;
    if (!is_split_by_impacts(part) || middle < times[0] || middle > times[1]) continue;
    call(loss);
    const T own = part.weight * sum_ * (time - middle) / (times[1] - times[0]);
    accounts[loss].pending += side * value(own);
    sum += own;
  }
  collects = collected;
  blame_.enter(caller);
  return sum;
}

template <class T>
void Scorer<T>::correct_for_impacts(const T& correction) {
  total += correction;
  if (value(correction) == 0.0) return;
  // In proportion, since the engine may have tried a part of the step more than once.
  double pending = 0;
  for (const Account& account : accounts) pending += account.pending;
  for (Account& account : accounts) {
    if (pending != 0) account.loss += value(correction) * std::exchange(account.pending, 0.0) / pending;
  }
}

template <class T>
void Scorer<T>::call(std::size_t loss) {
  LossPart<T>& part = assembly_.losses[loss];
  blame_.enter(&part.label);
  loss_ = loss;
  place_ = 0;
  sum_ = T(0.0);
  part.loss->evaluate(*this);
  if (part.weights.size() > 0 && place_ != part.weights.size()) {
    part.section->fail("weight", fmt::format("has {} numbers, but this loss has {} squares at each instant; give one "
                                             "number for all, or one for each square",
                                             part.weights.size(), place_));
  }
}

template <class T>
void Scorer<T>::evaluate(std::size_t loss, double share) {
  const LossPart<T>& part = assembly_.losses[loss];
  const bool greatest = part.schedule.greatest;
  const T weight = (part.is_constraint ? penalty_->weight : greatest ? 1.0 : share) * part.weight;
  if (collects) root_weight_ = value(weight) > 0.0 ? sqrt(weight) : T(0.0);
  only_squares = only_squares && value(weight) >= 0.0 && !greatest;
  index_ = counts[loss]++;
  call(loss);
  for (std::size_t channel = loss; channels.size() < residuals.size(); channel += counts.size())
    channels.push_back(channel);
  if (greatest) {  // The total takes each rise of the record.
    const T record = memory[peak_offsets_[loss]];
    if (index_ > 0 && value(sum_) <= value(record)) return;
    memory.set(peak_offsets_[loss], sum_);
    sum_ -= record;
  }
  total = add_scaled(total, weight, sum_);
  require_finite(total);
  accounts[loss].loss += value(weight) * value(sum_);
  accounts[loss].misses.width = place_;
}

template <class T>
void Scorer<T>::add_square(const T& residual) {
  const Tensor<T>& weights = assembly_.losses[loss_].weights;
  const std::size_t place = place_++;
  if (place >= weights.size()) {
    sum_ += residual * residual;
    if (collects) residuals.push_back(root_weight_ * residual);
    return;
  }
  const T weight = weights[place];
  sum_ += weight * residual * residual;
  if (collects) residuals.push_back(value(weight) > 0.0 ? root_weight_ * sqrt(weight) * residual : T(0.0));
}

template <class T>
double Scorer<T>::shift() const {
  if (penalty_->shifts.empty()) return 0;
  const Misses& shifts = penalty_->shifts[loss_];
  return shifts.numbers.at(index_ * shifts.width + place_);
}

template <class T>
void Scorer<T>::add_miss(double violation, const T& shifted) {
  if constexpr (!is_differentiated<T>) {
    Account& account = accounts[loss_];
    account.violation = std::max(account.violation, std::abs(violation));
    account.misses.numbers.push_back(shifted);
  }
  add_square(shifted);
}

template <class T>
void Scorer<T>::square(const T& residual) {
  assembly_.losses[loss_].is_constraint ? add_miss(value(residual), residual + shift()) : add_square(residual);
}

template <class T>
void Scorer<T>::square(const Vector<T>& many) {
  const LossPart<T>& part = assembly_.losses[loss_];
  if (part.is_constraint || part.weights.size() > 0) {
    for (std::size_t i = 0; i < many.size(); ++i) square(many[i]);
    return;
  }
  sum_ += dot(many, many);
  for (std::size_t i = 0; collects && i < many.size(); ++i) residuals.push_back(root_weight_ * many[i]);
}

template <class T>
void Scorer<T>::square_outside(const T& number, const T& lower, const T& upper) {
  const auto outside = [&](const T& x) { return x - smaller(larger(x, lower), upper); };
  if (!assembly_.losses[loss_].is_constraint) return add_square(outside(number));
  add_miss(value(outside(number)), outside(number + shift()));
}

template <class T>
void Scorer<T>::add(const T& term) {
  sum_ += term;
  only_squares = false;
}

template class Scorer<double>;
template class Scorer<Jet>;
template class Scorer<Var>;

}  // namespace saltus::inline rollout
