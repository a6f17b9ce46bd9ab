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

double sum_of_products(const double* x, const double* y, std::size_t size) {
  double sum = 0;
  for (std::size_t i = 0; i < size; ++i) sum += x[i] * y[i];
  return sum;
}

/// The adjoints of one vector, as they were laid out when it was recorded.
struct Operand {
  Slot first = 0;
  const Slot* slots = nullptr;

  explicit Operand(const Vector<Var>& vector) : first(VectorAccess::first_slot(vector)) {
    if (first != VectorAccess::scattered) return;
    slots = active_tape->arena().copy(VectorAccess::slots(vector)).data();
  }

  void add(double* adjoints, double s, const double* from, std::size_t size) const {
    if (slots != nullptr) {
      for (std::size_t i = 0; i < size; ++i) adjoints[slots[i]] += s * from[i];
    } else if (first != 0) {
      axpy(adjoints + first, adjoints + first, s, from, size);
    }
  }
};

const double* saved_values(const Vector<Var>& vector) { return active_tape->arena().copy(vector.values()).data(); }

struct Combination {
  Operand x, y;
  Var s;
  const double* y_values;
  Slot out;
  std::size_t size;

  static void transpose(const void* saved, double* adjoints) {
    const auto& node = *static_cast<const Combination*>(saved);
    const double* from = adjoints + node.out;
    node.x.add(adjoints, 1.0, from, node.size);
    node.y.add(adjoints, node.s.value, from, node.size);
    if (node.s.slot != 0) adjoints[node.s.slot] += sum_of_products(from, node.y_values, node.size);
  }
};

struct Product {
  Operand x, y;
  const double* x_values;
  const double* y_values;
  Slot out;
  std::size_t size;

  static void transpose(const void* saved, double* adjoints) {
    const auto& node = *static_cast<const Product*>(saved);
    node.x.add(adjoints, adjoints[node.out], node.y_values, node.size);
    node.y.add(adjoints, adjoints[node.out], node.x_values, node.size);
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
    active_tape->record_block(Combination::transpose, active_tape->arena().store(node));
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
  active_tape->record_block(Product::transpose, active_tape->arena().store(node));
  return sum;
}

}  // namespace saltus
