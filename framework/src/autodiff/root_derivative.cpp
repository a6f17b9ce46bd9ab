#include "autodiff/root_derivative.hpp"

#include <vector>

namespace saltus::inline autodiff {
namespace {

using detail::Tape;

/// A block node that stands before g on the tape, so the time's adjoint is complete when the sweep comes to it. It
/// hands that to g, and sweeps g's part once more.
struct Root {
  const Tape* tape = nullptr;
  Tape::Mark from, to;
  detail::Slot time = 0, guard = 0;
  double rate = 0;

  template <class X>
  void sweep(X* adjoints, const X& seed) const {
    std::fill(adjoints + from.slots, adjoints + to.slots, X{});
    adjoints[guard] += seed;
    tape->transpose(from, to, adjoints);
  }

  template <class X>
  void transpose(X* adjoints) const {
    if (rate < 0.0 && !is_zero(adjoints[time])) sweep(adjoints, (-1.0 / rate) * adjoints[time]);
  }
};

}  // namespace

/// All lanes are taken, but a tangent is linear: a second pass with one lane of t seeded differs from the first by g'.
Jet differentiated_root(double root, const std::function<Jet(const Jet&)>& g) {
  const Jet at_root = g(Jet(root));
  if (is_constant(at_root)) return Jet(root);
  Jet seeded(root);
  seeded.v[0] = 1.0 + std::abs(at_root.v[0]);
  const double rate = (g(seeded).v[0] - at_root.v[0]) / seeded.v[0];
  const Jet time = rate < 0.0 ? with_value(at_root / -rate, root) : Jet(root);
  g(time);
  return time;
}

Var differentiated_root(double root, const std::function<Var(const Var&)>& g) {
  Tape& tape = *detail::active_tape;
  Root* node = tape.arena().store(Root{.tape = &tape, .time = tape.reserve(1)});
  tape.record_block(node);
  node->from = tape.mark();
  const Var time(root, node->time);
  node->guard = g(time).slot;
  node->to = tape.mark();

  // g' is the adjoint of t. What this sweep leaves in other slots is never read.
  thread_local std::vector<double> adjoints;
  if (adjoints.size() < node->to.slots) adjoints.resize(node->to.slots);
  adjoints[node->time] = 0.0;
  node->sweep(adjoints.data(), 1.0);
  node->rate = adjoints[node->time];
  return time;
}

}  // namespace saltus::inline autodiff
