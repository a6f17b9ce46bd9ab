// The Delassus operator W = J M^-1 J^T as a sparse matrix of doubles, summed over the blocks of velocities that the
// contacts move. Its pattern is kept for as long as they stay the same.
#pragma once

#include <saltus/plugin/contact_problem.hpp>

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
  std::span<const std::size_t> neighbours(std::size_t contact) const {
    return {neighbours_.data() + first_neighbour_[contact], neighbours_.data() + first_neighbour_[contact + 1]};
  }

  /// Fill the rows of J by side, and then those of J M^-1 by block.
  double* jacobian_of(std::size_t side) { return &jacobians_[places_[side].numbers]; }
  std::span<const double> jacobians(std::size_t block) const { return numbers_of(jacobians_, block); }
  std::span<double> responses(std::size_t block) { return numbers_of(responses_, block); }
  void multiply();

  const double* response_of(std::size_t side) const { return &responses_[places_[side].numbers]; }
  const SparseRows& matrix() const { return matrix_; }

 private:
  struct Block {
    std::size_t velocities = 0, rows = 0;
    std::size_t numbers = 0;                   ///< Where its rows start in `jacobians_` and `responses_`.
    std::size_t first_side = 0, end_side = 0;  ///< In `by_block_`.
  };
  struct Place {
    std::size_t numbers = 0;
    std::size_t first_run = 0, end_run = 0;
  };
  /// Some of a block's rows that are columns side by side in a row of W.
  struct Run {
    std::size_t from = 0, to = 0, length = 0;
  };

  template <class Numbers>
  auto numbers_of(Numbers& all, std::size_t block) const -> decltype(std::span(all)) {
    return std::span(all).subspan(blocks_[block].numbers, blocks_[block].rows * blocks_[block].velocities);
  }
  std::span<const std::size_t> sides_on(const Block& block) const {
    return {by_block_.data() + block.first_side, by_block_.data() + block.end_side};
  }
  void sort_by_block();
  void lay_out_contact(std::size_t contact, std::size_t first_side, std::size_t end_side);
  void add_block(const Block& block);

  std::vector<std::size_t> rows_, first_rows_;
  std::vector<Side> sides_;
  std::vector<Block> blocks_;
  std::vector<Place> places_;  ///< By side.
  std::vector<Run> runs_;
  std::vector<std::size_t> by_block_, neighbours_, first_neighbour_{0}, column_of_;

  std::vector<double> jacobians_, responses_, transposed_, product_;
  SparseRows matrix_{{0}};
};

}  // namespace saltus::inline engine
