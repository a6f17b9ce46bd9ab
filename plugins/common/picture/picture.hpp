// Brings images and other grids to the shape of a simulated grid. All are [y][x] or [y][x][channel].
#pragma once

#include <saltus/array.hpp>
#include <saltus/error.hpp>
#include <string>
#include <vector>

namespace saltus {

/// The same rectangle in `height` rows of `width` cells. An axis that shrinks is averaged by area, and one that grows
/// is interpolated linearly. Throws InputError if `grid` is no grid.
Array resample(const Array& grid, std::size_t height, std::size_t width);

struct MatchedPicture {
  Array grid;
  std::vector<std::string> notes;  ///< Each change that a user would not take for granted, as a sentence.
};

/// Makes a picture a target for a field that starts as `field`: resampled, and grey or in colour as the field is.
/// If the motion keeps the field's sum, each channel is also shifted to the field's mean, with its contrast lowered
/// just enough to stay within the field's values. Throws InputError if the field is neither grey nor in colour.
MatchedPicture match_picture(const Array& picture, const Array& field, bool conserved);

}  // namespace saltus
