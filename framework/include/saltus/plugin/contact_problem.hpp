// Contacts as a law sees them: gaps, relative velocities, and how impulses change those. No shapes, no joints.
#pragma once

#include <saltus/plugin/contact.hpp>
#include <saltus/plugin/event_log.hpp>
#include <span>
#include <vector>

namespace saltus {

/// A sparse matrix of doubles, row by row, with rising columns.
struct SparseRows {
  std::vector<int> starts;  ///< One for each row, and one past the last.
  std::vector<int> columns;
  std::vector<double> values;
};

/// Impulses p change the contacts' velocities from u to u + W p, where W = J M^-1 J^T.
/// W is symmetric, and singular where contacts are redundant, like four corners on a floor.
template <class T>
class ContactProblem {
 public:
  virtual ~ContactProblem() = default;

  /// A law reads u from each contact's `velocity`. Whoever poses the problem may change the contacts' numbers.
  std::vector<Contact<T>> contacts;
  std::size_t rows = 0;
  /// s: how long the impulses act. Zero in an impact, where a bounded row can give nothing.
  /// Otherwise the contacts are lasting, u is what they would end with if left alone, and restitution is zero.
  T duration{};

  /// out = W impulses. Costs little: W is never formed.
  virtual void respond(std::span<const T> impulses, std::span<T> out) = 0;
  /// One entry of W.
  virtual T coupling(std::size_t row, std::size_t column) = 0;
  /// W in doubles, for a solver to iterate on. Two contacts that move a common block have all their entries.
  virtual const SparseRows& matrix() = 0;

  /// One of `contacts` as it is now: with its true velocity, its place and its memory. Valid until the next call.
  virtual ContactPoint<T> point(std::size_t contact) { return {contacts[contact]}; }

  virtual EventLog<T>& log() = 0;
  /// Tells the user, once for each message, with the time of its first occurrence.
  virtual void warn(std::string_view message) = 0;
  /// The same, and counts this step among the result's `approximate_steps`.
  virtual void warn_approximate(std::string_view message) { warn(message); }
};

}  // namespace saltus
