#include "scene/source.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace saltus::inline scene {

std::shared_ptr<const void> SharedCache::get(const std::string& key,
                                             const std::function<std::shared_ptr<const void>()>& make) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const void>& made = made_[key];
  if (!made) made = make();
  return made;
}

void Reading::settle_dimension() {
  const auto planar = std::count_if(vectors.begin(), vectors.end(), [](const auto& v) { return v.second == 2; });
  const auto lead = 2 * planar - static_cast<long>(vectors.size());
  dimension = lead > 0 || (lead == 0 && !vectors.empty() && vectors[0].second == 2) ? 2 : 3;
  const auto agreeing =
      std::find_if(vectors.begin(), vectors.end(), [&](const auto& v) { return v.second == dimension; });
  for (const auto& [node, length] : vectors) {
    if (length == dimension) continue;
    node->fail(fmt::format("has {} components, but {} has {}; give every vector 2 for a planar scene, or every one 3",
                           length, agreeing->first->path, dimension));
  }
}

}  // namespace saltus::inline scene
