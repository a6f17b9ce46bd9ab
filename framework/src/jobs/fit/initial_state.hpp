// The part of a recording's initial state that is estimated, and not read from its first row.
#pragma once

#include <saltus/recording.hpp>
#include <string>
#include <vector>

#include "jobs/solve/space.hpp"

namespace saltus::inline jobs {

struct InitialState {
  std::vector<std::string> paths;
  Point guess;  ///< Their numbers, from the first rows.
  /// Of each number about its guess. Those that the first row measures come last, and the others have infinity.
  std::vector<double> deviation;
};

/// Where the scene has no `[recording] initial`.
enum class FirstRow { exact, noisy };

/// A measured position whose velocity is missing, with that velocity; under `initial = "fit"`, every measured state. If
/// the first row is noisy, also each number that the recording shows noise in, to within that noise.
/// It leaves out what `variables` name, since those have one value for all recordings.
InitialState state_to_estimate(const Scene& scene, const Recording& recording, FirstRow first_row,
                               const std::vector<std::string>& variables, std::vector<std::string>& warnings);

}  // namespace saltus::inline jobs
