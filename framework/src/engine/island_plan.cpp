#include "engine/island_plan.hpp"

#include <algorithm>

namespace saltus::inline engine {

void IslandPlan::make(const Topology& topology, const std::vector<std::uint32_t>& moving_parts,
                      const std::vector<Candidate>& pairs, const std::vector<std::uint32_t>& rows,
                      const std::vector<int>& pieces) {
  const auto mover = [&](const Candidate& pair) {
    return topology.shapes[topology.shapes[pair.a].still ? pair.b : pair.a].part;
  };
  roots_ = topology.group;
  for (const Candidate& pair : pairs) {
    if (!topology.shapes[pair.b].still) unite(roots_, mover(pair), topology.shapes[pair.b].part);
  }

  is_island_.assign(roots_.size(), 0);
  const auto file_under = [&](std::size_t part, std::uint32_t item, ByIsland& order) {
    is_island_[order.emplace_back(find_root(roots_, part), item).first] = 1;
  };
  pairs_ = &pairs;
  pair_order_.clear();
  row_order_.clear();
  for (std::uint32_t index = 0; index < pairs.size(); ++index) file_under(mover(pairs[index]), index, pair_order_);
  for (const std::uint32_t row : rows) file_under(topology.rows[row].part, row, row_order_);

  for (const std::uint32_t part : moving_parts) {
    if (pieces[part] > 1) is_island_[find_root(roots_, part)] = 1;
  }

  members.clear();
  for (const std::uint32_t part : moving_parts) {
    const auto root = static_cast<std::uint32_t>(find_root(roots_, part));
    if (is_island_[root] != 0) members.push_back({root, part, pieces[part]});
  }
  std::sort(pair_order_.begin(), pair_order_.end());
  std::sort(row_order_.begin(), row_order_.end());
  std::sort(members.begin(), members.end());
}

void IslandPlan::contents(std::uint32_t island, std::vector<Candidate>& pairs, std::vector<std::uint32_t>& rows) const {
  const auto each_of_island = [&](const ByIsland& order, auto take) {
    auto item = std::lower_bound(order.begin(), order.end(), ByIsland::value_type{island, 0});
    for (; item != order.end() && item->first == island; ++item) take(item->second);
  };
  pairs.clear();
  rows.clear();
  each_of_island(pair_order_, [&](std::uint32_t index) { pairs.push_back((*pairs_)[index]); });
  each_of_island(row_order_, [&](std::uint32_t row) { rows.push_back(row); });
}

}  // namespace saltus::inline engine
