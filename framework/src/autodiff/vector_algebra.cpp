// Sums and products of whole vectors. On the tape a long vector makes one block node.
#include <algorithm>
#include <saltus/plugin/vectorised.hpp>

#include "autodiff/vector_access.hpp"

namespace saltus {
namespace {

/// Below this, scalar nodes cost less than a block, and they keep constants off the tape.
constexpr std::size_t shortest_block = 24;

/// `out` may be x or y, but never overlaps them otherwise.
SALTUS_VECTORISED __attribute__((optimize("tree-vectorize", "vect-cost-model=dynamic"))) void axpy(
    double* out, const double* x, double s, const double* y, std::size_t size) {
#pragma GCC ivdep
  for (std::size_t i = 0; i < size; ++i) out[i] = x[i] + s * y[i];
}

template <class X>
X sum_of_products(const X* x, const double* y, std::size_t size) {
  X sum{};
  for (std::size_t i = 0; i < size; ++i) sum += x[i] * y[i];
  return sum;
}

[[gnu::flatten]] SALTUS_VECTORISED void axpy(Lanes* out, const Lanes* x, double s, const Lanes* y, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i) out[i] = x[i] + s * y[i];
}

/// The adjoints of one vector, as they were laid out when it was recorded.
struct Operand {
  Slot first = 0;
  const Slot* slots = nullptr;

  explicit Operand(const Vector<Var>& vector) : first(VectorAccess::first_slot(vector)) {
    if (first != VectorAccess::scattered) return;
    slots = active_tape->arena().copy(VectorAccess::slots(vector)).data();
  }

  template <class X>
  void add(X* adjoints, double s, const X* from, std::size_t size) const {
    if (slots != nullptr) {
      for (std::size_t i = 0; i < size; ++i) adjoints[slots[i]] += s * from[i];
    } else if (first != 0) {
      axpy(adjoints + first, adjoints + first, s, from, size);
    }
  }
  void add(Lanes* adjoints, const Lanes& s, const double* from, std::size_t size) const {
    for (std::size_t i = 0; first != 0 && i < size; ++i)
      adjoints[slots != nullptr ? slots[i] : first + i] += s * from[i];
  }
};

const double* saved_values(const Vector<Var>& vector) { return active_tape->arena().copy(vector.values()).data(); }

struct Combination {
  Operand x, y;
  Var s;
  const double* y_values;
  Slot out;
  std::size_t size;

  template <class X>
  void transpose(X* adjoints) const {
    const X* from = adjoints + out;
    x.add(adjoints, 1.0, from, size);
    y.add(adjoints, s.value, from, size);
    if (s.slot != 0) adjoints[s.slot] += sum_of_products(from, y_values, size);
  }
};

struct Product {
  Operand x, y;
  const double* x_values;
  const double* y_values;
  Slot out;
  std::size_t size;

  template <class X>
  void transpose(X* adjoints) const {
    x.add(adjoints, adjoints[out], y_values, size);
    y.add(adjoints, adjoints[out], x_values, size);
  }
};

template <class T>
void combine_each(Vector<T>& out, const Vector<T>& x, const T& s, const Vector<T>& y) {
  const std::size_t size = x.size();
  out.resize(size);
  for (std::size_t i = 0; i < size; ++i) out.set(i, add_scaled<T>(x[i], s, y[i]));
}

template <class T>
T dot_each(const Vector<T>& x, const Vector<T>& y) {
  T sum(0.0);
  for (std::size_t i = 0; i < x.size(); ++i) sum += x[i] * y[i];
  return sum;
}

}  // namespace

void combine(Vector<double>& out, const Vector<double>& x, double s, const Vector<double>& y) {
  if (x.size() < shortest_block) return combine_each(out, x, s, y);
  axpy(VectorAccess::overwrite(out, x.size()).data(), x.values().data(), s, y.values().data(), x.size());
}

void combine(Vector<Jet>& out, const Vector<Jet>& x, const Jet& s, const Vector<Jet>& y) { combine_each(out, x, s, y); }

void combine(Vector<Var>& out, const Vector<Var>& x, const Var& s, const Vector<Var>& y) {
  const std::size_t size = x.size();
  if (size < shortest_block) return combine_each(out, x, Var(s), y);
  Slot first = 0;
  if (active_tape != nullptr && (VectorAccess::first_slot(x) | VectorAccess::first_slot(y) | s.slot) != 0) {
    first = active_tape->reserve(size);
    const Combination node{Operand(x), Operand(y), s, s.slot != 0 ? saved_values(y) : nullptr, first, size};
    active_tape->record_block(active_tape->arena().store(node));
  }
  axpy(VectorAccess::overwrite(out, size, first).data(), x.values().data(), s.value, y.values().data(), size);
}

double dot(const Vector<double>& x, const Vector<double>& y) { return dot_each(x, y); }
Jet dot(const Vector<Jet>& x, const Vector<Jet>& y) { return dot_each(x, y); }

Var dot(const Vector<Var>& x, const Vector<Var>& y) {
  if (x.size() < shortest_block) return dot_each(x, y);
  Var sum(sum_of_products(x.values().data(), y.values().data(), x.size()));
  if (active_tape == nullptr || (VectorAccess::first_slot(x) | VectorAccess::first_slot(y)) == 0) return sum;
  sum.slot = active_tape->reserve(1);
  const double* x_values = saved_values(x);
  const Product node{Operand(x), Operand(y), x_values, &x == &y ? x_values : saved_values(y), sum.slot, x.size()};
  active_tape->record_block(active_tape->arena().store(node));
  return sum;
}

}  // namespace saltus
