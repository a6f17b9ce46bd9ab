// Compares a scene's rollouts with stretches of recordings.
#pragma once

#include <saltus/plugin/learner.hpp>
#include <saltus/simulate.hpp>

namespace saltus::residual {

/// A rollout from the first row of a stretch. The states' numbers lie side by side in each row.
struct Prediction {
  Scene scene;                ///< Following the stretch.
  std::vector<double> input;  ///< The states, then the signals, at the start.
  std::vector<double> time;   ///< s, of each later row.
  std::vector<double> error;  ///< For each later row, predicted less recorded. NaN was not measured.
};

class Comparison {
 public:
  Comparison(std::vector<Quantity> states, const std::vector<Quantity>& signals);

  const std::vector<Quantity>& states() const { return states_; }
  /// Throws InputError if the recording cannot start rollouts.
  void check(const Recording& recording) const;
  /// False if the row lacks a measurement that the next has.
  bool can_start(const Recording& recording, std::size_t row) const;

  Prediction predict(const Scene& scene, const Stretch& stretch) const;
  /// Given a loss's derivative with respect to each number of `error`, gives that with respect to `path`.
  Array pull_back(const Prediction& prediction, std::span<const double> derivative, const std::string& path) const;

 private:
  std::vector<Quantity> states_;
  std::vector<std::string> paths_;  ///< Of the states and the signals.
};

}  // namespace saltus::residual
