// The top-level tables of a document, and the paths that users write for what is in them.
#pragma once

#include <algorithm>
#include <array>
#include <saltus/plugin/node.hpp>
#include <string>
#include <string_view>

namespace saltus::inline formats {

/// Top-level keys that no body, model or loss may be named after.
inline constexpr std::array reserved_names{"world",     "contact", "integrator", "optimize",
                                           "recording", "collect", "format",     "randomize"};
/// Tables of named tables. Their own word is left out of a path.
inline constexpr std::array named_groups{"body", "model", "plane", "joint", "pair", "loss", "constraint"};

inline bool is_reserved(std::string_view key) { return std::ranges::count(reserved_names, key) > 0; }
inline bool is_named_group(std::string_view key) { return std::ranges::count(named_groups, key) > 0; }

/// Sets the path of a node and of all inside it. `is_group` says that it is one of the named groups.
void label_paths(Node& node, const std::string& path, bool is_group = false);

}  // namespace saltus::inline formats
