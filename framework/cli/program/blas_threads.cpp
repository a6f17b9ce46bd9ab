// Keeps OpenBLAS from starting threads.
//
// Ceres links it, and as it loads it starts a thread for each core, each of which spins for about 0.1 s: longer than
// many whole jobs, on the cores that ours need. We never use them. A module that loads it finds its environment
// variable set. Where Ceres is a shared library it loads before main(), too early for that, so the process shows it a
// single core and then takes all of them back.
#include <sched.h>

#include <cstdlib>

namespace {

constinit cpu_set_t allowed_cores{};
constinit bool narrowed = false;

void narrow_to_one_core(int, char**, char**) {
  const int core = sched_getcpu();
  if (core < 0 || sched_getaffinity(0, sizeof allowed_cores, &allowed_cores) != 0) return;
  cpu_set_t one{};
  CPU_SET(core, &one);
  narrowed = sched_setaffinity(0, sizeof one, &one) == 0;
}

// The loader runs this before any library's constructor, and the program's own constructors after them all.
[[gnu::section(".preinit_array"), gnu::used]] constinit auto* before_libraries = &narrow_to_one_core;

[[gnu::constructor(101)]] void restore_cores() {
  setenv("OPENBLAS_NUM_THREADS", "1", 0);
  if (narrowed) sched_setaffinity(0, sizeof allowed_cores, &allowed_cores);
}

}  // namespace
