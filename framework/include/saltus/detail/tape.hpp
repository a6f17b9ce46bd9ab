// Not API. The record of reverse mode, installed because Var's arithmetic is inlined into plugins.
#pragma once

#include <cstdint>
#include <saltus/plugin/arena.hpp>

namespace saltus::detail {

/// Where a number's adjoint is kept. Zero marks a constant.
using Slot = std::uint32_t;

/// An Arena as its owner sees it.
struct SALTUS_API RewindableArena : Arena {
  using Arena::mark;
  using Arena::Mark;
  using Arena::rewind;
};

/// A record of operations: scalar nodes, and block nodes that carry their own transpose.
class SALTUS_API Tape {
 public:
  using Transpose = void (*)(const void* saved, double* adjoints);

  /// Records a new number y with dy = da d[a] + db d[b].
  Slot record(Slot a, double da, Slot b, double db) {
    if (next_ == end_) [[unlikely]] {
      grow();
    }
    const Slot out = slot_count_++;
    *next_++ = {out, a, b, da, db};
    return out;
  }

  /// The first of `count` new slots in a row, for inputs and for a block's outputs.
  Slot reserve(std::size_t count);
  void record_block(Transpose transpose, const void* saved);
  Arena& arena() { return arena_; }

  struct Mark {
    std::size_t nodes = 0, blocks = 0;
    Slot slots = 1;
    RewindableArena::Mark arena;
  };
  Mark mark() const;
  /// Forgets what was recorded after `mark`.
  void rewind(const Mark& mark);
  /// Carries adjoints back through what was recorded between two marks.
  void transpose(const Mark& from, const Mark& to, double* adjoints) const;
  /// The memory that the record after `mark` and its adjoints take.
  std::size_t bytes_since(const Mark& mark) const;

 private:
  struct Node {
    Slot out, a, b;
    double da, db;
  };
  struct Block {
    std::size_t after_nodes;
    Transpose transpose;
    const void* saved;
  };
  void grow();

  Node* next_ = nullptr;
  Node* end_ = nullptr;
  Slot slot_count_ = 1;
  std::vector<Node> nodes_;
  std::vector<Block> blocks_;
  RewindableArena arena_;
};

/// Defined in the core alone, so that all plugins share it. The TLS model makes it as fast as a global.
extern SALTUS_API constinit thread_local Tape* active_tape __attribute__((tls_model("initial-exec")));

}  // namespace saltus::detail
