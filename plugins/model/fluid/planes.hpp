// Moves a state, which is doubles with its channels side by side, into planes with halos, and adjoints back out.
#pragma once

#include "rows.hpp"

namespace saltus::fluid {

template <class Real>
struct FieldLayout {
  const RowKernels<Real>& kernels;
  Grid grid;
  Index channels = 0;
  bool is_velocity = false;

  Index size() const { return channels * grid.plane_size(); }
  /// The planes in `memory`, which has size() numbers.
  Channels<Real> planes(Real* memory) const { return {memory + grid.origin(), grid.plane_size()}; }
  /// Where row y starts in a state.
  Index start(Index y) const { return y * grid.width * channels; }

  /// The velocity across a wall changes sign in its mirror image, and so is zero at the wall.
  Real sign_across(Index axis, Index channel) const { return is_velocity && grid.walls && axis == channel ? -1 : 1; }

  /// Calls visit(index) for each cell of the halo along an axis of `count` cells.
  template <class Visit>
  static void each_halo(Index count, const Visit& visit) {
    for (const Index index : {Index{-2}, Index{-1}, count, count + 1}) visit(index);
  }

  /// Fills row y of the planes, and each cell of the halo that repeats it.
  void pack_row(const double* state, Index y, Channels<Real> planes) const {
    const Index stride = grid.stride();
    kernels.split(state + start(y), grid.width, channels, planes.shifted(y * stride));
    for (Index c = 0; c < channels; ++c) {
      Real* row = planes[c] + y * stride;
      each_halo(grid.width, [&](Index x) { row[x] = sign_across(0, c) * row[grid.source(x, grid.width)]; });
      each_halo(grid.height, [&](Index image) {
        if (grid.source(image, grid.height) != y) return;
        Real* copy = planes[c] + image * stride;
        for (Index x = -Grid::halo; x < grid.width + Grid::halo; ++x) copy[x] = sign_across(1, c) * row[x];
      });
    }
  }

  /// The transpose of pack_row(): adds to the state's adjoint, if it has one. It leaves zeros where it has read.
  void unpack_adjoint_row(Channels<Real> planes, Index y, double* state) const {
    const Index stride = grid.stride();
    const auto clear = [&](Real* row) { std::fill_n(row - Grid::halo, grid.width + 2 * Grid::halo, Real{0}); };
    for (Index c = 0; c < channels; ++c) {
      Real* row = planes[c] + y * stride;
      each_halo(grid.height, [&](Index image) {
        if (grid.source(image, grid.height) != y) return;
        Real* copy = planes[c] + image * stride;
        for (Index x = -Grid::halo; x < grid.width + Grid::halo; ++x) row[x] += sign_across(1, c) * copy[x];
        clear(copy);
      });
      each_halo(grid.width, [&](Index x) { row[grid.source(x, grid.width)] += sign_across(0, c) * row[x]; });
    }
    if (state != nullptr) kernels.merge_adding(planes.shifted(y * stride), grid.width, channels, state + start(y));
    for (Index c = 0; c < channels; ++c) clear(planes[c] + y * stride);
  }
};

}  // namespace saltus::fluid
