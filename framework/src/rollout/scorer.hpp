// Adds up the scene's losses as the rollout passes their instants.
#pragma once

#include "engine/observer.hpp"

namespace saltus::inline rollout {

template <class T>
class Scorer final : public Cost<T> {
 public:
  Scorer(Assembly<T>& assembly, Observer<T>& observer, Blame& blame)
      : assembly_(assembly), observer_(observer), blame_(blame) {}

  T total{};
  /// If set, `residuals` gets each square's root, weighted, for Levenberg-Marquardt.
  bool collects = false;
  std::vector<T> residuals;
  /// For each residual: the same for those that one loss gives in the same place at each of its instants.
  std::vector<std::size_t> channels;
  bool only_squares = true;
  /// How many instants of each loss have passed; part of the state.
  std::vector<std::size_t> counts;

  void start();
  void score(const Tick& tick);

  /// Whether some loss is a mean over time of what an impact changes at once.
  bool minds_impacts() const;
  /// The trapezoid rule misses a jump at the time t by (before - after) (t - the step's middle). This is that for the
  /// current values: take it before an impact, less after it.
  T lopsidedness(const Tick& tick, const T& time);

  std::size_t index() const override { return index_; }
  const Vector<T>& read(const Probe& probe) override { return observer_.read(probe); }
  void square(const T& residual) override;
  void square(const Vector<T>& many) override;
  void add(const T& term) override;

 private:
  void evaluate(LossPart<T>& part, std::size_t& count, double share);

  Assembly<T>& assembly_;
  Observer<T>& observer_;
  Blame& blame_;
  std::size_t index_ = 0;
  T sum_{}, root_weight_{};
};

}  // namespace saltus::inline rollout
