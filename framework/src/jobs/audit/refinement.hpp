// A quick check of a gradient through many impacts, whose errors can grow from one to the next.
#pragma once

#include <saltus/simulate.hpp>

namespace saltus::inline jobs {

/// If `result` has many impacts and no warning yet: takes its gradient again at half the step, and warns if it differs.
SALTUS_API void warn_if_unconverged(const Scene& scene, const std::vector<std::string>& wrt,
                                    const GradientOptions& options, Result& result);

}  // namespace saltus::inline jobs
