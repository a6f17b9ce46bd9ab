// The Delassus operator W = J M^-1 J^T as a sparse matrix of doubles, summed over the blocks of velocities that the
// contacts move. Its pattern is kept for as long as they stay the same.
#pragma once

#include <saltus/plugin/contact_problem.hpp>
#include <saltus/plugin/model_parts.hpp>

#include "autodiff/lane_matrix.hpp"

namespace saltus::inline engine {

class Delassus {
 public:
  /// A contact's rows of J within one block.
  struct Side {
    std::size_t contact = 0, block = 0, velocities = 0;
    bool operator==(const Side&) const = default;
  };

  /// `rows` is by contact. The sides go by contact too, and blocks are numbered as they first appear.
  void lay_out(const std::vector<std::size_t>& rows, const std::vector<Side>& sides);
  /// The contacts that move a block in common with this one, in order.
  std::span<const std::size_t> neighbours(std::size_t contact) {
    lay_out_matrix();
    return {neighbours_.data() + first_neighbour_[contact], neighbours_.data() + first_neighbour_[contact + 1]};
  }

  /// J is filled side by side, and row by row. start_row() gives room for so many entries, of which several may have
  /// one velocity, and end_row() takes the end of those that were written.
  void start_jacobian();
  RowEntry* start_row(std::size_t entries);
  void end_row(std::size_t side, std::size_t row, const RowEntry* end);

  /// A block's rows of J and of J M^-1, and which rows of the problem those are. Fill the second, and call multiply().
  LaneMatrix jacobian(std::size_t block) { return part_of(jacobians_, block); }
  LaneMatrix response(std::size_t block) { return part_of(responses_, block); }
  std::span<const std::size_t> rows_of(std::size_t block) const {
    return std::span(problem_rows_).subspan(blocks_[block].first_row, blocks_[block].rows);
  }
  std::size_t first_row_of(std::size_t side) const { return places_[side].row; }
  void multiply();

  const SparseRows& matrix() const { return matrix_; }

 private:
  struct Block {
    std::size_t velocities = 0, rows = 0;
    std::size_t numbers = 0;                   ///< Where its rows start in `jacobians_` and `responses_`.
    std::size_t first_side = 0, end_side = 0;  ///< In `by_block_`.
    std::size_t first_row = 0;                 ///< In `problem_rows_`.
  };
  struct Place {
    std::size_t row = 0;  ///< Its first, among its block's.
    std::size_t first_run = 0, end_run = 0;
  };
  /// Some of a block's rows that are columns side by side in a row of W.
  struct Run {
    std::size_t from = 0, to = 0, length = 0;
  };

  LaneMatrix part_of(std::vector<Lanes>& all, std::size_t block) const {
    return {all.data() + blocks_[block].numbers, blocks_[block].rows, blocks_[block].velocities};
  }
  std::span<const std::size_t> sides_on(const Block& block) const {
    return {by_block_.data() + block.first_side, by_block_.data() + block.end_side};
  }
  void sort_by_block();
  void lay_out_matrix();
  void lay_out_contact(std::size_t contact, std::size_t first_side, std::size_t end_side);

  std::vector<std::size_t> rows_, first_rows_;
  std::vector<Side> sides_;
  std::vector<Block> blocks_;
  std::vector<Place> places_;  ///< By side.
  std::vector<Run> runs_;
  std::vector<std::size_t> by_block_, neighbours_, first_neighbour_{0}, column_of_, problem_rows_;

  std::vector<Lanes> jacobians_, responses_, product_;
  std::vector<RowEntry> entries_;          ///< Of J again, without its zeros.
  std::vector<std::size_t> entry_starts_;  ///< For each row of each side, and one past the last.
  std::size_t entry_count_ = 0;
  bool has_pattern_ = false;
  SparseRows matrix_{{0}};
};

}  // namespace saltus::inline engine
