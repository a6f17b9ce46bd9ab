// Each fuzz_NAME.cpp defines read_input(). It may throw InputError; anything else that goes wrong is a finding.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <saltus/error.hpp>
#include <string>

void read_input(const std::string& bytes);

/// For a reader that takes a path: the bytes as a file, in a folder of this process.
inline std::filesystem::path as_file(const std::string& name, const std::string& bytes) {
  static const struct Folder {
    std::filesystem::path path = std::filesystem::temp_directory_path() / ("saltus-fuzz-" + std::to_string(getpid()));
    Folder() { std::filesystem::create_directory(path); }
    ~Folder() {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }
  } folder;
  std::ofstream(folder.path / name, std::ios::binary) << bytes;
  return folder.path / name;
}

// NOLINTNEXTLINE(misc-definitions-in-headers): each program has one source file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    read_input(std::string(data, data + size));
  } catch (const saltus::InputError&) {
    return 0;
  }
  return 0;
}
