// Rollouts held against recordings.
#pragma once

#include <saltus/fit.hpp>

namespace saltus {

/// Throws InputError for no recordings, or one that a program has put together wrongly.
void check_recordings(const std::vector<Recording>& recordings);

/// The names of the scene's losses that track a recording, or of all the others.
std::vector<std::string> loss_names(const Scene& scene, bool tracking);

/// `scenes` follow the recordings, one each.
Evaluation predict(std::vector<Scene> scenes, const std::vector<Recording>& recordings);

}  // namespace saltus
