// Reverse mode. Plugins meet it only as the scalar Var and, for fast loops, through kernel.hpp.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <saltus/error.hpp>
#include <span>
#include <type_traits>
#include <vector>

namespace saltus {

/// Where a number's adjoint is kept. Zero marks a constant.
using Slot = std::uint32_t;

/// Memory that lives until the reverse pass has used it. It is reused, so a warm pass allocates nothing.
class SALTUS_API Arena {
 public:
  /// Uninitialised, and aligned to 64 bytes when large.
  template <class X>
  std::span<X> allocate(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<X>, "hand objects that own memory to keep()");
    return {static_cast<X*>(allocate_bytes(count * sizeof(X))), count};
  }

  template <class X>
  X* store(const X& object) {
    return new (allocate<X>(1).data()) X(object);
  }

  /// Keeps an object alive as long as this memory. `bytes` counts toward the memory budget.
  void keep(std::shared_ptr<const void> object, std::size_t bytes = 0);

  struct Mark {
    std::size_t chunk = 0, used = 0, kept = 0, total = 0;
  };
  Mark mark() const { return top_; }
  void rewind(const Mark& mark);

 private:
  void* allocate_bytes(std::size_t bytes);

  struct Chunk {
    std::shared_ptr<std::byte> memory;
    std::size_t size = 0;
  };
  std::vector<Chunk> chunks_;
  std::vector<std::shared_ptr<const void>> kept_;
  Mark top_;
};

/// A record of operations: scalar nodes, and block nodes that carry their own transpose.
class SALTUS_API Tape {
 public:
  using Transpose = void (*)(const void* saved, double* adjoints);

  /// Records a new number y with dy = da d[a] + db d[b].
  Slot record(Slot a, double da, Slot b, double db) {
    if (next_ == end_) [[unlikely]] {
      grow();
    }
    const Slot out = slot_count_++;
    *next_++ = {out, a, b, da, db};
    return out;
  }

  /// The first of `count` new slots in a row, for inputs and for a block's outputs.
  Slot reserve(std::size_t count);
  void record_block(Transpose transpose, const void* saved);
  Arena& arena() { return arena_; }

  struct Mark {
    std::size_t nodes = 0, blocks = 0;
    Slot slots = 1;
    Arena::Mark arena;
  };
  Mark mark() const;
  /// Forgets what was recorded after `mark`.
  void rewind(const Mark& mark);
  /// Carries adjoints back through what was recorded between two marks.
  void transpose(const Mark& from, const Mark& to, double* adjoints) const;
  /// The memory that the record after `mark` and its adjoints take.
  std::size_t bytes_since(const Mark& mark) const;

 private:
  struct Node {
    Slot out, a, b;
    double da, db;
  };
  struct Block {
    std::size_t after_nodes;
    Transpose transpose;
    const void* saved;
  };
  void grow();

  Node* next_ = nullptr;
  Node* end_ = nullptr;
  Slot slot_count_ = 1;
  std::vector<Node> nodes_;
  std::vector<Block> blocks_;
  Arena arena_;
};

/// Defined in the core alone, so that all plugins share it. The TLS model makes it as fast as a global.
extern SALTUS_API constinit thread_local Tape* active_tape __attribute__((tls_model("initial-exec")));

/// The scalar of reverse mode. Arithmetic on constants records nothing.
struct Var {
  double value = 0;
  Slot slot = 0;

  constexpr Var() = default;
  constexpr explicit Var(double constant) : value(constant) {}
  constexpr Var(double number, Slot adjoint) : value(number), slot(adjoint) {}

  /// f(x), given its value and slope.
  static Var unary(double f, const Var& x, double slope) {
    return {f, x.slot == 0 ? 0 : active_tape->record(x.slot, slope, 0, 0.0)};
  }
  /// f(x, y), given its value and slopes.
  static Var binary(double f, const Var& x, double by_x, const Var& y, double by_y) {
    return {f, (x.slot | y.slot) == 0 ? 0 : active_tape->record(x.slot, by_x, y.slot, by_y)};
  }

