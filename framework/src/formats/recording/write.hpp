// A trajectory as a recording.
#pragma once

#include <saltus/simulate.hpp>
#include <string>

namespace saltus::inline formats {

/// CSV for write_file(), which read_recordings() reads back: `time`, then a column for each component path.
SALTUS_API std::string trajectory_csv(const Scene& scene, const Trajectory& trajectory);

}  // namespace saltus::inline formats
