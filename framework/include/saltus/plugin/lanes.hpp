// Eight doubles that go through the same linear arithmetic side by side: one number of each of eight vectors.
// Compute with them inside a function that is SALTUS_VECTORISED and flattened.
#pragma once

#include <cstddef>

namespace saltus {

struct alignas(64) Lanes {
  static constexpr std::size_t count = 8;
  /// In halves, since GCC spills a vector that is wider than the processor's.
  using Half [[gnu::vector_size(count / 2 * sizeof(double))]] = double;

  Half low, high;

  // Written out, or GCC copies and clears them in narrower pieces, which the next load must wait for.
  Lanes() : low(), high() {}
  Lanes(const Half& first, const Half& second) : low(first), high(second) {}
  Lanes(const Lanes& other) : Lanes(other.low, other.high) {}
  Lanes& operator=(
      const Lanes& other) {  // NOLINT(modernize-use-equals-default,*-unhandled-self-assignment,cert-oop54-cpp)
    low = other.low;
    high = other.high;
    return *this;
  }

  /// How many hold so many vectors.
  static constexpr std::size_t groups(std::size_t vectors) { return (vectors + count - 1) / count; }

  const double& operator[](std::size_t lane) const { return reinterpret_cast<const double*>(this)[lane]; }
  double& operator[](std::size_t lane) { return reinterpret_cast<double*>(this)[lane]; }
  double sum() const {
    const Half both = low + high;
    return (both[0] + both[2]) + (both[1] + both[3]);
  }

  friend Lanes operator+(const Lanes& a, const Lanes& b) { return {a.low + b.low, a.high + b.high}; }
  friend Lanes operator-(const Lanes& a, const Lanes& b) { return {a.low - b.low, a.high - b.high}; }
  friend Lanes operator-(const Lanes& a) { return {-a.low, -a.high}; }
  friend Lanes operator*(const Lanes& a, const Lanes& b) { return {a.low * b.low, a.high * b.high}; }
  friend Lanes operator*(double s, const Lanes& a) { return {s * a.low, s * a.high}; }
  friend Lanes operator*(const Lanes& a, double s) { return s * a; }
  Lanes& operator+=(const Lanes& b) { return *this = *this + b; }
  Lanes& operator-=(const Lanes& b) { return *this = *this - b; }
};

/// For code that is written once for double and Lanes.
inline bool is_zero(double x) { return x == 0.0; }
inline bool is_zero(const Lanes& x) {
  const auto differs = (x.low != 0.0) | (x.high != 0.0);
  return (differs[0] | differs[1] | differs[2] | differs[3]) == 0;
}

}  // namespace saltus
