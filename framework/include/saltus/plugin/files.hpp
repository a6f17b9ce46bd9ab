// Reads whole files. Every error names the file.
#pragma once

#include <cstddef>
#include <filesystem>
#include <saltus/error.hpp>
#include <string>
#include <string_view>

namespace saltus {

/// Bytes. A larger file is refused before it is read.
inline constexpr std::size_t largest_file = std::size_t{1} << 30U;

/// The file as UTF-8 with "\n" line ends, whether it was saved so, with a byte-order mark, as UTF-16, as Latin-1
/// (Windows-1252), or with other line ends. Throws InputError if it is missing, too large, or not text.
SALTUS_API std::string read_text(const std::filesystem::path& file, std::size_t largest = largest_file);

/// Throws InputError if the file is missing or too large.
SALTUS_API std::string read_bytes(const std::filesystem::path& file, std::size_t largest = largest_file);

}  // namespace saltus
