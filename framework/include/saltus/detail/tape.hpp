// Not API. The record of reverse mode, installed because Var's arithmetic is inlined into plugins.
#pragma once

#include <cstdint>
#include <saltus/plugin/arena.hpp>
#include <saltus/plugin/lanes.hpp>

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
  /// One share of a number's derivative. Those of one number follow each other.
  struct Node {
    Slot out, a, b;
    double da, db;
  };

  /// Records a new number y with dy = da d[a] + db d[b].
  Slot record(Slot a, double da, Slot b, double db) {
    if (next_ == end_) [[unlikely]] {
      grow();
    }
    const Slot out = slot_count_++;
    *next_++ = {out, a, b, da, db};
    return out;
  }

  struct Term {
    Slot slot;
    double weight;
  };
  /// The same for a sum of up to four pairs of terms.
  Slot record(const Term* terms, std::size_t pairs) {
    if (end_ - next_ < 4) [[unlikely]] {
      grow();
    }
    const Slot out = slot_count_++;
    for (; pairs > 0; --pairs, terms += 2)
      *next_++ = {out, terms[0].slot, terms[1].slot, terms[0].weight, terms[1].weight};
    return out;
  }

  /// The first of `count` new slots in a row, for inputs and for a block's outputs.
  Slot reserve(std::size_t count);
  /// The node lives in the arena, and has transpose(adjoints) for both kinds of adjoints.
  template <class BlockNode>
  void record_block(const BlockNode* node) {
    blocks_.push_back({static_cast<std::size_t>(next_ - nodes_.data()), node, transpose_as<BlockNode, double>,
                       transpose_as<BlockNode, Lanes>});
  }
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
  /// The same for several sets of adjoints at once. An infinite derivative that nothing depends on gives NaN here.
  void transpose(const Mark& from, const Mark& to, Lanes* adjoints) const;
  /// The memory that the record after `mark` and its adjoints take.
  std::size_t bytes_since(const Mark& mark) const;

 private:
  struct Block {
    std::size_t after_nodes;
    const void* saved;
    void (*transpose)(const void* saved, double* adjoints);
    void (*transpose_lanes)(const void* saved, Lanes* adjoints);
  };
  template <class BlockNode, class X>
  static void transpose_as(const void* saved, X* adjoints) {
    static_cast<const BlockNode*>(saved)->transpose(adjoints);
  }
  template <class X>
  void sweep(const Mark& from, const Mark& to, X* adjoints) const;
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
