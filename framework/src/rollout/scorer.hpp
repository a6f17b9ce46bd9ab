// Adds up the scene's losses, and measures its constraints, as the rollout passes their instants.
#pragma once

#include "engine/observer.hpp"
#include "rollout/penalty.hpp"

namespace saltus::inline rollout {

template <class T>
class Scorer final : public Cost<T> {
 public:
  Scorer(Assembly<T>& assembly, Observer<T>& observer, Blame& blame);

  T total{};
  /// If set, `residuals` gets each square's root, weighted, for Levenberg-Marquardt.
  bool collects = false;
  std::vector<T> residuals;
  /// For each residual: the same for those that one loss gives in the same place at each of its instants.
  std::vector<std::size_t> channels;
  bool only_squares = true;

  // Part of the state.
  std::vector<std::size_t> counts;  ///< How many instants of each loss have passed.
  Vector<T> memory;                 ///< Values held from an earlier time, and the greatest so far of each peak.

  /// Of the pass in doubles, for each loss or constraint.
  struct Account {
    double loss = 0, violation = 0;
    double pending = 0;  ///< Its part of the current step's impact corrections.
    Misses misses;
  };
  std::vector<Account> accounts;

  /// What `memory` holds.
  struct Kept {
    std::size_t loss = 0, offset = 0, count = 0;
    std::optional<double> time;  ///< s, at which a held value is taken; none for a peak.
  };
  const std::vector<Kept>& kept() const { return kept_; }

  /// `penalty` must last until the rollout is over.
  void start(const Penalty& penalty);
  void score(const Tick& tick);

  /// Whether some loss is a mean over time of what an impact changes at once.
  bool minds_impacts() const;
  /// The trapezoid rule misses a jump at the time t by (before - after) (t - the step's middle). This is that for the
  /// current values: take it before an impact, less after it.
  T trapezoid_shift(const Tick& tick, const T& time);
  /// Adds the sum of those over a step.
  void correct_for_impacts(const T& correction);

  std::size_t index() const override { return index_; }
  const Vector<T>& read(const Probe& probe) override;
  void square(const T& residual) override;
  void square(const Vector<T>& many) override;
  void square_outside(const T& number, const T& lower, const T& upper) override;
  void add(const T& term) override;

 private:
  /// A probe that is not simply read.
  struct Special {
    bool is_rate = false;
    std::size_t offset = 0;  ///< Of a held value in `memory`.
    Vector<T> buffer;
  };

  void hold_values(const LossPart<T>& part, const Tick& tick);
  void read_rate(const Selection& signal, Vector<T>& rate) const;
  /// Leaves the loss's value at this instant in sum_.
  void call(std::size_t loss);
  void evaluate(std::size_t loss, double share);
  void add_square(const T& residual);
  /// The current square's shift, if it is a constraint's.
  double shift() const;
  void add_miss(double violation, const T& shifted);

  Assembly<T>& assembly_;
  Observer<T>& observer_;
  Blame& blame_;
  std::map<std::size_t, Special> special_;  ///< By probe.
  std::vector<std::size_t> peak_offsets_;   ///< In `memory`, for each loss.
  std::vector<Kept> kept_;
  std::size_t memory_size_ = 0;
  const Penalty* penalty_ = nullptr;

  long step_ = 0;                                 ///< Of the grid.
  std::size_t loss_ = 0, index_ = 0, place_ = 0;  ///< The current loss, its instant, and its square in that instant.
  T sum_{}, root_weight_{};
  double impact_side_ = 1;
};

}  // namespace saltus::inline rollout
