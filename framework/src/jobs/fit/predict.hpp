// Rollouts compared with recordings.
#pragma once

#include <saltus/fit.hpp>

namespace saltus::inline jobs {

/// `scenes` follow the recordings, one each.
Evaluation predict(std::vector<Scene> scenes, const std::vector<Recording>& recordings);

}  // namespace saltus::inline jobs
