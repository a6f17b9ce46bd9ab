#include "scene/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <saltus/error.hpp>

#include "base/limits.hpp"

namespace saltus::inline scene {
namespace {

/// Times in a file are rounded. A step this much too long is not worth one more.
constexpr double rounding = 1e-3;

}  // namespace

Timeline::Timeline(double duration, long steps)
    : duration_(duration),
      even_step_(duration / static_cast<double>(steps)),
      tolerance_(std::max(1e-9 * even_step_, 1e-14 * duration)),
      steps_(steps) {}

Timeline::Timeline(const std::vector<double>& rows, double longest)
    : duration_(rows.back() - rows.front()), tolerance_(std::max(1e-9 * longest, 1e-14 * duration_)) {
  if (duration_ / longest > most_recorded_steps) {
    throw InputError(
        fmt::format("a recording of {} s needs more than {} steps of {} s; check the unit of its time, or "
                    "set [recording] horizon",
                    duration_, most_recorded_steps, longest));
  }
  for (std::size_t row = 0; row + 1 < rows.size(); ++row) {
    const double from = rows[row] - rows.front();
    const double span = rows[row + 1] - rows[row];
    const long count = std::max(1L, std::lround(std::ceil(span / longest * (1.0 - rounding))));
    for (long k = 0; k < count; ++k) {
      times_.push_back(from + span * static_cast<double>(k) / static_cast<double>(count));
      rows_.push_back(row);
    }
  }
  steps_ = static_cast<long>(times_.size());
  times_.push_back(duration_);
  rows_.push_back(rows.size() - 1);
}

double Timeline::nearest_on_grid(double time) const {
  if (times_.empty()) return grid_time(std::clamp(std::lround(time / even_step_), 0L, steps_));
  const auto after = std::lower_bound(times_.begin() + 1, times_.end() - 1, time);
  return *after - time < time - after[-1] ? *after : after[-1];
}

double Timeline::nearest(double time) const {
  return whole_steps_ ? nearest_on_grid(time) : std::clamp(time, 0.0, duration_);
}

void Timeline::cut_at(const std::vector<double>& times) {
  if (whole_steps_) return;
  for (const double time : times) {
    if (time > 0.0 && time < duration_ && std::abs(time - nearest_on_grid(time)) > tolerance_) cuts_.push_back(time);
  }
  std::sort(cuts_.begin(), cuts_.end());
  cuts_.erase(std::unique(cuts_.begin(), cuts_.end(), [&](double a, double b) { return b - a <= tolerance_; }),
              cuts_.end());
}

Timeline::Piece Timeline::piece(const Pieces& pieces, long base) const {
  if (pieces.by_row) return {rows_[base]};
  const long step = std::min(base, steps_ - 1);
  if (pieces.period == 0.0 && !pieces.linear)
    return {static_cast<std::size_t>(step) * pieces.count / static_cast<std::size_t>(steps_)};
  const auto count = static_cast<double>(pieces.count);
  if (!pieces.linear)
    return {static_cast<std::size_t>((grid_time(step) + tolerance_) / pieces.period * count) % pieces.count};
  // Linear pieces are knots. They span the whole rollout, or the period with the last leading back to the first.
  const double middle = 0.5 * (grid_time(step) + grid_time(step + 1));
  const double place =
      pieces.period == 0.0 ? middle / duration_ * (count - 1.0) : std::fmod(middle / pieces.period, 1.0) * count;
  const std::size_t index = std::min(static_cast<std::size_t>(place), pieces.count - 1);
  return {index, place - static_cast<double>(index)};
}

Tick Timeline::next(const Tick& tick) const {
  if (times_.empty() && cuts_.empty()) {
    const long base = tick.base + 1;
    return {base, base, 0, grid_time(base), base == steps_ ? 0.0 : even_step_, even_step_};
  }
  Tick after{.index = tick.index + 1, .base = tick.base, .cut = tick.cut, .before = tick.length};
  after.time = tick.ends_on_cut ? cuts_[after.cut++] : grid_time(++after.base);
  return measured(after);
}

Tick Timeline::measured(Tick tick) const {
  if (tick.base == steps_) return tick;
  if (times_.empty() && cuts_.empty()) {
    tick.length = even_step_;
    return tick;
  }
  const double end = grid_time(tick.base + 1);
  tick.ends_on_cut = tick.cut < cuts_.size() && cuts_[tick.cut] < end;
  tick.length = (tick.ends_on_cut ? cuts_[tick.cut] : end) - tick.time;
  return tick;
}

}  // namespace saltus::inline scene
