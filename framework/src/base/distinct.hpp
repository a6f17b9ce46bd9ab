// Lists of warnings that say each thing once.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace saltus::inline base {

inline void append_distinct(std::vector<std::string>& warnings, const std::vector<std::string>& more) {
  for (const std::string& warning : more) {
    if (std::ranges::find(warnings, warning) == warnings.end()) warnings.push_back(warning);
  }
}

}  // namespace saltus::inline base
