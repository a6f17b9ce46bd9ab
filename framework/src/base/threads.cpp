#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <saltus/threads.hpp>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): ThreadSanitizer's own; null without it.
extern "C" SALTUS_API __attribute__((weak)) void __tsan_acquire(void* address);
extern "C" SALTUS_API __attribute__((weak)) void __tsan_release(void* address);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace saltus {
namespace {

std::atomic<int> chosen_count{0};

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
  control.reset();
  if (count > 0) control = std::make_unique<tbb::global_control>(tbb::global_control::max_allowed_parallelism, count);
  chosen_count = count;
}

int thread_count() {
  const int chosen = chosen_count;
  return chosen > 0 ? chosen : tbb::info::default_concurrency();
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (count <= 1 || chosen_count == 1) {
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
