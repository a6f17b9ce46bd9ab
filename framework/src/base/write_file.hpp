// The one way in which saltus writes a file.
#pragma once

#include <filesystem>
#include <saltus/error.hpp>
#include <string_view>

namespace saltus::inline base {

/// Replaces the file by rename, so it is always whole, old or new. Its folder is created.
/// Throws JobError if that fails, as on a full disk.
SALTUS_API void write_file(const std::filesystem::path& file, std::string_view contents);

}  // namespace saltus::inline base
