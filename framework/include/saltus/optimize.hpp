// Minimises a scene's loss. The method, bounds, iterations and starts are the scene's `[optimize]` table, which
// a program changes as it does any key: scene.configure("optimize.starts", "8").
#pragma once

#include <cstdint>
#include <saltus/monitor.hpp>
#include <saltus/randomize.hpp>
#include <string>
#include <vector>

namespace saltus {

struct OptimizeOptions {
  std::vector<std::string> variables;  ///< Default: the scene's `[optimize] variables`.
  GradientOptions gradient;
  std::uint64_t seed = 0;  ///< Draws the starts after the first, and the worlds of `[randomize]`.
  Monitor monitor;
  bool keeps_history = false;  ///< Fills Optimum::history, for up to 33 more rollouts of each start.
};

/// What a run gives from the best point after some of the iterations.
struct History {
  std::vector<double> iterations;
  Values losses, violation;  ///< By name, as in Result: one number for each of those iterations.
};

/// The best point found, which is never worse than the start unless that broke a constraint.
struct Optimum {
  Scene scene;       ///< With the variables set; simulate() replays it to `result.loss`.
  Values variables;  ///< By path.
  Result result;     ///< The rollout there, with every warning about the search.
  Spread spread;     ///< With `[randomize]`, `result` is as simulate_randomized() gives it.
  double initial_loss = 0;
  /// Of the start that won: its initial loss, then its best loss after each iteration.
  std::vector<double> curve;
  History history;       ///< Of the same start.
  long evaluations = 0;  ///< Of the loss, with or without derivatives, over all starts.
  std::string method;    ///< The one used, as `[optimize] method` spells it.
  Stop stop = Stop::converged;
  std::string reason;  ///< `stop` as a sentence for a person.

  bool converged() const { return stop == Stop::converged; }
};

/// Throws InputError for a wrong variable or setting, and JobError if the scene as given diverges. A later point
/// that diverges or overlaps is only a rejected step. The result does not depend on threads or ranks.
SALTUS_API Optimum optimize(const Scene& scene, const OptimizeOptions& options = {});

}  // namespace saltus
