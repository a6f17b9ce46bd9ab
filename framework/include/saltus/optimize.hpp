// Minimises a scene's loss. The method, bounds, iterations and starts are the scene's `[optimize]` table, which
// a program changes as it does any key: scene.configure("optimize.starts", "8").
#pragma once

#include <cstdint>
#include <functional>
#include <saltus/simulate.hpp>
#include <string>
#include <vector>

namespace saltus {

/// Why a search ended.
enum class Stop {
  converged,        ///< No step that it tried lowers the loss by more than rounding or its tolerance.
  iteration_limit,  ///< It used up `iterations`.
  flat,             ///< The gradient is zero from the start, as when nothing touches. This is no minimum.
  failed,           ///< It could not go on: the derivative is not finite, or every step diverges.
  interrupted,      ///< The caller asked it to stop.
};

struct Progress {
  std::string stage;     ///< Such as "start 2 of 8"; may be empty.
  long evaluations = 0;  ///< So far, in this process.
  double loss = 0;       ///< The best so far.
};

/// How a caller follows and ends a search. Both are optional, and are called from any thread, one call at a time.
struct Monitor {
  std::function<void(const Progress&)> progress;
  /// Asked between rollouts. Once it gives true, the search returns its best point so far.
  std::function<bool()> stop_requested;
};

struct OptimizeOptions {
  std::vector<std::string> variables;  ///< Default: the scene's `[optimize] variables`.
  GradientOptions gradient;
  std::uint64_t seed = 0;  ///< Draws the starts after the first.
  Monitor monitor;
};

/// The best point found, which is never worse than the start.
struct Optimum {
  Scene scene;       ///< With the variables set; simulate() replays it to `result.loss`.
  Values variables;  ///< By path.
  Result result;     ///< The rollout there, with every warning about the search.
  double initial_loss = 0;
  /// Of the start that won: its initial loss, then its best loss after each iteration.
  std::vector<double> curve;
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
