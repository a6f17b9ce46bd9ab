#include "engine/delassus.hpp"

#include <algorithm>
#include <numeric>
#include <saltus/plugin/vectorised.hpp>

namespace saltus::inline engine {
namespace {

/// out = row^T matrix^T
[[gnu::flatten]] SALTUS_VECTORISED void multiply_row(std::span<const RowEntry> row, const LaneMatrix& matrix,
                                                     Lanes* __restrict out) {
  const Lanes* group = matrix.numbers;
  for (std::size_t first = 0; first < matrix.rows; first += Lanes::count, group += matrix.columns) {
    Lanes sum;
    for (const auto& [velocity, coefficient] : row) sum += coefficient * group[velocity];
    *out++ = sum;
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
  std::size_t sides = 0, numbers = 0, rows = 0;
  for (Block& block : blocks_) {
    block.first_side = std::exchange(sides, sides + block.end_side);
    block.end_side = block.first_side;
    block.numbers = std::exchange(numbers, numbers + Lanes::groups(block.rows) * block.velocities);
    block.first_row = std::exchange(rows, rows + block.rows);
    block.rows = 0;
  }
  jacobians_.resize(numbers);
  responses_.resize(numbers);
  by_block_.resize(sides);
  places_.resize(sides);
  problem_rows_.resize(rows);
  for (std::size_t s = 0; s < sides; ++s) {
    Block& block = blocks_[sides_[s].block];
    by_block_[block.end_side++] = s;
    places_[s].row = block.rows;
    for (std::size_t k = 0; k < rows_[sides_[s].contact]; ++k)
      problem_rows_[block.first_row + block.rows++] = first_rows_[sides_[s].contact] + k;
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
  has_pattern_ = false;
}

void Delassus::lay_out_matrix() {
  if (std::exchange(has_pattern_, true)) return;
  matrix_.starts.assign(1, 0);
  matrix_.columns.clear();
  neighbours_.clear();
  first_neighbour_.assign(1, 0);
  runs_.clear();
  column_of_.resize(rows_.size());
  for (std::size_t contact = 0, end = 0; contact < rows_.size(); ++contact) {
    const std::size_t first = end;
    while (end < sides_.size() && sides_[end].contact == contact) ++end;
    lay_out_contact(contact, first, end);
  }
}

void Delassus::start_jacobian() {
  if (!jacobians_.empty()) std::fill_n(&jacobians_[0][0], jacobians_.size() * Lanes::count, 0.0);
  entry_count_ = 0;
  entry_starts_.assign(1, 0);
}

RowEntry* Delassus::start_row(std::size_t entries) {
  if (entries_.size() < entry_count_ + entries) entries_.resize(2 * (entry_count_ + entries));
  return entries_.data() + entry_count_;
}

void Delassus::end_row(std::size_t side, std::size_t row, const RowEntry* end) {
  double* const own = &jacobian(sides_[side].block)(places_[side].row + row, 0);
  for (; entries_.data() + entry_count_ != end; ++entry_count_)
    own[entries_[entry_count_].velocity * Lanes::count] += entries_[entry_count_].coefficient;
  entry_starts_.push_back(entry_count_);
}

void Delassus::multiply() {
  lay_out_matrix();
  // With one block, and one side for each contact, each row of W is written whole.
  const bool is_dense = blocks_.size() == 1 && sides_.size() == rows_.size() && runs_.size() == sides_.size() &&
                        matrix_.columns.size() == blocks_[0].rows * blocks_[0].rows;
  is_dense ? matrix_.values.resize(matrix_.columns.size()) : matrix_.values.assign(matrix_.columns.size(), 0.0);
  const std::size_t* starts = entry_starts_.data();
  for (std::size_t s = 0; s < sides_.size(); ++s) {
    const LaneMatrix responses = response(sides_[s].block);
    if (product_.size() < Lanes::groups(responses.rows)) product_.resize(Lanes::groups(responses.rows));
    const double* const product = &product_[0][0];
    for (std::size_t row = 0; row < rows_[sides_[s].contact]; ++row, ++starts) {
      multiply_row({entries_.data() + starts[0], entries_.data() + starts[1]}, responses, product_.data());
      double* entries = &matrix_.values[matrix_.starts[first_rows_[sides_[s].contact] + row]];
      if (is_dense) {
        std::copy_n(product, responses.rows, entries);
        continue;
      }
      for (std::size_t run = places_[s].first_run; run < places_[s].end_run; ++run) {
        const auto [from, to, length] = runs_[run];
        for (std::size_t i = 0; i < length; ++i) entries[to + i] += product[from + i];
      }
    }
  }
}

}  // namespace saltus::inline engine
