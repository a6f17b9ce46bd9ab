// For Plugin::share_of_limit(), which is asked before a model has checked its settings.
#pragma once

#include <algorithm>
#include <saltus/plugin/node.hpp>

namespace saltus {

/// A scene has room for two of the largest models. A larger one is left to refuse itself, in its own words.
inline double share_of_scene(double size, double largest) { return std::min(size / largest, 1.0) / 2; }

/// The product of a list of counts; 0 if it is none.
inline double count_in(const Node& counts) {
  double count = counts.items.empty() ? 0 : 1;
  for (const Node& item : counts.items) count *= item.number;
  return count > 0 ? count : 0;
}

/// Of the file that a setting names; 0 if it is no text.
inline double bytes_in(const Node& setting) {
  if (setting.kind != Node::Kind::text) return 0;
  std::error_code failure;
  const std::uintmax_t bytes = std::filesystem::file_size(setting.as_file(), failure);
  return failure ? 0 : static_cast<double>(bytes);
}

}  // namespace saltus
