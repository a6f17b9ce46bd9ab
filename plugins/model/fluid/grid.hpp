// How a field lies in memory, and how work on it is shared among threads.
#pragma once

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <cstddef>
#include <new>
#include <saltus/threads.hpp>

namespace saltus::fluid {

using Index = std::ptrdiff_t;

constexpr Index round_up(Index count, Index to) { return (count + to - 1) / to * to; }

/// A *plane* holds one component of a field, row by row, inside a halo of two cells that repeats the cells across
/// the boundary. Interpolation then needs no special case. A pointer to a plane points at cell (0, 0).
struct Grid {
  static constexpr Index halo = 2;
  static constexpr Index most_lanes = 16;
  static constexpr Index slack = 2 * most_lanes;  ///< Before and after a plane, for the idle lanes of a vector.

  Index width = 0, height = 0;
  bool walls = false;

  Index cells() const { return width * height; }
  Index stride() const { return std::max<Index>(round_up(width + 2 * halo, 8), 24); }
  Index origin() const { return slack + halo * stride(); }
  Index plane_size() const { return round_up(2 * origin() + height * stride(), most_lanes); }
  /// Of a lone row, which has no halo.
  Index row_size() const { return round_up(width, most_lanes); }

  /// The cell that `index` repeats along an axis of `count` cells: its mirror image, or the one a period away.
  Index source(Index index, Index count) const {
    if (index < 0) return walls ? -1 - index : index + count;
    if (index >= count) return walls ? 2 * count - 1 - index : index - count;
    return index;
  }

  /// How many tasks a pass over the grid is worth. A small grid takes less time than waking a thread.
  Index tasks() const { return cells() < 8192 ? 1 : std::min<Index>(cells() / 2048, 64); }
};

/// Calls work(0) ... work(count - 1), in at most `tasks` runs of neighbours.
template <class Work>
void share(Index count, Index tasks, const Work& work) {
  tasks = std::min(tasks, count);
  parallel_for(static_cast<std::size_t>(tasks), [&](std::size_t index) {
    const auto task = static_cast<Index>(index);
    for (Index i = count * task / tasks; i < count * (task + 1) / tasks; ++i) work(i);
  });
}

/// Aligned memory that only grows, and is all zeros when it has grown.
template <class Real>
class Buffer {
 public:
  Real* at_least(Index count) {
    if (count > size_) {
      memory_ = hwy::AllocateAligned<Real>(static_cast<std::size_t>(count));
      size_ = memory_ ? count : 0;
      if (!memory_) throw std::bad_alloc();
      std::fill_n(memory_.get(), count, Real{0});
    }
    return memory_.get();
  }

 private:
  hwy::AlignedFreeUniquePtr<Real[]> memory_;
  Index size_ = 0;
};

}  // namespace saltus::fluid
