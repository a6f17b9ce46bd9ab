// What `[optimize] prior` says of each number of a fit.
#pragma once

#include "jobs/solve/space.hpp"

namespace saltus::inline jobs {

/// The standard deviation of each of the variables' numbers; infinite where no prior names it. Throws InputError for
/// a percentage of nothing.
std::vector<double> prior_deviations(const Scene& scene, const std::vector<std::string>& variables, const Space& space,
                                     const std::vector<Prior>& priors);

}  // namespace saltus::inline jobs