  friend Var operator+(const Var& x, const Var& y) {
    if (x.slot == 0 || y.slot == 0) return {x.value + y.value, x.slot | y.slot};
    return {x.value + y.value, active_tape->record(x.slot, 1.0, y.slot, 1.0)};
  }
  friend Var operator-(const Var& x, const Var& y) {
    if (y.slot == 0) return {x.value - y.value, x.slot};
    return {x.value - y.value, active_tape->record(x.slot, 1.0, y.slot, -1.0)};
  }
  friend Var operator*(const Var& x, const Var& y) {
    const bool by_x = x.slot != 0 && (y.slot != 0 || y.value != 0.0);  // A constant zero hides the other factor.
    const bool by_y = y.slot != 0 && (x.slot != 0 || x.value != 0.0);
    return {x.value * y.value, by_x || by_y ? active_tape->record(x.slot, y.value, y.slot, x.value) : 0};
  }
  friend Var operator/(const Var& x, const Var& y) {
    const double quotient = x.value / y.value;
    if ((x.slot | y.slot) == 0) return Var(quotient);
    const double inverse = 1.0 / y.value;
    return binary(quotient, x, inverse, y, -quotient * inverse);
  }
  friend Var operator-(const Var& x) { return unary(-x.value, x, -1.0); }
  friend Var operator+(const Var& x) { return x; }

  friend Var operator+(const Var& x, double y) { return {x.value + y, x.slot}; }
  friend Var operator+(double x, const Var& y) { return y + x; }
  friend Var operator-(const Var& x, double y) { return {x.value - y, x.slot}; }
  friend Var operator-(double x, const Var& y) { return unary(x - y.value, y, -1.0); }
  friend Var operator*(const Var& x, double y) { return y == 0.0 ? Var(x.value * y) : unary(x.value * y, x, y); }
  friend Var operator*(double x, const Var& y) { return y * x; }
  friend Var operator/(const Var& x, double y) { return x / Var(y); }
  friend Var operator/(double x, const Var& y) { return Var(x) / y; }

  template <class X>
  Var& operator+=(const X& other) {
    return *this = *this + other;
  }
  template <class X>
  Var& operator-=(const X& other) {
    return *this = *this - other;
  }
  template <class X>
  Var& operator*=(const X& other) {
    return *this = *this * other;
  }
  template <class X>
  Var& operator/=(const X& other) {
    return *this = *this / other;
  }

  friend bool operator==(const Var& x, const Var& y) { return x.value == y.value; }
  friend bool operator==(const Var& x, double y) { return x.value == y; }
  friend auto operator<=>(const Var& x, const Var& y) { return x.value <=> y.value; }
  friend auto operator<=>(const Var& x, double y) { return x.value <=> y; }

  friend Var sqrt(const Var& x) {
    const double root = std::sqrt(x.value);
    return unary(root, x, 0.5 / root);
  }
  friend Var exp(const Var& x) {
    const double power = std::exp(x.value);
    return unary(power, x, power);
  }
  friend Var tanh(const Var& x) {
    const double t = std::tanh(x.value);
    return unary(t, x, 1.0 - t * t);
  }
  friend Var tan(const Var& x) {
    const double t = std::tan(x.value);
    return unary(t, x, 1.0 + t * t);
  }
  friend Var log(const Var& x) { return unary(std::log(x.value), x, 1.0 / x.value); }
  friend Var sin(const Var& x) { return unary(std::sin(x.value), x, std::cos(x.value)); }
  friend Var cos(const Var& x) { return unary(std::cos(x.value), x, -std::sin(x.value)); }
  friend Var asin(const Var& x) { return unary(std::asin(x.value), x, 1.0 / std::sqrt(1.0 - x.value * x.value)); }
  friend Var acos(const Var& x) { return unary(std::acos(x.value), x, -1.0 / std::sqrt(1.0 - x.value * x.value)); }
  friend Var atan(const Var& x) { return unary(std::atan(x.value), x, 1.0 / (1.0 + x.value * x.value)); }
  friend Var abs(const Var& x) { return unary(std::abs(x.value), x, std::copysign(1.0, x.value)); }
  friend Var atan2(const Var& y, const Var& x) {
    const double scale = 1.0 / (x.value * x.value + y.value * y.value);
    return binary(std::atan2(y.value, x.value), y, x.value * scale, x, -y.value * scale);
  }
  friend Var pow(const Var& x, double power) {
    return unary(std::pow(x.value, power), x, power * std::pow(x.value, power - 1.0));
  }
  friend Var pow(const Var& x, const Var& power) {
    const double f = std::pow(x.value, power.value);
    return binary(f, x, power.value * std::pow(x.value, power.value - 1.0), power,
                  x.value > 0.0 ? f * std::log(x.value) : 0.0);
  }
};

}  // namespace saltus
