#include "formats/image.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <png.h>
#include <turbojpeg.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <saltus/plugin/files.hpp>
#include <vector>

#include "formats/text.hpp"

namespace saltus::inline formats {
namespace {

[[noreturn]] void refuse_damaged(const std::string& name) {
  throw InputError(name + ": the image is damaged or of a rare kind; save it again as an ordinary PNG");
}

/// Decoded pixels, the top row first. Each has red, green, blue and alpha.
struct Pixels {
  std::vector<std::uint16_t> levels;
  std::size_t width = 0, height = 0;

  const std::uint16_t* at(std::size_t index) const { return levels.data() + index * 4; }
  double opacity(std::size_t index) const { return at(index)[3] / 65535.0; }

  bool coloured() const {
    for (std::size_t i = 0; i < width * height; ++i) {
      if ((at(i)[0] != at(i)[1] || at(i)[0] != at(i)[2]) && opacity(i) > 0) return true;
    }
    return false;
  }

  /// The level behind what is transparent: black, unless the drawing is so dark that it would vanish there.
  double background() const {
    for (std::size_t i = 0; i < width * height; ++i) {
      if (*std::max_element(at(i), at(i) + 3) * opacity(i) > 65535 / 4.0) return 0;
    }
    return 1;
  }
};

void check_size(std::size_t width, std::size_t height, const std::string& name) {
  if (width * height <= most_pixels) return;
  throw InputError(fmt::format("{}: {} x {} pixels is too large: the limit is {} pixels; scale the image down", name,
                               width, height, most_pixels));
}

/// Uses libpng's progressive reader, which stops at the first byte past the last row. The other inflates all the rest.
class PngReader {
 public:
  explicit PngReader(const std::string& name) : name_(name) {}
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Pixels read(std::string_view bytes) {
    png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, refuse, warn);
    info_ = png_create_info_struct(png_);
    if (info_ == nullptr) throw std::bad_alloc();
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_chunk_malloc_max(png_, 0);
    png_set_crc_action(png_, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);  // Text and profiles are never inflated.
    png_set_progressive_read_fn(png_, this, begin, take_row, [](png_structp png, png_infop) { of(png).ended_ = true; });
    png_process_data(png_, info_, reinterpret_cast<png_bytep>(const_cast<char*>(bytes.data())), bytes.size());
    if (!ended_ || taken_ != pixels_.width * pixels_.height) refuse(png_, "it is cut short");
    return std::move(pixels_);
  }

 private:
  static PngReader& of(png_structp png) { return *static_cast<PngReader*>(png_get_error_ptr(png)); }
  [[noreturn]] static void refuse(png_structp png, png_const_charp why) {
    throw InputError(
        fmt::format("{}: the image is damaged ({}); save it again as an ordinary PNG", of(png).name_, why));
  }
  /// libpng only warns of pixels that are too many, or whose checksum fails.
  static void warn(png_structp png, png_const_charp why) {
    constexpr png_uint_32 idat = 0x49444154;
    if (png_get_io_chunk_type(png) == idat) refuse(png, why);
  }

  static void begin(png_structp png, png_infop info) {
    Pixels& pixels = of(png).pixels_;
    pixels.width = png_get_image_width(png, info);
    pixels.height = png_get_image_height(png, info);
    check_size(pixels.width, pixels.height, of(png).name_);
    pixels.levels.resize(4 * pixels.width * pixels.height);
    png_set_expand_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xFFFF, PNG_FILLER_AFTER);
    png_start_read_image(png);
  }

  static void take_row(png_structp png, png_bytep samples, png_uint_32 row, int pass) {
    PngReader& self = of(png);
    const bool interlaced = png_get_interlace_type(png, self.info_) != PNG_INTERLACE_NONE;
    const std::size_t y = interlaced ? PNG_ROW_FROM_PASS_ROW(row, pass) : row;
    const std::size_t stride = interlaced ? PNG_PASS_COL_OFFSET(pass) : 1;
    for (std::size_t x = interlaced ? PNG_PASS_START_COL(pass) : 0; x < self.pixels_.width;
         x += stride, ++self.taken_) {
      for (std::size_t c = 0; c < 4; ++c, samples += 2) {
        self.pixels_.levels.at(4 * (y * self.pixels_.width + x) + c) = png_get_uint_16(samples);
      }
    }
  }

