#include <algorithm>
#include <limits>
#include <saltus/detail/tape.hpp>
#include <saltus/plugin/vectorised.hpp>

namespace saltus::detail {
namespace {

constexpr std::size_t most_slots = std::numeric_limits<Slot>::max() / 2;

[[noreturn]] void overflow() { throw JobError("one step is too large for reverse mode; use --mode forward"); }

void transpose_nodes(const Tape::Node* first, const Tape::Node* node, double* adjoints) {
  while (node != first) {
    --node;
    const double adjoint = adjoints[node->out];
    if (adjoint == 0.0) continue;  // An infinite derivative on a path that nothing depends on is harmless.
    adjoints[node->a] += node->da * adjoint;
    if (node->b != 0) adjoints[node->b] += node->db * adjoint;
  }
}

[[gnu::flatten]] SALTUS_VECTORISED void transpose_nodes(const Tape::Node* first, const Tape::Node* node,
                                                        Lanes* adjoints) {
  while (node != first) {
    --node;
    const auto [out, a, b, da, db] = *node;
    const Lanes adjoint = adjoints[out];
    adjoints[a] += da * adjoint;
    if (b != 0) adjoints[b] += db * adjoint;
  }
}

}  // namespace

constinit thread_local Tape* active_tape __attribute__((tls_model("initial-exec"))) = nullptr;

void Tape::grow() {
  const auto used = static_cast<std::size_t>(next_ - nodes_.data());
  if (used > most_slots / 2) overflow();
  nodes_.resize(std::max<std::size_t>(2 * nodes_.size(), 4096));
  next_ = nodes_.data() + used;
  end_ = nodes_.data() + nodes_.size();
}

Slot Tape::reserve(std::size_t count) {
  if (slot_count_ + count > most_slots) overflow();
  const Slot first = slot_count_;
  slot_count_ += static_cast<Slot>(count);
  return first;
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

template <class X>
void Tape::sweep(const Mark& from, const Mark& to, X* adjoints) const {
  std::size_t end = to.nodes;
  for (std::size_t block = to.blocks; block > from.blocks; --block) {
    const Block& next = blocks_[block - 1];
    if (end != next.after_nodes) transpose_nodes(nodes_.data() + next.after_nodes, nodes_.data() + end, adjoints);
    end = next.after_nodes;
    if constexpr (std::is_same_v<X, Lanes>) {
      next.transpose_lanes(next.saved, adjoints);
    } else {
      next.transpose(next.saved, adjoints);
    }
  }
  transpose_nodes(nodes_.data() + from.nodes, nodes_.data() + end, adjoints);
}

void Tape::transpose(const Mark& from, const Mark& to, double* adjoints) const { sweep(from, to, adjoints); }
void Tape::transpose(const Mark& from, const Mark& to, Lanes* adjoints) const { sweep(from, to, adjoints); }

std::size_t Tape::bytes_since(const Mark& since) const {
  const Mark now = mark();
  return (now.nodes - since.nodes) * sizeof(Node) + (now.blocks - since.blocks) * sizeof(Block) +
         (now.slots - since.slots) * sizeof(double) + (now.arena.total - since.arena.total);
}

}  // namespace saltus::detail
