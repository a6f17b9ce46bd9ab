// share_bytes() for results of any type.
#pragma once

#include <saltus/threads.hpp>
#include <utility>

#include "base/packing.hpp"
#include "base/ranks.hpp"

namespace saltus::inline base {

/// task(index) gives one result, and members(result, archive) passes all its members to archive().
template <class Task, class Members>
auto share(std::size_t count, Task task, Members members) {
  std::vector<decltype(task(count))> results(count);
  if (rank_count() == 1) {
    parallel_for(count, [&](std::size_t index) { results[index] = task(index); });
    return results;
  }
  std::vector<std::string> packed = share_bytes(count, [&](std::size_t index) {
    const auto result = task(index);
    Packer packer;
    members(result, packer);
    return std::move(packer.bytes);
  });
  for (std::size_t index = 0; index < count; ++index) {
    const std::string bytes = std::exchange(packed[index], {});
    Unpacker unpacker{bytes};
    members(results[index], unpacker);
  }
  return results;
}

}  // namespace saltus::inline base
