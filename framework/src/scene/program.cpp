#include "scene/program.hpp"

namespace saltus::inline scene {

std::shared_ptr<void> Program::take(std::type_index type) {
  const std::lock_guard lock(pooling_);
  std::vector<std::shared_ptr<void>>& pool = pools_[type];
  if (pool.empty()) return nullptr;
  std::shared_ptr<void> object = std::move(pool.back());
  pool.pop_back();
  return object;
}

void Program::give_back(std::type_index type, std::shared_ptr<void> object) {
  const std::lock_guard lock(pooling_);
  pools_[type].push_back(std::move(object));
}

void Program::empty_pools() {
  const std::lock_guard lock(pooling_);
  pools_.clear();
}

}  // namespace saltus::inline scene
