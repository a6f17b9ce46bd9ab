// The thread pool that the core and all plugins share.
#pragma once

#include <cstddef>
#include <functional>
#include <saltus/error.hpp>

namespace saltus {

/// Limits the threads of the whole process; 0 means one for each core. Results do not depend on it.
SALTUS_API void set_thread_count(int count);
SALTUS_API int thread_count();

/// Calls task(0) ... task(count - 1), on any threads, and rethrows the exception of the lowest index.
/// Split work by its size, never by thread_count(), so that sums keep their order.
SALTUS_API void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task);

}  // namespace saltus
