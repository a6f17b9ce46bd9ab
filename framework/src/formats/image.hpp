// Images as grids: [y][x] if grey, [y][x][3] if coloured, with y upward and levels from 0 to 1.
#pragma once

#include <cstddef>
#include <filesystem>
#include <saltus/array.hpp>
#include <saltus/error.hpp>
#include <string>
#include <string_view>

namespace saltus::inline formats {

/// An image of more pixels is refused before it is decoded.
inline constexpr std::size_t most_pixels = std::size_t{1} << 25U;

/// Whether the name ends as a PNG's or a JPEG's does.
SALTUS_API bool is_image_name(const std::filesystem::path& file);

/// Reads PNG or JPEG. What is transparent counts as black, or as white behind a dark drawing. Colours that are all
/// grey count as grey. Throws InputError.
SALTUS_API Array read_image(const std::filesystem::path& file);
/// The same from memory; `name` is for messages.
SALTUS_API Array parse_image(std::string_view bytes, const std::string& name);

/// The bytes of an 8-bit PNG, for write_file(). Levels outside 0 to 1 are clamped.
SALTUS_API std::string to_png(const Array& grid);

}  // namespace saltus::inline formats
