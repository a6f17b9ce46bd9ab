#include "formats/image.hpp"

#include <fmt/format.h>
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
#include <turbojpeg.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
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
  std::unique_ptr<stbi_us, void (*)(void*)> levels{nullptr, std::free};  // As stb allocates them.
  std::size_t width = 0, height = 0;

  const stbi_us* at(std::size_t index) const { return levels.get() + index * 4; }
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

/// stb allocates the length that a PNG's chunk claims before it finds that the file is shorter.
void check_chunks(std::string_view png, const std::string& name) {
  for (std::size_t at = 8; at + 8 <= png.size() && png.substr(at + 4, 4) != "IEND";) {
    std::size_t length = 0;
    for (const char byte : png.substr(at, 4)) length = 256 * length + static_cast<unsigned char>(byte);
    at += 12 + length;
    if (at > png.size()) refuse_damaged(name);
  }
}

void check_size(int width, int height, const std::string& name) {
  if (static_cast<std::size_t>(width) * static_cast<std::size_t>(height) <= most_pixels) return;
  throw InputError(fmt::format("{}: {} x {} pixels is too large: the limit is {} pixels; scale the image down", name,
                               width, height, most_pixels));
}

Pixels decode_png(std::string_view bytes, const std::string& name) {
  check_chunks(bytes, name);
  const auto* data = reinterpret_cast<const stbi_uc*>(bytes.data());
  const auto size = static_cast<int>(std::min(bytes.size(), largest_file));
  int width = 0, height = 0, channels = 0;
  if (stbi_info_from_memory(data, size, &width, &height, &channels) == 0) refuse_damaged(name);
  check_size(width, height, name);
  Pixels pixels{.width = static_cast<std::size_t>(width), .height = static_cast<std::size_t>(height)};
  pixels.levels.reset(stbi_load_16_from_memory(data, size, &width, &height, &channels, 4));
  if (!pixels.levels) refuse_damaged(name);
  return pixels;
}

/// Not with stb, which aborts on some damaged files, and makes a picture of others.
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
  check_size(width, height, name);
  Pixels pixels{.width = static_cast<std::size_t>(width), .height = static_cast<std::size_t>(height)};
  constexpr std::size_t most_pixels_a_byte = 512;  // A block of 8 x 8 takes at least one bit.
  if (pixels.width * pixels.height > most_pixels_a_byte * bytes.size()) refuse_damaged(name);
  std::vector<unsigned char> levels(4 * pixels.width * pixels.height);
  if (!passed(tjDecompress2(decoder.get(), data, bytes.size(), levels.data(), width, 0, height, TJPF_RGBA,
                            TJFLAG_ACCURATEDCT | TJFLAG_LIMITSCANS))) {
    refuse_damaged(name);
  }
  pixels.levels.reset(static_cast<stbi_us*>(std::malloc(levels.size() * sizeof(stbi_us))));
  if (!pixels.levels) throw std::bad_alloc();
  std::transform(levels.begin(), levels.end(), pixels.levels.get(),
                 [](unsigned char level) { return static_cast<stbi_us>(257 * level); });
  return pixels;
}

Pixels decode(std::string_view bytes, const std::string& name) {
  if (bytes.starts_with("\x89PNG")) return decode_png(bytes, name);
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
  const std::size_t stride = shape[1] * depth;
  std::vector<unsigned char> levels;
  levels.reserve(grid.size());
  for (std::size_t row = shape[0]; row-- > 0;) {
    for (std::size_t i = row * stride; i < (row + 1) * stride; ++i) {
      levels.push_back(static_cast<unsigned char>(grid[i] > 0 ? std::lround(255 * std::min(grid[i], 1.0)) : 0));
    }
  }
  std::string bytes;
  const auto append = [](void* to, void* data, int size) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(data), static_cast<std::size_t>(size));
  };
  if (stbi_write_png_to_func(append, &bytes, static_cast<int>(shape[1]), static_cast<int>(shape[0]),
                             static_cast<int>(depth), levels.data(), static_cast<int>(stride)) == 0) {
    throw JobError("there is not enough memory to encode an image");
  }
  return bytes;
}

}  // namespace saltus::inline formats
