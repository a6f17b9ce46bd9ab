// For a block node whose transpose takes one set of adjoints at a time.
#pragma once

#include <functional>
#include <saltus/detail/tape.hpp>

namespace saltus::inline autodiff {

using AdjointOf = std::function<double&(detail::Slot)>;

/// Calls pull_back(adjoint_of) for each set.
template <class PullBack>
void for_each_lane(double* adjoints, PullBack pull_back) {
  pull_back([&](detail::Slot slot) -> double& { return adjoints[slot]; });
}
template <class PullBack>
void for_each_lane(Lanes* adjoints, PullBack pull_back) {
  for (std::size_t lane = 0; lane < Lanes::count; ++lane)
    pull_back([&](detail::Slot slot) -> double& { return adjoints[slot][lane]; });
}

}  // namespace saltus::inline autodiff
