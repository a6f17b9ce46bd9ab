#include "jobs/solve/pyramid.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace saltus::inline jobs {
namespace {

constexpr std::size_t coarsest_side = 8;

/// A coefficient covers four times the cells of one on the next level, so descent moves the coarse levels first.
/// Weighting each finer level a little more lets the details follow sooner.
constexpr double weight_for_each_halving = 1.19;

struct Neighbour {
  std::size_t index;
  double weight;
};

/// The two coarse cells whose centres lie around the centre of a fine one.
std::array<Neighbour, 2> neighbours(std::size_t index, std::size_t fine, std::size_t coarse) {
  const double ratio = static_cast<double>(coarse) / static_cast<double>(fine);
  const double place = std::max((static_cast<double>(index) + 0.5) * ratio - 0.5, 0.0);
  const auto before = static_cast<std::size_t>(place);
  const double share = place - static_cast<double>(before);
  return {{{before, 1 - share}, {std::min(before + 1, coarse - 1), share}}};
}

}  // namespace

Pyramid::Pyramid(const Extents& shape) : channels_(element_count(shape) / (shape[0] * shape[1])) {
  levels_.push_back({shape[0], shape[1]});
  while (std::max(levels_.back().height, levels_.back().width) > coarsest_side) {
    levels_.push_back({(levels_.back().height + 1) / 2, (levels_.back().width + 1) / 2});
  }
  std::ranges::reverse(levels_);
  for (std::size_t k = 0, first = 0; k < levels_.size(); first += levels_[k++].count) {
    levels_[k].first = first;
    levels_[k].count = levels_[k].height * levels_[k].width * channels_;
    levels_[k].weight = std::pow(weight_for_each_halving, static_cast<double>(k));
  }
}

template <class Link>
void Pyramid::each_link(const Level& coarse, const Level& fine, const Link& link) const {
  for (std::size_t y = 0; y < fine.height; ++y) {
    const auto rows = neighbours(y, fine.height, coarse.height);
    for (std::size_t x = 0; x < fine.width; ++x) {
      for (const Neighbour& column : neighbours(x, fine.width, coarse.width)) {
        for (const Neighbour& row : rows) {
          const std::size_t to = (y * fine.width + x) * channels_;
          const std::size_t from = (row.index * coarse.width + column.index) * channels_;
          for (std::size_t c = 0; c < channels_; ++c) link(to + c, from + c, row.weight * column.weight);
        }
      }
    }
  }
}

std::vector<double> Pyramid::expand(std::span<const double> coefficients) const {
  std::vector<double> coarser;
  for (std::size_t k = 0; k < levels_.size(); ++k) {
    const Level& level = levels_[k];
    std::vector<double> grid(level.count);
    for (std::size_t i = 0; i < level.count; ++i) grid[i] = level.weight * coefficients[level.first + i];
    if (k > 0) {
      each_link(levels_[k - 1], level,
                [&](std::size_t to, std::size_t from, double weight) { grid[to] += weight * coarser[from]; });
    }
    coarser = std::move(grid);
  }
  return coarser;
}

void Pyramid::restrict(std::vector<double> grid, std::span<double> coefficients) const {
  for (std::size_t k = levels_.size(); k-- > 0;) {
    const Level& level = levels_[k];
    for (std::size_t i = 0; i < level.count; ++i) coefficients[level.first + i] = level.weight * grid[i];
    if (k == 0) return;
    std::vector<double> coarser(levels_[k - 1].count);
    each_link(levels_[k - 1], level,
              [&](std::size_t to, std::size_t from, double weight) { coarser[from] += weight * grid[to]; });
    grid = std::move(coarser);
  }
}

}  // namespace saltus::inline jobs
