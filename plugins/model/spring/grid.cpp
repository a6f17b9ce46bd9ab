#include "grid.hpp"

#include <fmt/format.h>

namespace saltus::spring {
namespace {

/// `count` numbers, of which a single one may stand for all if `repeats`.
std::array<double, 3> read_numbers(const Node& node, std::size_t count, bool repeats, std::string_view meaning) {
  const Array given = node.as_array();
  if (given.shape != Extents{count} && !(repeats && given.shape.empty())) {
    node.fail(fmt::format("must be a list of {} numbers, {}", count, meaning));
  }
  std::array<double, 3> numbers{};
  for (std::size_t k = 0; k < count; ++k) numbers[k] = given[given.shape.empty() ? 0 : k];
  return numbers;
}

}  // namespace

Grid::Grid(const Node& table, std::size_t dimension) : dimension_(dimension) {
  if (table.kind != Node::Kind::table) table.fail("must be a table, as in { count = [20, 10], size = [1, 0.5] }");
  table.allow_only({"count", "size", "origin", "axes", "diagonals", "bending"});
  if (!table["count"] || !table["size"])
    table.fail("needs `count` and `size`, as in { count = [20, 10], size = [1, 0.5] }");

  const std::vector<Node>& counts = table["count"].as_list();
  const std::size_t rank = counts.size();
  if (rank < 1 || rank > dimension)
    table["count"].fail(fmt::format("must list 1 to {} numbers of particles", dimension));
  const auto size = read_numbers(table["size"], rank, true, "one length for each entry of `count`");
  for (std::size_t k = 0; k < rank; ++k) {
    count_[k] = static_cast<std::size_t>(counts[k].as_integer(2, static_cast<long>(most_particles)));
    if (particles() > most_particles)
      table["count"].fail(fmt::format("makes too many particles; use at most {}", most_particles));
    if (size[k] == 0.0) table["size"].fail("cannot be zero; give the grid's length along each of its axes");
    spacing_[k] = size[k] / static_cast<double>(count_[k] - 1);
  }
  if (table["origin"]) {
    origin_ = read_numbers(table["origin"], dimension, false,
                           "one for each axis; world.gravity = [0, 0] makes a scene planar");
  }
  if (table["axes"]) {
    const std::string& letters = table["axes"].as_text();
    const std::string_view known = std::string_view("xyz").substr(0, dimension);
    bool valid = letters.size() == rank;
    for (std::size_t k = 0; valid && k < rank; ++k) {
      axis_[k] = known.find(letters[k]);
      valid = axis_[k] != std::string_view::npos && letters.find(letters[k]) == k;
    }
    if (!valid)
      table["axes"].fail(
          fmt::format("must be {} different letters of \"{}\", one for each entry of `count`", rank, known));
  }
  if (table["diagonals"]) diagonals_ = table["diagonals"].as_bool();
  if (table["bending"]) bending_ = table["bending"].as_bool();
  check_spring_count(table, particles() * pattern().size());
}

Grid::Cell Grid::cell_of(std::size_t particle) const {
  return {particle % count_[0], particle / count_[0] % count_[1], particle / (count_[0] * count_[1])};
}

std::vector<std::array<Grid::Cell, 2>> Grid::pattern() const {
  const auto step = [](std::size_t axis, std::size_t length) {
    Cell offset{};
    offset[axis] = length;
    return offset;
  };
  std::vector<std::array<Cell, 2>> ties;
  for (std::size_t k = 0; k < 3 && count_[k] > 1; ++k) ties.push_back({Cell{}, step(k, 1)});
  for (std::size_t k = 1; diagonals_ && k < 3 && count_[k] > 1; ++k) {
    for (std::size_t j = 0; j < k; ++j) {
      Cell opposite = step(j, 1);
      opposite[k] = 1;
      ties.push_back({Cell{}, opposite});
      ties.push_back({step(j, 1), step(k, 1)});
    }
  }
  for (std::size_t k = 0; bending_ && k < 3 && count_[k] > 1; ++k) ties.push_back({Cell{}, step(k, 2)});
  return ties;
}

Array Grid::positions() const {
  Array rows = Array::filled({particles(), dimension_}, 0.0);
  for (std::size_t i = 0; i < particles(); ++i) {
    const Cell cell = cell_of(i);
    for (std::size_t k = 0; k < dimension_; ++k) {
      rows[i * dimension_ + k] += origin_[k];
      if (count_[k] > 1) rows[i * dimension_ + axis_[k]] += spacing_[k] * static_cast<double>(cell[k]);
    }
  }
  return rows;
}

std::vector<Ends> Grid::springs() const {
  const auto ties = pattern();
  std::vector<Ends> list;
  for (std::size_t i = 0; i < particles(); ++i) {
    const Cell cell = cell_of(i);
    for (const auto& tie : ties) {
      bool exists = true;
      const auto end = [&](const Cell& offset) {
        for (std::size_t k = 0; k < 3; ++k) exists = exists && cell[k] + offset[k] < count_[k];
        return static_cast<std::uint32_t>(i + offset[0] + count_[0] * (offset[1] + count_[1] * offset[2]));
      };
      const Ends ends{end(tie[0]), end(tie[1])};
      if (exists) list.push_back(ends);
    }
  }
  return list;
}

}  // namespace saltus::spring
