// NumPy's .npy format.
#pragma once

#include <filesystem>
#include <saltus/array.hpp>
#include <saltus/error.hpp>
#include <string>
#include <string_view>

namespace saltus::inline formats {

/// Reads booleans, integers and reals of any width, byte order and axis order; never pickled objects.
/// Throws InputError.
SALTUS_API Array read_npy(const std::filesystem::path& file);
/// The same from memory; `name` is for messages.
SALTUS_API Array parse_npy(std::string_view bytes, const std::string& name);

/// The bytes of a file of float64, for write_file().
SALTUS_API std::string to_npy(const Array& array);

}  // namespace saltus::inline formats
