#include "engine/delassus.hpp"

#include <algorithm>
#include <numeric>
#include <saltus/plugin/vectorised.hpp>

namespace saltus::inline engine {
namespace {

constexpr std::size_t lanes = 8;

/// out = row^T matrix, whose width is a multiple of `lanes`. A row of J is mostly zeros.
SALTUS_VECTORISED void multiply_row(const double* row, std::size_t count, const double* __restrict matrix,
                                    std::size_t width, double* __restrict out) {
  std::fill_n(out, width, 0.0);
  for (std::size_t k = 0; k < count; ++k, matrix += width) {
    const double entry = row[k];
    if (entry == 0.0) continue;
    for (std::size_t first = 0; first < width; first += lanes) {
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < lanes; ++lane) out[first + lane] += entry * matrix[first + lane];
    }
  }
}

}  // namespace

void Delassus::sort_by_block() {
  blocks_.clear();
  for (const Side& side : sides_) {
    if (side.block == blocks_.size()) blocks_.push_back({side.velocities});
    ++blocks_[side.block].end_side;
    blocks_[side.block].rows += rows_[side.contact];
  }
  std::size_t sides = 0, numbers = 0;
  for (Block& block : blocks_) {
    block.first_side = std::exchange(sides, sides + block.end_side);
    block.end_side = block.first_side;
    block.numbers = std::exchange(numbers, numbers + block.rows * block.velocities);
    block.rows = 0;
  }
  jacobians_.resize(numbers);
  responses_.resize(numbers);
  by_block_.resize(sides);
  places_.resize(sides);
  for (std::size_t s = 0; s < sides; ++s) {
    Block& block = blocks_[sides_[s].block];
    by_block_[block.end_side++] = s;
    places_[s].numbers = block.numbers + block.rows * block.velocities;
    block.rows += rows_[sides_[s].contact];
  }
}

/// Appends its rows, with columns for each neighbour.
void Delassus::lay_out_contact(std::size_t contact, std::size_t first_side, std::size_t end_side) {
  for (std::size_t s = first_side; s < end_side; ++s) {
    for (const std::size_t other : sides_on(blocks_[sides_[s].block])) neighbours_.push_back(sides_[other].contact);
  }
  const auto own = neighbours_.begin() + static_cast<std::ptrdiff_t>(first_neighbour_.back());
  if (end_side - first_side > 1) std::sort(own, neighbours_.end());
  neighbours_.erase(std::unique(own, neighbours_.end()), neighbours_.end());
  first_neighbour_.push_back(neighbours_.size());

  const std::size_t start = matrix_.columns.size();
  for (const std::size_t other : neighbours(contact)) {
    column_of_[other] = matrix_.columns.size() - start;
    for (std::size_t k = 0; k < rows_[other]; ++k) matrix_.columns.push_back(static_cast<int>(first_rows_[other] + k));
  }
  const std::size_t width = matrix_.columns.size() - start;
  matrix_.columns.resize(start + rows_[contact] * width);
  for (std::size_t row = 0; row < rows_[contact]; ++row) {
    if (row > 0) std::copy_n(matrix_.columns.data() + start, width, matrix_.columns.data() + start + row * width);
    matrix_.starts.push_back(static_cast<int>(start + (row + 1) * width));
  }

  for (std::size_t s = first_side; s < end_side; ++s) {
    places_[s].first_run = runs_.size();
    std::size_t from = 0;
    for (const std::size_t other : sides_on(blocks_[sides_[s].block])) {
      const std::size_t to = column_of_[sides_[other].contact], length = rows_[sides_[other].contact];
      if (from == 0 || runs_.back().to + runs_.back().length != to) runs_.push_back({from, to});
      runs_.back().length += length;
      from += length;
    }
    places_[s].end_run = runs_.size();
  }
}

void Delassus::lay_out(const std::vector<std::size_t>& rows, const std::vector<Side>& sides) {
  if (rows == rows_ && sides == sides_) return;
  rows_ = rows;
  sides_ = sides;
  first_rows_.resize(rows.size());
  std::exclusive_scan(rows.begin(), rows.end(), first_rows_.begin(), std::size_t{0});
  sort_by_block();
  matrix_.starts.assign(1, 0);
  matrix_.columns.clear();
  neighbours_.clear();
  first_neighbour_.assign(1, 0);
  runs_.clear();
  column_of_.resize(rows.size());
  for (std::size_t contact = 0, end = 0; contact < rows.size(); ++contact) {
    const std::size_t first = end;
    while (end < sides.size() && sides[end].contact == contact) ++end;
    lay_out_contact(contact, first, end);
  }
}

void Delassus::add_block(const Block& block) {
  const std::size_t count = block.velocities, width = (block.rows + lanes - 1) / lanes * lanes;
  transposed_.assign(count * width, 0.0);
  product_.resize(width);
  const double* response = &responses_[block.numbers];
  for (std::size_t row = 0; row < block.rows; ++row) {
    for (std::size_t k = 0; k < count; ++k) transposed_[k * width + row] = *response++;
  }
  for (const std::size_t s : sides_on(block)) {
    const std::size_t contact = sides_[s].contact;
    for (std::size_t row = 0; row < rows_[contact]; ++row) {
      multiply_row(&jacobians_[places_[s].numbers + row * count], count, transposed_.data(), width, product_.data());
      double* entries = &matrix_.values[matrix_.starts[first_rows_[contact] + row]];
      for (std::size_t run = places_[s].first_run; run < places_[s].end_run; ++run) {
        const auto [from, to, length] = runs_[run];
        if (sides_on(block).size() == sides_.size() && length == block.rows) {  // Nothing else adds to this row.
          std::copy_n(product_.data(), length, entries);
          continue;
        }
        for (std::size_t i = 0; i < length; ++i) entries[to + i] += product_[from + i];
      }
    }
  }
}

void Delassus::multiply() {
  matrix_.values.assign(matrix_.columns.size(), 0.0);
  for (const Block& block : blocks_) add_block(block);
}

}  // namespace saltus::inline engine
