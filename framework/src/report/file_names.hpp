// A scene's paths as the names of files.
#pragma once

#include <fmt/format.h>

#include <map>
#include <string>

#include "report/folder.hpp"

namespace saltus::inline report {

class FileNames {
 public:
  /// Always the same for one text, and never for two, though they differ only in what a file's name cannot hold.
  std::string stem_of(const std::string& text) {
    const std::string base = file_stem(text);
    std::string stem = base;
    for (int count = 2; texts_.try_emplace(stem, text).first->second != text; ++count) {
      stem = fmt::format("{}.{}", base, count);
    }
    return stem;
  }

 private:
  std::map<std::string, std::string> texts_;  ///< By their stem.
};

}  // namespace saltus::inline report
