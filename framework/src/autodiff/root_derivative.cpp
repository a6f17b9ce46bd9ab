#include "autodiff/root_derivative.hpp"

#include <vector>

namespace saltus::inline autodiff {

/// All lanes are taken, but a tangent is linear: a second pass with one lane of t seeded differs from the first by g'.
Jet differentiated_root(double root, const std::function<Jet(const Jet&)>& g) {
  const Jet at_root = g(Jet(root));
  if (is_constant(at_root)) return Jet(root);
  Jet seeded(root);
  seeded.v[0] = 1.0 + std::abs(at_root.v[0]);
  const double rate = (g(seeded).v[0] - at_root.v[0]) / seeded.v[0];
  return rate < 0.0 ? with_value(at_root / -rate, root) : Jet(root);
}

/// g' is the adjoint of t, from a sweep over g's own part of the tape. What that leaves in earlier slots is never read.
Var differentiated_root(double root, const std::function<Var(const Var&)>& g) {
  detail::Tape& tape = *detail::active_tape;
  const detail::Tape::Mark before = tape.mark();
  const Var time(root, tape.reserve(1));
  const Var at_root = g(time);
  const detail::Tape::Mark after = tape.mark();

  thread_local std::vector<double> adjoints;
  if (adjoints.size() < after.slots) adjoints.resize(2 * std::size_t{after.slots});
  std::fill(adjoints.begin() + before.slots, adjoints.begin() + after.slots, 0.0);
  adjoints[at_root.slot] = 1.0;
  tape.transpose(before, after, adjoints.data());
  const double rate = adjoints[time.slot];
  return rate < 0.0 ? with_value(at_root / -rate, root) : Var(root);
}

}  // namespace saltus::inline autodiff
