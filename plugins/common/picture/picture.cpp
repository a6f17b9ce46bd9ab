#include "picture/picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace saltus {
namespace {

/// A mean this close to the field's, as a share of the field's range, is left alone.
constexpr double mean_tolerance = 0.005;
constexpr double aspect_tolerance = 0.05;

std::size_t channels_of(const Array& grid) {
  if ((grid.shape.size() != 2 && grid.shape.size() != 3) || grid.size() == 0) {
    throw InputError("expected a grid, [y][x] or [y][x][channel]");
  }
  return grid.shape.size() == 3 ? grid.shape[2] : 1;
}

struct Tap {
  std::size_t from;
  double weight;
};

/// What makes up cell `index` of `count`, out of an axis of `old_count` cells.
std::vector<Tap> taps_of(std::size_t index, std::size_t count, std::size_t old_count) {
  if (count > old_count) {
    const double ratio = static_cast<double>(old_count) / static_cast<double>(count);
    const double place = std::max((static_cast<double>(index) + 0.5) * ratio - 0.5, 0.0);
    const auto below = static_cast<std::size_t>(place);
    const double above = place - static_cast<double>(below);
    return {{below, 1 - above}, {std::min(below + 1, old_count - 1), above}};
  }
  // In units of 1 / (count old_count) of the axis, where each edge is a whole number.
  std::vector<Tap> taps;
  const std::size_t begin = index * old_count;
  const std::size_t end = begin + old_count;
  for (std::size_t from = begin / count; from * count < end; ++from) {
    const std::size_t overlap = std::min(end, (from + 1) * count) - std::max(begin, from * count);
    taps.push_back({from, static_cast<double>(overlap) / static_cast<double>(old_count)});
  }
  return taps;
}

Array resample_axis(const Array& grid, std::size_t axis, std::size_t count) {
  const std::size_t old_count = grid.shape[axis];
  const std::size_t outer = axis == 0 ? 1 : grid.shape[0];
  const std::size_t inner = grid.size() / (outer * old_count);
  Extents shape = grid.shape;
  shape[axis] = count;
  std::vector<std::vector<Tap>> taps(count);
  for (std::size_t index = 0; index < count; ++index) taps[index] = taps_of(index, count, old_count);
  Array out = Array::filled(shape, 0.0);
  for (std::size_t line = 0; line < outer * count; ++line) {
    for (const Tap& tap : taps[line % count]) {
      const std::size_t from = (line / count * old_count + tap.from) * inner;
      for (std::size_t i = 0; i < inner; ++i) out[line * inner + i] += tap.weight * grid[from + i];
    }
  }
  return out;
}

/// `picture` has the rows and columns of `shape`. Grey is the luma of ITU-R BT.601.
Array with_channels(const Array& picture, const Extents& shape) {
  Array out = Array::filled(shape, 0.0);
  if (out.size() == picture.size()) return {shape, picture.data};
  for (std::size_t i = 0; i < out.size(); ++i) {
    out[i] = out.size() > picture.size()
                 ? picture[i / 3]
                 : 0.299 * picture[3 * i] + 0.587 * picture[3 * i + 1] + 0.114 * picture[3 * i + 2];
  }
  return out;
}

struct Levels {
  double lowest, mean, highest;
};

Levels levels_of(const Array& grid, std::size_t channel, std::size_t channels) {
  Levels levels{grid[channel], 0, grid[channel]};
  for (std::size_t i = channel; i < grid.size(); i += channels) {
    levels.lowest = std::min(levels.lowest, grid[i]);
    levels.highest = std::max(levels.highest, grid[i]);
    levels.mean += grid[i];
  }
  levels.mean *= static_cast<double>(channels) / static_cast<double>(grid.size());
  return levels;
}

void match_amount(MatchedPicture& matched, const Array& field, std::size_t channel, std::size_t channels) {
  const Levels has = levels_of(field, channel, channels);
  const Levels wants = levels_of(matched.grid, channel, channels);
  const std::string subject =
      channels == 1 ? "the picture" : fmt::format("the picture's {}", std::array{"red", "green", "blue"}[channel]);
  if (has.highest == has.lowest) {
    matched.notes.push_back(
        fmt::format("no flow can make {}, since the field starts as {:.3g} everywhere; start it "
                    "from a pattern, such as a checkerboard",
                    subject, has.lowest));
    return;
  }
  if (std::abs(wants.mean - has.mean) <= mean_tolerance * (has.highest - has.lowest)) return;

  double contrast = 1;
  if (wants.highest > wants.mean)
    contrast = std::min(contrast, (has.highest - has.mean) / (wants.highest - wants.mean));
  if (wants.lowest < wants.mean) contrast = std::min(contrast, (has.mean - has.lowest) / (wants.mean - wants.lowest));
  for (std::size_t i = channel; i < matched.grid.size(); i += channels) {
    matched.grid[i] = has.mean + contrast * (matched.grid[i] - wants.mean);
  }
  matched.notes.push_back(
      fmt::format("{} was {} from a mean of {:.3f} to {:.3f}, at {:.0f}% of its contrast, because flow cannot change "
                  "the total amount",
                  subject, wants.mean < has.mean ? "lightened" : "darkened", wants.mean, has.mean, 100 * contrast));
}

double aspect_of(const Array& grid) { return static_cast<double>(grid.shape[1]) / static_cast<double>(grid.shape[0]); }

}  // namespace

Array resample(const Array& grid, std::size_t height, std::size_t width) {
  channels_of(grid);
  if (height == 0 || width == 0) throw InputError("a grid needs at least one row and one column");
  // The order that keeps the grid in between small.
  if (height * grid.shape[1] <= width * grid.shape[0]) return resample_axis(resample_axis(grid, 0, height), 1, width);
  return resample_axis(resample_axis(grid, 1, width), 0, height);
}

MatchedPicture match_picture(const Array& picture, const Array& field, bool conserved) {
  const std::size_t channels = channels_of(field);
  for (const std::size_t count : {channels, channels_of(picture)}) {
    if (count != 1 && count != 3) {
      throw InputError(fmt::format("a picture matches a grid of 1 or 3 channels, not {}; give a .npy file", count));
    }
  }
  MatchedPicture matched{with_channels(resample(picture, field.shape[0], field.shape[1]), field.shape), {}};
  if (std::abs(std::log(aspect_of(picture) / aspect_of(field))) > aspect_tolerance) {
    matched.notes.push_back(fmt::format("the picture, {} by {}, was stretched to the grid's {} by {} cells",
                                        picture.shape[1], picture.shape[0], field.shape[1], field.shape[0]));
  }
  if (channels_of(picture) > channels) {
    matched.notes.emplace_back(
        "the picture was made grey, as the field is; for colours, start the field from a "
        "colour image");
  }
  if (std::ranges::all_of(picture.data, [](double level) { return level == 0; })) {
    matched.notes.emplace_back("the picture is black all over; if it has a transparent background, save it on white");
  }
  for (std::size_t channel = 0; conserved && channel < channels; ++channel) {
    match_amount(matched, field, channel, channels);
  }
  return matched;
}

}  // namespace saltus
