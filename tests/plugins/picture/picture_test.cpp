#include "picture/picture.hpp"

#include <algorithm>
#include <numeric>

#include "support/support.hpp"

namespace saltus::test {
namespace {

const Array half_full({2, 2}, {0, 1, 1, 0});

TEST_CASE("shrinking averages by area, and growing interpolates") {
  CHECK(relative_error(resample(Array({1, 3}, {3, 6, 9}), 1, 2), Array({1, 2}, {4, 8})) < 1e-15);
  CHECK((resample(Array({2, 1, 2}, {0, 8, 4, 0}), 4, 1) == Array({4, 1, 2}, {0, 8, 1, 6, 3, 2, 4, 0})));
  CHECK((resample(half_full, 2, 2) == half_full));
  CHECK_THROWS_AS(resample(Array{1, 2}, 2, 2), InputError);
  CHECK_THROWS_AS(resample(half_full, 0, 2), InputError);
}

TEST_CASE("shrinking by any ratio keeps the mean") {
  Array grid = Array::filled({13, 17}, 0.0);
  for (std::size_t i = 0; i < grid.size(); ++i) grid[i] = static_cast<double>(i * i % 11);
  const Array small = resample(grid, 5, 7);
  CHECK(std::reduce(small.data.begin(), small.data.end()) / 35 ==
        doctest::Approx(std::reduce(grid.data.begin(), grid.data.end()) / 221).epsilon(1e-13));
}

TEST_CASE("a picture takes the field's channels") {
  const MatchedPicture grey = match_picture(Array({1, 1, 3}, {1, 0, 0}), half_full, false);
  CHECK(relative_error(grey.grid, Array::filled({2, 2}, 0.299)) < 1e-15);
  CHECK(any_contains(grey.notes, "grey"));
  const MatchedPicture colour = match_picture(Array({1, 2}, {0, 1}), Array::filled({1, 2, 3}, 0.0), false);
  CHECK((colour.grid == Array({1, 2, 3}, {0, 0, 0, 1, 1, 1})));
  CHECK(colour.notes.empty());
  CHECK(any_contains(match_picture(Array({1, 2}, {0, 1}), half_full, false).notes, "stretched"));
  CHECK_THROWS_AS(match_picture(half_full, Array::filled({2, 2, 2}, 0.0), false), InputError);
}

TEST_CASE("a conserved field gets a target of its own amount, within its own values") {
  const MatchedPicture dim = match_picture(Array({2, 2}, {0, 0.1, 0.1, 0.2}), half_full, true);
  CHECK(relative_error(dim.grid, Array({2, 2}, {0.4, 0.5, 0.5, 0.6})) < 1e-15);
  CHECK(any_contains(dim.notes, "lightened from a mean of 0.100 to 0.500, at 100%"));

  const MatchedPicture bright = match_picture(Array({2, 2}, {0, 1, 1, 1}), half_full, true);
  CHECK(relative_error(bright.grid, Array({2, 2}, {0, 2.0 / 3, 2.0 / 3, 2.0 / 3})) < 1e-15);
  CHECK(any_contains(bright.notes, "darkened"));

  CHECK(match_picture(Array({2, 2}, {1, 1, 0, 0}), half_full, true).notes.empty());
  CHECK(any_contains(match_picture(half_full, Array::filled({2, 2}, 0.0), true).notes, "no flow can make"));
  CHECK(any_contains(match_picture(Array::filled({2, 2}, 0.0), half_full, true).notes, "black all over"));
}

}  // namespace
}  // namespace saltus::test
