// Multiple shooting: the states between the segments are unknowns too, and the method of multipliers closes the gaps.
#pragma once

#include "jobs/solve/shooting/guess.hpp"
#include "jobs/solve/worlds.hpp"

namespace saltus::inline jobs {

struct ShootingOptions {
  std::size_t segments = 1;
  const StateGuess* guess = nullptr;
  double tolerance = 0;  ///< As in Levelling.
};

enum class Ending {
  minimum,
  level,         ///< The point is feasible, and the loss no longer falls.
  open,          ///< A constraint is violated, or a gap between segments is left.
  open_at_kink,  ///< The same, perhaps because of a kink or a jump.
};

/// Minimises the loss of `worlds` under their constraints. It leaves the search at the best point that is feasible
/// in a run of one piece, or else at the last.
Ending minimize_by_shooting(Worlds& worlds, const Space& space, const ShootingOptions& options, Search& search);

}  // namespace saltus::inline jobs
