// The top-level tables of a document, and the paths that users write for what is in them.
#pragma once

#include <algorithm>
#include <array>
#include <saltus/plugin/node.hpp>
#include <string>
#include <string_view>

namespace saltus {

/// Tables of named tables. Their own word is left out of a path.
inline bool is_named_group(std::string_view key) {
  constexpr std::array<std::string_view, 5> groups{"body", "plane", "model", "pair", "loss"};
  return std::find(groups.begin(), groups.end(), key) != groups.end();
}

/// Sets the path of a node and of all inside it. `is_group` says that it is one of the named groups.
void label_paths(Node& node, const std::string& path, bool is_group = false);

}  // namespace saltus