  const std::string& name_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
  Pixels pixels_;
  std::size_t taken_ = 0;
  bool ended_ = false;
};

Pixels decode_jpeg(std::string_view bytes, const std::string& name) {
  const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
  if (!decoder) throw std::bad_alloc();
  // Many cameras write these two slips, which lose nothing.
  const auto passed = [&](int status) {
    const std::string_view complaint = status == 0 ? "" : tjGetErrorStr2(decoder.get());
    return status == 0 ||
           (tjGetErrorCode(decoder.get()) == TJERR_WARNING &&
            (complaint.find("extraneous bytes") != std::string_view::npos || complaint.starts_with("Invalid SOS")));
  };
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  int width = 0, height = 0, subsampling = 0, colours = 0;
  if (!passed(tjDecompressHeader3(decoder.get(), data, bytes.size(), &width, &height, &subsampling, &colours)) ||
      width < 1 || height < 1) {
    refuse_damaged(name);
  }
  Pixels pixels{.width = static_cast<std::size_t>(width), .height = static_cast<std::size_t>(height)};
  check_size(pixels.width, pixels.height, name);
  constexpr std::size_t most_pixels_a_byte = 512;  // A block of 8 x 8 takes at least one bit.
  if (pixels.width * pixels.height > most_pixels_a_byte * bytes.size()) refuse_damaged(name);
  std::vector<unsigned char> levels(4 * pixels.width * pixels.height);
  if (!passed(tjDecompress2(decoder.get(), data, bytes.size(), levels.data(), width, 0, height, TJPF_RGBA,
                            TJFLAG_ACCURATEDCT | TJFLAG_LIMITSCANS))) {
    refuse_damaged(name);
  }
  pixels.levels.assign(levels.begin(), levels.end());
  for (std::uint16_t& level : pixels.levels) level *= 257;
  return pixels;
}

Pixels decode(std::string_view bytes, const std::string& name) {
  if (bytes.starts_with("\x89PNG")) return PngReader(name).read(bytes);
  if (bytes.starts_with("\xFF\xD8")) return decode_jpeg(bytes, name);
  throw InputError(name + ": this is neither a PNG nor a JPEG image; save it as one");
}

}  // namespace

bool is_image_name(const std::filesystem::path& file) {
  const std::string ending = lower_case(file.extension().string());
  return ending == ".png" || ending == ".jpg" || ending == ".jpeg";
}

Array parse_image(std::string_view bytes, const std::string& name) {
  const Pixels pixels = decode(bytes, name);
  const std::size_t depth = pixels.coloured() ? 3 : 1;
  Extents shape{pixels.height, pixels.width};
  if (depth > 1) shape.push_back(depth);
  Array grid = Array::filled(shape, 0.0);
  const double background = pixels.background();
  std::size_t next = 0;
  for (std::size_t row = pixels.height; row-- > 0;) {
    for (std::size_t i = row * pixels.width; i < (row + 1) * pixels.width; ++i) {
      for (std::size_t c = 0; c < depth; ++c)
        grid[next++] = std::lerp(background, pixels.at(i)[c] / 65535.0, pixels.opacity(i));
    }
  }
  return grid;
}

Array read_image(const std::filesystem::path& file) { return parse_image(read_bytes(file), file.string()); }

std::string to_png(const Array& grid) {
  const Extents& shape = grid.shape;
  const std::size_t depth = shape.size() == 3 ? shape[2] : 1;
  if (shape.size() < 2 || shape.size() > 3 || grid.size() == 0 || depth > 4 || shape[0] * shape[1] > most_pixels) {
    throw InputError(fmt::format("a value of shape [{}] is no image", fmt::join(shape, ", ")));
  }
  std::vector<png_byte> levels;
  levels.reserve(grid.size());
  for (const double level : grid.data) {
    levels.push_back(static_cast<png_byte>(level > 0 ? std::lround(255 * std::min(level, 1.0)) : 0));
  }
  constexpr std::array<png_uint_32, 4> formats{PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB, PNG_FORMAT_RGBA};
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(shape[1]),
                  .height = static_cast<png_uint_32>(shape[0]),
                  .format = formats.at(depth - 1)};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  const auto bottom_up = -static_cast<png_int_32>(shape[1] * depth);
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, levels.data(), bottom_up, nullptr) == 0) {
    throw JobError(fmt::format("cannot encode an image: {}", static_cast<const char*>(image.message)));
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace saltus::inline formats
