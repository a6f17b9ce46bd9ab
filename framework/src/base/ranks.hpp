// Sharing work among the processes that mpirun started. Without mpirun there is one rank, and this is parallel_for.
//
// Every rank runs the same program on the same inputs and makes these calls in the same order, from one thread. Each
// gets every task's result by its index, so sums taken in that order equal one rank's bit for bit, and all ranks go on
// to take the same branches. A call made from inside a shared task stays on its own rank.
#pragma once

#include <cstddef>
#include <functional>
#include <saltus/error.hpp>
#include <string>
#include <vector>

namespace saltus::inline base {

/// From 0. Only rank 0 writes results.
SALTUS_API int rank();
SALTUS_API int rank_count();

/// Runs task(0) ... task(count - 1) over the ranks and their threads, and gives every rank all the results, which may
/// differ in length. If tasks throw, every rank throws the error of the lowest index.
SALTUS_API std::vector<std::vector<double>> share_numbers(std::size_t count,
                                                          const std::function<std::vector<double>(std::size_t)>& task);
SALTUS_API std::vector<std::string> share_bytes(std::size_t count, const std::function<std::string(std::size_t)>& task);

/// True on all ranks if it is true on any. A decision that depends on a clock or on Ctrl-C must pass through this.
SALTUS_API bool on_any_rank(bool condition);

}  // namespace saltus::inline base
