// Groups a step's models into islands: sets that are tied by forces, or by pairs that may touch.
#pragma once

#include "geometry/shapes.hpp"

namespace saltus::inline engine {

class IslandPlan {
 public:
  /// One part of one island.
  struct Member {
    std::uint32_t island, part;
    int pieces;  ///< That its step is split into.
    auto operator<=>(const Member&) const = default;
  };

  /// The islands in turn. A replay reads this from the log, and calls nothing below.
  std::vector<Member> members;

  /// `pairs` must last until the last call of contents(). A model with no pair and no row is in no island,
  /// unless its step is split. `pieces` is by part.
  void make(const Topology& topology, const std::vector<std::uint32_t>& moving_parts,
            const std::vector<Candidate>& pairs, const std::vector<std::uint32_t>& rows,
            const std::vector<int>& pieces);
  /// The pairs and rows of one island, in the order given.
  void contents(std::uint32_t island, std::vector<Candidate>& pairs, std::vector<std::uint32_t>& rows) const;

 private:
  using ByIsland = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

  std::vector<std::size_t> roots_;
  std::vector<char> is_island_;
  ByIsland pair_order_, row_order_;
  const std::vector<Candidate>* pairs_ = nullptr;
};

}  // namespace saltus::inline engine
