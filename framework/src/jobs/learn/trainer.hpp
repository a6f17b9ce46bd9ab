// The loop that all learned models share.
#pragma once

#include <saltus/learn.hpp>
#include <saltus/plugin/learner.hpp>

namespace saltus::inline jobs {

/// `data_digest` stands for the scene and the recordings, so that a checkpoint of other data is not resumed.
SALTUS_API Training run_course(const Learner& learner, const Course& course, const TrainOptions& options,
                               std::uint64_t data_digest);

}  // namespace saltus::inline jobs
