// The steps of a rollout: an even grid, or one that follows a recording's rows, cut wherever a loss needs an instant.
#pragma once

#include <cstddef>
#include <vector>

namespace saltus::inline scene {

/// A step boundary, and the step that starts there.
struct Tick {
  long index = 0;       ///< Counts steps, with the pieces of a cut step apart.
  long base = 0;        ///< The grid's step.
  std::size_t cut = 0;  ///< The next cut.
  double time = 0;      ///< s
  double length = 0;    ///< s, of the step from here; zero at the end.
  double before = 0;    ///< s, of the step that led here.
  bool ends_on_cut = false;

  bool last() const { return length == 0.0; }
};

/// How a signal's pieces are spread over time.
struct Pieces {
  std::size_t count = 1;
  double period = 0;  ///< s; zero if they span the rollout once.
  bool linear = false;
  bool by_row = false;  ///< One for each row of the recording being followed.
};

class Timeline {
 public:
  Timeline() = default;
  Timeline(double duration, long steps);
  /// Divides the time between each two rows evenly, into steps of at most `longest`. Times count from the first row.
  Timeline(const std::vector<double>& rows, double longest);

  /// Makes each time a boundary, unless steps may not be split.
  void cut_at(const std::vector<double>& times);
  void forbid_cuts() { whole_steps_ = true; }
  /// The nearest time that can be a boundary.
  double nearest(double time) const;

  double duration() const { return duration_; }
  long grid_steps() const { return steps_; }
  long steps() const { return steps_ + static_cast<long>(cuts_.size()); }
  /// s: times closer than this are the same.
  double tolerance() const { return tolerance_; }
  double grid_time(long base) const {
    return times_.empty() ? duration_ * (static_cast<double>(base) / static_cast<double>(steps_)) : times_[base];
  }

  struct Piece {
    std::size_t index = 0;
    double blend = 0;  ///< The share of the next piece.
  };
  /// What a signal holds during a step of the grid, or at the end.
  Piece piece(const Pieces& pieces, long base) const;

  Tick first() const { return measured({}); }
  Tick next(const Tick& tick) const;

 private:
  Tick measured(Tick tick) const;
  double nearest_on_grid(double time) const;

  double duration_ = 0, even_step_ = 0, tolerance_ = 0;
  long steps_ = 0;
  bool whole_steps_ = false;
  std::vector<double> times_;  ///< Empty if the grid is even.
  std::vector<std::size_t> rows_;
  std::vector<double> cuts_;
};

}  // namespace saltus::inline scene
