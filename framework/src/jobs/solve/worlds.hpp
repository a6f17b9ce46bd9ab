// The mean loss over the draws of `[randomize]`, or the loss of the scene itself if it has none.
#pragma once

#include <cstdint>
#include <saltus/randomize.hpp>

#include "jobs/solve/linearize.hpp"

namespace saltus::inline jobs {

/// Throws InputError for a wrong key, path or range.
void check_randomize_table(const Scene& scene);

/// Several draws are shared over threads and ranks, so all ranks must then call it together. It throws as an Objective
/// does, if any draw does.
class Worlds {
 public:
  /// Throws InputError if a variable is drawn.
  Worlds(const Scene& scene, const std::vector<std::string>& paths, const GradientOptions& options, std::uint64_t seed);

  /// Of the scene as given.
  Objective& nominal() { return nominal_; }
  /// The draws, or else the scene itself.
  std::vector<Scene> scenes() const { return draws_.empty() ? std::vector{scene_} : draws_; }
  const std::vector<std::string>& paths() const { return paths_; }

  double loss(std::span<const double> x);
  double gradient(std::span<const double> x, std::span<double> gradient);
  /// With a term for each draw. It refers to this object and to `space`.
  SumOfSquares squares(const Space& space, Derivatives how);
  /// Its loss leaves the penalty out. Warnings include those about gradients.
  RandomizedResult result(std::span<const double> x);
  /// Whether any contact acts, in any draw.
  bool touches(std::span<const double> x);

  /// With all shifts zero.
  void set_penalty(double weight);
  /// Sets the shifts to what the constraints miss by at x, times `scale`, and the weight of the penalty.
  void update_penalty(std::span<const double> x, double scale, double weight);

 private:
  /// task(objective) for each draw, with `members` as for share().
  template <class Task, class Members>
  auto for_each(Task task, Members members);
  std::vector<double> mean_of(const std::function<std::vector<double>(Objective&)>& task);

  Scene scene_;
  std::vector<std::string> paths_;
  GradientOptions options_;
  Objective nominal_;
  std::vector<Scene> draws_;
  std::vector<Penalty> penalties_;
};

}  // namespace saltus::inline jobs
