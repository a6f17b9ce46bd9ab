#include "rollout/scorer.hpp"

#include "autodiff/finite.hpp"

namespace saltus::inline rollout {
namespace {

bool is_split_by_impacts(const Schedule& schedule) {
  return schedule.kind == Schedule::Kind::mean && schedule.reads_jump;
}

/// The share of a step that its start stands for in a mean: half, unless all that is read is constant over steps.
double share_of_start(const Schedule& schedule) {
  if (schedule.reads_other || schedule.reads_signal == schedule.reads_force) return 0.5;
  return schedule.reads_signal ? 1.0 : 0.0;
}

}  // namespace

template <class T>
void Scorer<T>::start() {
  total = T(0.0);
  residuals.clear();
  channels.clear();
  only_squares = true;
  counts.assign(assembly_.losses.size(), 0);
}

template <class T>
void Scorer<T>::score(const Tick& tick) {
  const double tolerance = 2.0 * assembly_.timeline.tolerance();
  std::size_t* count = counts.data();
  for (LossPart<T>& part : assembly_.losses) {
    const std::vector<double>& times = part.schedule.times;
    switch (part.schedule.kind) {
      case Schedule::Kind::instants:
        while (*count < times.size() && times[*count] <= tick.time + tolerance)
          evaluate(part, *count, 1.0 / static_cast<double>(times.size()));
        break;
      case Schedule::Kind::integral:
        if (!tick.last()) evaluate(part, *count, tick.length);
        break;
      case Schedule::Kind::mean:
        if (tick.time >= times[0] - tolerance && tick.time <= times[1] + tolerance) {
          const double before = tick.time > times[0] + tolerance ? tick.before : 0.0;
          const double after = tick.time < times[1] - tolerance ? tick.length : 0.0;
          const double lean = share_of_start(part.schedule);
          evaluate(part, *count, ((1.0 - lean) * before + lean * after) / (times[1] - times[0]));
        }
        break;
    }
    ++count;
  }
}

template <class T>
bool Scorer<T>::minds_impacts() const {
  return std::any_of(assembly_.losses.begin(), assembly_.losses.end(),
                     [](const LossPart<T>& part) { return is_split_by_impacts(part.schedule); });
}

template <class T>
T Scorer<T>::lopsidedness(const Tick& tick, const T& time) {
  const double middle = tick.time + 0.5 * tick.length;
  const std::string* caller = blame_.plugin;
  const bool collected = std::exchange(collects, false);
  T rate(0.0);
  for (LossPart<T>& part : assembly_.losses) {
    const std::vector<double>& times = part.schedule.times;
    if (!is_split_by_impacts(part.schedule) || middle < times[0] || middle > times[1]) continue;
    blame_.enter(&part.label);
    sum_ = T(0.0);
    part.loss->evaluate(*this);
    rate += part.weight * sum_ / (times[1] - times[0]);
  }
  collects = collected;
  blame_.enter(caller);
  return rate * (time - middle);
}

template <class T>
void Scorer<T>::evaluate(LossPart<T>& part, std::size_t& count, double share) {
  blame_.enter(&part.label);
  const T weight = share * part.weight;
  if (collects) root_weight_ = value(weight) > 0.0 ? sqrt(weight) : T(0.0);
  only_squares = only_squares && value(weight) >= 0.0;
  index_ = count++;
  sum_ = T(0.0);
  part.loss->evaluate(*this);
  for (auto channel = static_cast<std::size_t>(&count - counts.data()); channels.size() < residuals.size();) {
    channels.push_back(std::exchange(channel, channel + counts.size()));
  }
  total = add_scaled(total, weight, sum_);
  require_finite(total);
}

template <class T>
void Scorer<T>::square(const T& residual) {
  sum_ += residual * residual;
  if (collects) residuals.push_back(root_weight_ * residual);
}

template <class T>
void Scorer<T>::square(const Vector<T>& many) {
  sum_ += dot(many, many);
  for (std::size_t i = 0; collects && i < many.size(); ++i) residuals.push_back(root_weight_ * many[i]);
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
