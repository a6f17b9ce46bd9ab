#include "jobs/solve/search.hpp"

#include <algorithm>
#include <cmath>

#include "base/ranks.hpp"

namespace saltus::inline jobs {

void Watch::report(const std::string& stage, double loss) {
  const std::lock_guard lock(mutex_);
  ++evaluations_;
  best_ = std::min(best_, loss);
  if (monitor_.progress) monitor_.progress({.stage = stage, .done = evaluations_, .loss = best_});
}

void Watch::forget_best() {
  const std::lock_guard lock(mutex_);
  best_ = std::numeric_limits<double>::infinity();
}

bool Watch::stop_requested() {
  const std::lock_guard lock(mutex_);
  stopped_ = stopped_ || (monitor_.stop_requested && monitor_.stop_requested());
  return stopped_;
}

Search::Search(Watch& watch, std::string stage, Point start, double loss, long iterations, bool on_all_ranks)
    : watch_(watch),
      stage_(std::move(stage)),
      best_(std::move(start)),
      best_loss_(loss),
      curve_{loss},
      iterations_left_(iterations),
      on_all_ranks_(on_all_ranks),
      resumed_loss_(loss) {}

void Search::record(std::span<const double> x, double loss) {
  ++evaluations_;
  if (loss < best_loss_) {
    best_.assign(x.begin(), x.end());
    best_loss_ = loss;
  }
  watch_.report(stage_, best_loss_);
}

void Search::reprice(double loss) {
  best_loss_ = loss;
  watch_.forget_best();
  resume();
}

void Search::move_to(std::span<const double> x, double loss) {
  best_ = Point(x.begin(), x.end());
  reprice(loss);
}

void Search::resume() {
  paused_ = false;
  resumed_at_ = curve_.size() - 1;
  resumed_loss_ = best_loss_;
}

void Search::end_iteration() {
  constexpr std::size_t most_snapshots = 32;
  --iterations_left_;
  const std::size_t now = curve_.size();
  curve_.push_back(best_loss_);

  const std::size_t window = std::max(levelling_.iterations, (now - resumed_at_) / 3);
  const double scale = std::min(std::abs(best_loss_), resumed_loss_ - best_loss_);
  levelled_ = paused_ = levelling_.tolerance > 0 && now - resumed_at_ > window &&
                        curve_[now - window] - best_loss_ <= levelling_.tolerance * scale;

  if (snapshots_.empty() || now % snapshot_stride_ != 0) return;
  snapshots_.emplace_back(now, best_);
  if (snapshots_.size() <= most_snapshots) return;
  snapshot_stride_ *= 2;
  std::erase_if(snapshots_, [&](const auto& snapshot) { return snapshot.first % snapshot_stride_ != 0; });
}

bool Search::running() {
  if (stop_ != Stop::converged || paused_) return false;
  const bool asked = watch_.stop_requested();
  if (on_all_ranks_ ? on_any_rank(asked) : asked) {
    stop_ = Stop::interrupted;
  } else if (iterations_left_ <= 0) {
    stop_ = Stop::iteration_limit;
  }
  return stop_ == Stop::converged;
}

void Search::fail(std::string why) {
  if (stop_ != Stop::converged) return;
  stop_ = Stop::failed;
  failure_ = std::move(why);
}

}  // namespace saltus::inline jobs
