// How a caller follows a long job, and ends it early.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace saltus {

struct Progress {
  std::string stage;           ///< Such as "start 2 of 8"; may be empty.
  long done = 0;               ///< In this process: evaluations of a search, iterations of train(), or rollouts.
  long total = 0;              ///< What `done` reaches at most; zero if that is not known.
  std::optional<double> loss;  ///< The best so far, if the job minimises one.
};

/// Both are optional, and are called from any thread, one call at a time.
struct Monitor {
  std::function<void(const Progress&)> progress;
  /// Once it gives true, optimize(), fit() and train() return their best so far. Other jobs throw JobError.
  std::function<bool()> stop_requested;
};

/// Why optimize(), fit() or train() ended.
enum class Stop {
  converged,        ///< The loss no longer falls: by more than a tolerance, or for train() on validation.
  iteration_limit,  ///< It used up `iterations`.
  flat,             ///< The gradient is zero from the start, as when nothing touches. This is no minimum.
  failed,  ///< It could not go on: the derivative is not finite, every step diverges, or a constraint does not hold.
  interrupted,  ///< The monitor asked it to stop.
};

}  // namespace saltus
