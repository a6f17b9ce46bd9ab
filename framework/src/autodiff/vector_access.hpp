// The inside of a Vector, for the code that records whole vectors on the tape.
#pragma once

#include <numeric>
#include <saltus/plugin/vector.hpp>

namespace saltus {

using detail::active_tape;
using detail::Slot;
using detail::Tape;

/// std::iota, in runs of a fixed length, which the compiler vectorises.
inline void number_from(Slot first, std::span<Slot> slots) {
  constexpr Slot run = 8;
  Slot *next = slots.data(), *const end = next + slots.size();
  for (; end - next >= run; next += run, first += run) {
#pragma GCC unroll 8
    for (Slot k = 0; k < run; ++k) next[k] = first + k;
  }
  std::iota(next, end, first);
}

struct detail::VectorAccess {
  static constexpr Slot scattered = Vector<Var>::scattered;

  /// The slot of the first number if all follow in a row, 0 if all are constants, else `scattered`.
  static Slot first_slot(const Vector<Var>& vector) { return vector.first_; }
  static std::span<const Slot> slots(const Vector<Var>& vector) { return vector.slots_; }

  /// Its values and slots, to be written one by one.
  static std::pair<double*, Slot*> scatter(Vector<Var>& vector) {
    vector.first_ = scattered;
    return {vector.values_.data(), vector.slots_.data()};
  }

  /// Resizes it to be written as plain doubles.
  static std::span<double> overwrite(Vector<double>& vector, std::size_t count) {
    vector.resize(count);
    return vector.numbers_;
  }
  /// The same, and gives it the slots from `first` on, or none for 0.
  static std::span<double> overwrite(Vector<Var>& vector, std::size_t count, Slot first) {
    vector.resize(count);
    if (first != 0) {
      number_from(first, vector.slots_);
    } else if (vector.first_ != 0) {
      std::fill(vector.slots_.begin(), vector.slots_.end(), 0);
    }
    vector.first_ = first;
    return vector.values_;
  }
};
using detail::VectorAccess;

}  // namespace saltus
