// Memory for a Kernel, which lives until the derivative has used it.
#pragma once

#include <cstddef>
#include <memory>
#include <saltus/error.hpp>
#include <span>
#include <type_traits>
#include <vector>

namespace saltus {

/// The core owns it and reuses it, so a warm pass allocates nothing.
class SALTUS_API Arena {
 public:
  /// Uninitialised, and aligned to 64 bytes when large.
  template <class X>
  std::span<X> allocate(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<X>, "hand objects that own memory to keep()");
    return {static_cast<X*>(allocate_bytes(count * sizeof(X), alignof(X))), count};
  }

  template <class X>
  X* store(const X& object) {
    return new (allocate<X>(1).data()) X(object);
  }
  template <class X>
  std::span<const X> copy(std::span<const X> items) {
    const std::span<X> kept = allocate<X>(items.size());
    std::uninitialized_copy(items.begin(), items.end(), kept.begin());
    return kept;
  }

  /// Keeps an object alive as long as this memory. `bytes` counts toward the memory budget.
  void keep(std::shared_ptr<const void> object, std::size_t bytes = 0);

 protected:
  struct Mark {
    std::size_t chunk = 0, used = 0, kept = 0, total = 0;
  };
  Mark mark() const { return top_; }
  void rewind(const Mark& mark);

 private:
  void* allocate_bytes(std::size_t bytes, std::size_t alignment);

  struct Chunk {
    std::shared_ptr<std::byte> memory;
    std::size_t size = 0;
  };
  std::vector<Chunk> chunks_;
  std::vector<std::shared_ptr<const void>> kept_;
  Mark top_;
};

}  // namespace saltus
