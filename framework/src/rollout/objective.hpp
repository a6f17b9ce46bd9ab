// A scene's loss as a function of some of its numbers, for optimisers, fits and audits.
#pragma once

#include <memory>
#include <saltus/simulate.hpp>
#include <span>
#include <string>
#include <vector>

#include "rollout/penalty.hpp"

namespace ceres {
template <typename T, int N>
struct Jet;
}  // namespace ceres

namespace saltus::inline rollout {

/// x holds the numbers of each path in turn. It serves one thread at a time; make one for each thread.
/// A rollout throws InputError where x is no valid scene (out of range, overlapping), and JobError where it
/// diverges. The pass in doubles is kept, so derivatives at the x just evaluated do not repeat it.
class SALTUS_API Objective {
 public:
  Objective(const Scene& scene, const std::vector<std::string>& paths, const GradientOptions& options = {});
  Objective(Objective&& other) noexcept;
  Objective& operator=(Objective&& other) noexcept;
  ~Objective();

  std::size_t size() const;
  const std::vector<Quantity>& variables() const;
  /// x of the scene as given.
  const std::vector<double>& start() const;
  Values unpack(std::span<const double> x) const;
  Scene scene_at(std::span<const double> x) const;

  double loss(std::span<const double> x);
  /// Returns the loss.
  double gradient(std::span<const double> x, std::span<double> derivatives);

  /// Zero if the loss is no sum of squares. May run one rollout.
  std::size_t residual_count();
  /// The loss is the sum of their squares. The two overloads make a functor for Ceres' automatic differentiation.
  void residuals(const double* x, double* out);
  void residuals(const ceres::Jet<double, 4>* x, ceres::Jet<double, 4>* out);
  /// For each residual at x, a label that it shares with the same number of the same loss at other instants.
  const std::vector<std::size_t>& channels(std::span<const double> x);

  /// Of the latest rollout: loss, final state, impacts and warnings, those about gradients included.
  Result result() const;
  /// From now on the loss includes this penalty for the scene's constraints.
  void set_penalty(Penalty penalty);
  /// Of the latest rollout, for each loss and constraint: its shifted numbers' distances from what is allowed.
  std::vector<Misses> misses() const;
  /// Whether any contact acted in the latest rollout.
  bool touched() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace saltus::inline rollout
