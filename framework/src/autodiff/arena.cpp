#include <algorithm>
#include <cstdlib>
#include <saltus/plugin/arena.hpp>

namespace saltus {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t smallest_chunk = std::size_t{1} << 20U;

constexpr std::size_t round_up(std::size_t bytes, std::size_t to) { return (bytes + to - 1) / to * to; }

}  // namespace

void* Arena::allocate_bytes(std::size_t bytes, std::size_t alignment) {
  std::size_t start =
      round_up(top_.used, bytes >= 4 * cache_line ? cache_line : std::max(alignment, alignof(std::max_align_t)));
  while (top_.chunk == chunks_.size() || start + bytes > chunks_[top_.chunk].size) {
    if (top_.chunk < chunks_.size()) ++top_.chunk;
    if (top_.chunk == chunks_.size()) {
      const std::size_t size =
          round_up(std::max(smallest_chunk, bytes < smallest_chunk ? 8 * bytes : bytes), cache_line);
      auto* memory = static_cast<std::byte*>(std::aligned_alloc(cache_line, size));
      if (memory == nullptr) throw std::bad_alloc();
      chunks_.push_back({std::shared_ptr<std::byte>(memory, std::free), size});
    }
    start = 0;
  }
  top_.used = start + bytes;
  top_.total += bytes;
  return chunks_[top_.chunk].memory.get() + start;
}

void Arena::keep(std::shared_ptr<const void> object, std::size_t bytes) {
  kept_.push_back(std::move(object));
  top_.kept = kept_.size();
  top_.total += bytes;
}

void Arena::rewind(const Mark& mark) {
  top_ = mark;
  kept_.resize(mark.kept);
}

}  // namespace saltus
