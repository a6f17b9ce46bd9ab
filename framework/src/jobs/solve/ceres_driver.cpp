#include "jobs/solve/ceres_driver.hpp"

#include <fmt/format.h>
#include <sched.h>

#include "base/module.hpp"

namespace saltus::inline jobs {
namespace {

/// Under OMP_PROC_BIND, OpenMP binds the thread that loads it. That is undone.
const CeresSolvers& load_solvers() {
  cpu_set_t cores{};
  const bool known = sched_getaffinity(0, sizeof cores, &cores) == 0;
  const void* solvers = module_symbol("libsaltus_ceres.so", "saltus_ceres_solvers");
  if (known) sched_setaffinity(0, sizeof cores, &cores);
  if (solvers == nullptr)
    throw PluginError(fmt::format("cannot load the solvers ({}); it belongs beside libsaltus.so", dlerror()));
  return *static_cast<const CeresSolvers*>(solvers);
}

const CeresSolvers& solvers() {
  static const CeresSolvers& loaded = load_solvers();
  return loaded;
}

Referee counting(const Referee& referee, Search& search) {
  return [&](const Iteration& iteration) {
    search.end_iteration();
    return referee(iteration) || !search.running();
  };
}

}  // namespace

void solve(const LineSearchProblem& problem, const Referee& referee, Search& search) {
  solvers().line_search(problem, counting(referee, search));
}

void solve_dense(const TrustRegionProblem& problem, bool has_shared, const Patience& patience, const Referee& referee,
                 Search& search) {
  solvers().dense(problem, has_shared, patience, counting(referee, search));
}

void solve_sparse(const TrustRegionProblem& problem, const Patience& patience, const Referee& referee, Search& search) {
  solvers().sparse(problem, patience, counting(referee, search));
}

}  // namespace saltus::inline jobs
