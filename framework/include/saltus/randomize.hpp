// A scene's loss over the draws of its `[randomize]` table. simulate() and gradient() take the scene as it is given.
#pragma once

#include <cstdint>
#include <optional>
#include <saltus/simulate.hpp>
#include <string>
#include <vector>

namespace saltus {

/// Of the loss, from draw to draw.
struct Spread {
  long count = 0;
  double deviation = 0, least = 0, greatest = 0;
};

struct RandomizedResult {
  /// `loss`, `losses` and `gradient` are means, `violation` is the greatest, and `approximate_steps` the sum. The final
  /// state and the impacts are those of the scene as given.
  Result result;
  Spread spread;
};

SALTUS_API bool is_randomized(const Scene& scene);

/// The same for the same seed, and for any number of threads and ranks. The gradient is left out if `wrt` is empty.
SALTUS_API RandomizedResult simulate_randomized(const Scene& scene, std::uint64_t seed,
                                                const std::vector<std::string>& wrt = {},
                                                const GradientOptions& options = {});

}  // namespace saltus
