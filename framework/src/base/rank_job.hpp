// The start and the end of a program that may be one of several ranks.
#pragma once

#include <functional>
#include <saltus/error.hpp>
#include <string>

namespace saltus::inline base {

/// Joins the other ranks if mpirun or srun started this process, runs `job`, and returns its exit status. If it throws
/// on any rank, it ends on all: one of them calls `complain`, and the status is 2 for an InputError and otherwise 1. A
/// program that does not call this has one rank, so one that uses MPI for its own ends is left alone.
SALTUS_API int run_on_ranks(const std::function<int()>& job, const std::function<void(const std::string&)>& complain);

}  // namespace saltus::inline base
