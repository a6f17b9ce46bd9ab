// A grid as the sum of ever coarser grids, each interpolated up to the finest.
#pragma once

#include <cstddef>
#include <saltus/array.hpp>
#include <span>
#include <vector>

namespace saltus::inline jobs {

/// A linear map from coefficients, level after level, to a grid [y][x] or [y][x][channel].
class Pyramid {
 public:
  explicit Pyramid(const Extents& shape);

  std::size_t size() const { return levels_.back().first + levels_.back().count; }
  std::vector<double> expand(std::span<const double> coefficients) const;
  /// The transpose of expand().
  void restrict(std::vector<double> grid, std::span<double> coefficients) const;

 private:
  struct Level {
    std::size_t height = 0, width = 0;
    std::size_t first = 0, count = 0;  ///< Its coefficients.
    double weight = 1;
  };

  /// Calls link(fine index, coarse index, weight) for each term of the bilinear interpolation between two levels.
  template <class Link>
  void each_link(const Level& coarse, const Level& fine, const Link& link) const;

  std::size_t channels_;
  std::vector<Level> levels_;  ///< The coarsest first.
};

}  // namespace saltus::inline jobs
