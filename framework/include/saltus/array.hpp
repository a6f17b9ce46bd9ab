// The value of a path: a number, a vector or a grid.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <limits>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace saltus {

/// The length of each axis, outermost first. A single number has no axes.
using Extents = std::vector<std::size_t>;

inline std::size_t element_count(const Extents& shape) {
  std::size_t count = 1;
  for (const std::size_t length : shape) count *= length;
  return count;
}

/// Numbers in row-major order, with their shape.
struct Array {
  Extents shape;
  std::vector<double> data;

  Array() : shape{0} {}
  Array(double number) : data{number} {}
  Array(std::initializer_list<double> numbers) : shape{numbers.size()}, data(numbers) {}
  Array(std::vector<double> numbers) : shape{numbers.size()}, data(std::move(numbers)) {}
  /// Write this one with parentheses: Array{{1}, {5}} is the list of 1 and 5.
  Array(Extents extents, std::vector<double> numbers) : shape(std::move(extents)), data(std::move(numbers)) {}

  static Array filled(const Extents& extents, double number) {
    return {extents, std::vector<double>(element_count(extents), number)};
  }

  std::size_t size() const { return data.size(); }
  double operator[](std::size_t index) const { return data[index]; }
  double& operator[](std::size_t index) { return data[index]; }
  bool operator==(const Array&) const = default;
};

/// Values by path.
using Values = std::map<std::string, Array>;

/// The values that a parameter may take. Reading refuses others, and optimisers stay inside.
struct Range {
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
  bool excludes_lower = false;
  bool allows_infinity = false;  ///< A scene may write `inf`, as for a limit that is absent.

  bool contains(double x) const { return (excludes_lower ? x > lower : x >= lower) && x <= upper; }
};

inline constexpr Range positive{.lower = 0.0, .excludes_lower = true};
inline constexpr Range non_negative{.lower = 0.0};
inline constexpr Range zero_to_one{.lower = 0.0, .upper = 1.0};

/// What the axes of a value mean.
enum class Layout {
  plain,
  spatial,     ///< The last axis is x, y (and z in 3D).
  quaternion,  ///< w, x, y, z; q and -q are the same rotation.
  angle,       ///< A planar orientation, not wrapped.
  grid,        ///< [y][x], y upward, then optionally one axis of channels or vector components.
};

}  // namespace saltus
