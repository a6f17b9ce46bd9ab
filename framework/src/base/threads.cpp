#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <saltus/threads.hpp>
#include <vector>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): ThreadSanitizer's own; null without it.
extern "C" SALTUS_API __attribute__((weak)) void __tsan_acquire(void* address);
extern "C" SALTUS_API __attribute__((weak)) void __tsan_release(void* address);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

// Null unless some library has loaded OpenMP.
extern "C" SALTUS_API __attribute__((weak)) int omp_get_num_places();
extern "C" SALTUS_API __attribute__((weak)) int omp_get_place_num_procs(int place);
extern "C" SALTUS_API __attribute__((weak)) void omp_get_place_proc_ids(int place, int* cores);

namespace saltus {
namespace {

std::atomic<int> chosen_count{0};

void add_openmp_places(cpu_set_t& cores) {
  for (int place = 0; omp_get_num_places != nullptr && place < omp_get_num_places(); ++place) {
    std::vector<int> members(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, members.data());
    for (const int core : members) CPU_SET(core, &cores);
  }
}

/// A program may load OpenMP, which under OMP_PROC_BIND binds the main thread to the first of its places. TBB takes
/// that thread's cores, once, for those of all its workers. So it is shown all the places, and the binding is put back.
int count_cores() {
  cpu_set_t bound{};
  if (sched_getaffinity(getpid(), sizeof bound, &bound) != 0) return tbb::info::default_concurrency();
  cpu_set_t all = bound;
  add_openmp_places(all);
  const bool widened = !CPU_EQUAL(&all, &bound) && sched_setaffinity(getpid(), sizeof all, &all) == 0;
  const int count = tbb::info::default_concurrency();
  if (widened) sched_setaffinity(getpid(), sizeof bound, &bound);
  return count;
}

/// Call it before any other use of TBB.
int core_count() {
  static const int count = count_cores();
  return count;
}

/// TBB is not built with ThreadSanitizer, which so cannot see that its tasks begin after the call and end before its
/// return. Under that tool this file is left uninstrumented too, and states those two orderings.
class Handover {
 public:
  void give() {
    if (__tsan_release != nullptr) __tsan_release(this);
  }
  void take() {
    if (__tsan_acquire != nullptr) __tsan_acquire(this);
  }
};

}  // namespace

void set_thread_count(int count) {
  if (count < 0) throw InputError("the number of threads must be 0 (one for each core) or more");
  static std::mutex mutex;
  static std::unique_ptr<tbb::global_control> control;
  const std::lock_guard lock(mutex);
  core_count();
  control.reset();
  if (count > 0) control = std::make_unique<tbb::global_control>(tbb::global_control::max_allowed_parallelism, count);
  chosen_count = count;
}

int thread_count() {
  const int chosen = chosen_count;
  return chosen > 0 ? chosen : core_count();
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (count <= 1 || thread_count() == 1) {
    for (std::size_t index = 0; index < count; ++index) task(index);
    return;
  }
  std::mutex mutex;
  std::exception_ptr failure;
  std::atomic<std::size_t> failed_at{count};
  Handover begun, ended;
  begun.give();
  // Isolated, so that a waiting thread never starts another rollout on top of the one that it is in.
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(std::size_t{0}, count, [&](std::size_t index) {
      if (index > failed_at) return;
      begun.take();
      try {
        task(index);
      } catch (...) {
        const std::lock_guard lock(mutex);
        if (index < failed_at) {
          failed_at = index;
          failure = std::current_exception();
        }
      }
      ended.give();
    });
  });
  ended.take();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace saltus
