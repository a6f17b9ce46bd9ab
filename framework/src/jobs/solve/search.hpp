// The book-keeping of a minimisation. Ceres hands back its starting point when a kink stops it, so the best point
// is kept here, as it is evaluated.
#pragma once

#include <limits>
#include <mutex>
#include <saltus/optimize.hpp>
#include <span>
#include <string>

#include "jobs/solve/space.hpp"

namespace saltus::inline jobs {

/// The caller's Monitor, made safe for all the searches of one job.
class Watch {
 public:
  explicit Watch(Monitor monitor) : monitor_(std::move(monitor)) {}

  /// Counts one evaluation.
  void report(const std::string& stage, double loss);
  /// For when the loss changes its meaning, as between the stages of a fit.
  void forget_best();
  /// Once true, always true.
  bool stop_requested();

 private:
  Monitor monitor_;
  std::mutex mutex_;
  long evaluations_ = 0;
  double best_ = std::numeric_limits<double>::infinity();
  bool stopped_ = false;
};

/// A loss is level once the last third of the iterations, and at least `iterations` of them, have gained less than
/// `tolerance` times the loss, and times what all of them have gained.
struct Levelling {
  double tolerance = 0;
  std::size_t iterations = 30;
};

/// One descent from one start. The minimisers continue it from its best point, so several may take turns.
class Search {
 public:
  /// With `on_all_ranks`, every rank runs this same search, and they stop together.
  Search(Watch& watch, std::string stage, Point start, double loss, long iterations, bool on_all_ranks = false);

  const Point& best() const { return best_; }
  double best_loss() const { return best_loss_; }
  const std::vector<double>& curve() const { return curve_; }
  long evaluations() const { return evaluations_; }
  long iterations_left() const { return iterations_left_; }

  /// Counts an evaluation; an infinite loss is a rejected point.
  void record(std::span<const double> x, double loss);
  /// For when the loss changes its meaning: the best point stays, at this loss.
  void reprice(double loss);
  /// Makes this the best point, whatever its loss.
  void move_to(std::span<const double> x, double loss);
  void end_iteration();
  /// False once the iterations are used up, the loss is level, the caller asks to stop, or fail() was called.
  bool running();
  void fail(std::string why);
  /// Adds to the iterations that are left; a negative count keeps some back.
  void grant(long iterations) {
    iterations_left_ += iterations;
    if (stop_ == Stop::iteration_limit && iterations_left_ > 0) stop_ = Stop::converged;
  }
  /// Ends it as if none were left.
  void use_up_iterations() { stop_ = stop_ == Stop::converged ? Stop::iteration_limit : stop_; }

  void stop_when_level(const Levelling& levelling) { levelling_ = levelling; }
  /// Lets it run again after a level loss.
  void resume();
  /// Whether the latest descent ended so.
  bool levelled() const { return levelled_; }

  /// From now on it keeps the best point after some of the iterations, evenly spread.
  void keep_snapshots() { snapshots_ = {{0, best_}}; }
  const std::vector<std::pair<std::size_t, Point>>& snapshots() const { return snapshots_; }

  /// Stop::converged unless running() gave false for another reason than a level loss.
  Stop stop() const { return stop_; }
  const std::string& failure() const { return failure_; }

 private:
  Watch& watch_;
  std::string stage_, failure_;
  Point best_;
  double best_loss_;
  std::vector<double> curve_;
  long iterations_left_, evaluations_ = 0;
  bool on_all_ranks_;
  Stop stop_ = Stop::converged;

  Levelling levelling_;
  std::size_t resumed_at_ = 0;  ///< In the curve.
  double resumed_loss_;
  bool paused_ = false, levelled_ = false;
  std::vector<std::pair<std::size_t, Point>> snapshots_;
  std::size_t snapshot_stride_ = 1;
};

}  // namespace saltus::inline jobs
