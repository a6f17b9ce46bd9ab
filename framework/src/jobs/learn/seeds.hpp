// Independent random streams from one seed, so that a result depends on no order of work.
#pragma once

#include <cstdint>

namespace saltus::inline jobs {

/// SplitMix64's output for the state `seed` after `index` + 1 steps.
inline std::uint64_t derived_seed(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t x = seed + (index + 1) * 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

/// In [0, 1), from the top 53 bits.
inline double uniform_from(std::uint64_t bits) { return static_cast<double>(bits >> 11U) * 0x1p-53; }

}  // namespace saltus::inline jobs
