// The thread pool in a program that is not saltus's own.
#include <sched.h>

#include <atomic>
#include <cstdlib>
#include <saltus/threads.hpp>
#include <thread>

#include "support/support.hpp"

extern "C" int omp_get_num_places();

using namespace saltus;
using namespace saltus::test;

namespace {

int cores_of_this_thread() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  return CPU_COUNT(&cores);
}

}  // namespace

TEST_CASE("OMP_PROC_BIND does not take the other cores away") {
  const char* expected = std::getenv("EXPECTED_CORES");
  if (expected == nullptr) {  // OpenMP reads its settings as it loads, so this test starts itself again.
    const Outcome outcome =
        run_command({"env", "OMP_PROC_BIND=true", "EXPECTED_CORES=" + std::to_string(thread_count()),
                     build_file("tests/bin/test_threads").string()});
    CHECK_MESSAGE(outcome.status == 0, outcome.out);
    return;
  }
  REQUIRE(omp_get_num_places() > 0);
  const int bound = cores_of_this_thread();
  REQUIRE(thread_count() == std::atoi(expected));
  CHECK(cores_of_this_thread() == bound);
  if (thread_count() == 1) return;

  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<int> worker_cores{0};
  parallel_for(2, [&](std::size_t /*index*/) {
    if (std::this_thread::get_id() != caller) worker_cores = cores_of_this_thread();
    while (worker_cores == 0) std::this_thread::yield();
  });
  CHECK(worker_cores == thread_count());
}
