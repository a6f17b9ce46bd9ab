#include "report/gif.hpp"

#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <saltus/error.hpp>

namespace saltus::inline report {
namespace {

constexpr std::size_t smallest_side = 256;
/// Levels of red, green and blue in the palette for colour.
constexpr std::array levels = {6, 7, 6};
// In hundredths of a second.
constexpr int frame_delay = 4;
constexpr int last_delay = 150;

void require(int status) {
  if (status != GIF_OK) throw JobError("cannot encode the GIF");
}

int append(GifFileType* file, const GifByteType* bytes, int count) {
  static_cast<std::string*>(file->UserData)->append(reinterpret_cast<const char*>(bytes), count);
  return count;
}

std::array<GifColorType, 256> palette(bool colored) {
  std::array<GifColorType, 256> colors{};
  for (int index = 0; index < 256; ++index) {
    const auto level = [&](int channel, int stride) {
      return static_cast<GifByteType>(colored ? index / stride % levels[channel] * 255 / (levels[channel] - 1) : index);
    };
    colors[index] = {level(0, levels[1] * levels[2]), level(1, levels[2]), level(2, 1)};
  }
  return colors;
}

int quantize(double level, int count, double threshold) {
  return static_cast<int>((level > 0 ? std::min(level, 1.0) : 0.0) * (count - 1) + threshold);
}

/// With Bayer's ordered dither, whose pattern stands still from frame to frame.
int color_index(const double* rgb, std::size_t x, std::size_t y) {
  constexpr std::array bayer = {0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5};
  const double threshold = (bayer[y % 4 * 4 + x % 4] + 0.5) / 16;
  int index = 0;
  for (int channel = 0; channel < 3; ++channel) {
    index = index * levels[channel] + quantize(rgb[channel], levels[channel], threshold);
  }
  return index;
}

void put_frame(GifFileType* file, const Array& frame, std::size_t zoom, int delay) {
  const GraphicsControlBlock control{DISPOSE_DO_NOT, false, delay, NO_TRANSPARENT_COLOR};
  std::array<GifByteType, 4> extension{};
  EGifGCBToExtension(&control, extension.data());
  require(EGifPutExtension(file, GRAPHICS_EXT_FUNC_CODE, extension.size(), extension.data()));
  require(EGifPutImageDesc(file, 0, 0, file->SWidth, file->SHeight, false, nullptr));
  std::vector<GifPixelType> line(file->SWidth);
  for (std::size_t y = file->SHeight; y-- > 0;) {
    for (std::size_t x = 0; x < line.size(); ++x) {
      const std::size_t cell = y / zoom * frame.shape[1] + x / zoom;
      line[x] = frame.shape.size() == 3 ? color_index(&frame.data[3 * cell], x, y) : quantize(frame[cell], 256, 0.5);
    }
    require(EGifPutLine(file, line.data(), file->SWidth));
  }
}

}  // namespace

std::string to_gif(const std::vector<Array>& frames) {
  const Extents& shape = frames.front().shape;
  const std::size_t zoom = std::max<std::size_t>(1, smallest_side / std::max(shape[0], shape[1]));
  std::string bytes;
  const auto close = [](GifFileType* open) { EGifCloseFile(open, nullptr); };
  std::unique_ptr<GifFileType, decltype(close)> file(EGifOpen(&bytes, append, nullptr), close);
  require(file != nullptr ? GIF_OK : GIF_ERROR);

  std::array<GifColorType, 256> colors = palette(shape.size() == 3);
  const ColorMapObject map{256, 8, false, colors.data()};
  EGifSetGifVersion(file.get(), true);
  require(
      EGifPutScreenDesc(file.get(), static_cast<int>(shape[1] * zoom), static_cast<int>(shape[0] * zoom), 8, 0, &map));
  constexpr std::array<GifByteType, 3> loop_for_ever = {1, 0, 0};
  require(EGifPutExtensionLeader(file.get(), APPLICATION_EXT_FUNC_CODE));
  require(EGifPutExtensionBlock(file.get(), 11, "NETSCAPE2.0"));
  require(EGifPutExtensionBlock(file.get(), loop_for_ever.size(), loop_for_ever.data()));
  require(EGifPutExtensionTrailer(file.get()));

  for (const Array& frame : frames)
    put_frame(file.get(), frame, zoom, &frame == &frames.back() ? last_delay : frame_delay);
  file.reset();
  return bytes;
}

}  // namespace saltus::inline report
