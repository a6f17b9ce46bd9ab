// A vector of scalars that stays plain doubles in reverse mode, so that kernels can run over it.
#pragma once

#include <algorithm>
#include <saltus/plugin/scalar.hpp>
#include <span>
#include <vector>

namespace saltus {
namespace detail {
struct VectorAccess;
}
/// Read with [], write with set() or add(). Resizing keeps the memory, so reuse one instead of making many.
template <class T>
class Vector {
 public:
  std::size_t size() const { return numbers_.size(); }
  bool empty() const { return numbers_.empty(); }
  void resize(std::size_t count) { numbers_.resize(count); }
  /// Makes it `count` zeros.
  void reset(std::size_t count) { numbers_.assign(count, T(0.0)); }
  /// Makes it a copy of constants.
  void assign(std::span<const double> constants) {
    resize(constants.size());
    std::transform(constants.begin(), constants.end(), numbers_.begin(), [](double x) { return T(x); });
  }

  const T& operator[](std::size_t index) const { return numbers_[index]; }
  void set(std::size_t index, const T& x) { numbers_[index] = x; }
  void add(std::size_t index, const T& x) { numbers_[index] += x; }

  /// Not for Jets, whose values do not lie side by side.
  std::span<const double> values() const requires(!is_differentiated<T>) { return numbers_; }

 private:
  friend struct detail::VectorAccess;
  std::vector<T> numbers_;
};

template <>
class Vector<Var> {
 public:
  std::size_t size() const { return values_.size(); }
  bool empty() const { return values_.empty(); }
  void resize(std::size_t count) {
    if (count == size()) return;
    values_.resize(count);
    slots_.resize(count);
    first_ = scattered;
  }
  void reset(std::size_t count) {
    values_.assign(count, 0.0);
    slots_.assign(count, 0);
    first_ = 0;
  }
  void assign(std::span<const double> constants) {
    values_.assign(constants.begin(), constants.end());
    slots_.assign(constants.size(), 0);
    first_ = 0;
  }

  Var operator[](std::size_t index) const { return {values_[index], slots_[index]}; }
  void set(std::size_t index, const Var& x) {
    values_[index] = x.value;
    slots_[index] = x.slot;
    first_ = scattered;
  }
  void add(std::size_t index, const Var& x) { set(index, (*this)[index] + x); }

  std::span<const double> values() const { return values_; }

 private:
  friend struct detail::VectorAccess;
  static constexpr detail::Slot scattered = ~detail::Slot{0};

  std::vector<double> values_;
  std::vector<detail::Slot> slots_;
  /// The slot of the first number if all follow in a row, 0 if all are constants, else `scattered`.
  detail::Slot first_ = 0;
};

/// out = x + s y. `out` may be x or y. Long vectors make one block node.
SALTUS_API void combine(Vector<double>& out, const Vector<double>& x, double s, const Vector<double>& y);
SALTUS_API void combine(Vector<Jet>& out, const Vector<Jet>& x, const Jet& s, const Vector<Jet>& y);
SALTUS_API void combine(Vector<Var>& out, const Vector<Var>& x, const Var& s, const Vector<Var>& y);

/// The sum of x[i] y[i]. Long vectors make one block node.
SALTUS_API double dot(const Vector<double>& x, const Vector<double>& y);
SALTUS_API Jet dot(const Vector<Jet>& x, const Vector<Jet>& y);
SALTUS_API Var dot(const Vector<Var>& x, const Vector<Var>& y);

}  // namespace saltus
