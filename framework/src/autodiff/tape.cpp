#include <algorithm>
#include <limits>
#include <saltus/detail/tape.hpp>

namespace saltus::detail {
namespace {

constexpr std::size_t most_slots = std::numeric_limits<Slot>::max() / 2;

[[noreturn]] void overflow() { throw JobError("one step is too large for reverse mode; use --mode forward"); }

}  // namespace

constinit thread_local Tape* active_tape __attribute__((tls_model("initial-exec"))) = nullptr;

void Tape::grow() {
  const std::size_t used = nodes_.size();
  if (used > most_slots / 2) overflow();
  nodes_.resize(std::max<std::size_t>(2 * used, 4096));
  next_ = nodes_.data() + used;
  end_ = nodes_.data() + nodes_.size();
}

Slot Tape::reserve(std::size_t count) {
  if (slot_count_ + count > most_slots) overflow();
  const Slot first = slot_count_;
  slot_count_ += static_cast<Slot>(count);
  return first;
}

void Tape::record_block(Transpose block_transpose, const void* saved) {
  blocks_.push_back({static_cast<std::size_t>(next_ - nodes_.data()), block_transpose, saved});
}

Tape::Mark Tape::mark() const {
  return {static_cast<std::size_t>(next_ - nodes_.data()), blocks_.size(), slot_count_, arena_.mark()};
}

void Tape::rewind(const Mark& mark) {
  next_ = nodes_.data() + mark.nodes;
  blocks_.resize(mark.blocks);
  slot_count_ = mark.slots;
  arena_.rewind(mark.arena);
}

void Tape::transpose(const Mark& from, const Mark& to, double* adjoints) const {
  const Node* node = nodes_.data() + to.nodes;
  for (std::size_t block = to.blocks;; --block) {
    const Node* const stop = nodes_.data() + (block > from.blocks ? blocks_[block - 1].after_nodes : from.nodes);
    while (node != stop) {
      --node;
      const double adjoint = adjoints[node->out];
      if (adjoint == 0.0) continue;  // An infinite derivative on a path that nothing depends on is harmless.
      adjoints[node->a] += node->da * adjoint;
      if (node->b != 0) adjoints[node->b] += node->db * adjoint;
    }
    if (block == from.blocks) return;
    blocks_[block - 1].transpose(blocks_[block - 1].saved, adjoints);
  }
}

std::size_t Tape::bytes_since(const Mark& since) const {
  const Mark now = mark();
  return (now.nodes - since.nodes) * sizeof(Node) + (now.blocks - since.blocks) * sizeof(Block) +
         (now.slots - since.slots) * sizeof(double) + (now.arena.total - since.arena.total);
}

}  // namespace saltus::detail
