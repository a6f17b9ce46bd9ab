// Small things that jobs do with whole recordings.
#pragma once

#include <saltus/recording.hpp>

namespace saltus::inline formats {

/// Throws InputError for no recordings, or one that a program has put together wrongly.
void check_recordings(const std::vector<Recording>& recordings);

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

}  // namespace saltus::inline formats
