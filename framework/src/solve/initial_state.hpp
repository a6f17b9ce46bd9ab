// The part of a recording's initial state that is estimated, and not read from its first row.
#pragma once

#include <saltus/recording.hpp>
#include <string>
#include <vector>

#include "solve/space.hpp"

namespace saltus {

struct InitialState {
  std::vector<std::string> paths;
  Point guess;  ///< Their numbers, from the first rows.
};

/// A measured position whose velocity is missing, with that velocity; under `initial = "fit"`, every measured state.
/// It leaves out what `variables` name, since those have one value for all recordings.
InitialState state_to_estimate(const Scene& scene, const Recording& recording,
                               const std::vector<std::string>& variables, std::vector<std::string>& warnings);

/// Writes the numbers of each path in turn into the scene.
void set_all(Scene& scene, const std::vector<std::string>& paths, std::span<const double> numbers);

/// The first `share` of the rows, and no fewer than a parabola needs with some to spare.
Recording first_rows(const Recording& recording, double share);

/// Runs `action`, and puts the recording's name in front of any error.
template <class Action>
auto naming(const Recording& recording, Action action) {
  const auto named = [&](const Error& error) {
    const std::string message = error.what();
    return message.starts_with(recording.name) ? message : recording.name + ": " + message;
  };
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError(named(error));
  } catch (const JobError& error) {
    throw JobError(named(error));
  }
}

}  // namespace saltus
