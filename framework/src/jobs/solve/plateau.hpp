// A start for a loss that is flat around the first guess, as when a hand never touches its object.
#pragma once

#include "jobs/solve/worlds.hpp"

namespace saltus::inline jobs {

struct Sampling {
  std::size_t count = 0;
  double spread = 0;  ///< As for draw_around().
  std::uint64_t seed = 0;
};

/// Runs the scene as given at random points, first widely around the search's best point and then ever closer to the
/// best so far. The search moves to the best of them in `worlds`, even if that is worse than where it was: the plateau
/// often beats every random point. All ranks must call it together.
void sample_for_start(Worlds& worlds, const Space& space, const Sampling& sampling, Search& search);

}  // namespace saltus::inline jobs
