// For a job that has no result to give until it is done.
#pragma once

#include <saltus/error.hpp>
#include <saltus/monitor.hpp>

namespace saltus::inline base {

/// Tells the monitor, and ends the job if it asks for that.
inline void announce(const Monitor& monitor, const Progress& progress) {
  if (monitor.progress) monitor.progress(progress);
  if (monitor.stop_requested && monitor.stop_requested()) throw JobError("interrupted");
}

}  // namespace saltus::inline base
