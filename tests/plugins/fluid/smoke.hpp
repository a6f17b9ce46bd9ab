// Scenes and grids for the fluid's tests.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <random>
#include <saltus/simulate.hpp>

#include "formats/npy.hpp"
#include "support/support.hpp"

namespace saltus::test {

inline constexpr double pi = std::numbers::pi;

struct Box {
  std::size_t width = 32, height = 32;
  int steps = 1;
  double duration = 1;
  std::string keys{};  ///< More of the model's table.

  Scene scene(const std::string& rest = "") const {
    return Scene::parse(
        fmt::format("world = {{ duration = {}, steps = {} }}\n{}\n[model.smoke]\ntype = 'fluid'\n"
                    "resolution = [{}, {}]\n{}\n",
                    duration, steps, rest, width, height, keys));
  }

  /// Samples f(x, y, channel) at the cells' centres. Zero channels gives [y][x].
  Array grid(std::size_t channels, const std::function<double(double, double, std::size_t)>& f) const {
    Array out = Array::filled(channels == 0 ? Extents{height, width} : Extents{height, width, channels}, 0.0);
    const std::size_t depth = out.size() / (width * height);
    const auto centre = [](std::size_t i, std::size_t n) {
      return (static_cast<double>(i) + 0.5) / static_cast<double>(n);
    };
    for (std::size_t i = 0; i < out.size(); ++i) {
      out[i] = f(centre(i / depth % width, width), centre(i / depth / width, height), i % depth);
    }
    return out;
  }

  Array noise(std::size_t channels, double size, unsigned seed) const {
    std::mt19937 engine(seed);
    return grid(channels,
                [&](double, double, std::size_t) { return size * (static_cast<double>(engine()) * 0x1p-31 - 1); });
  }
};

/// Saves an array, and returns its name as a TOML string.
inline std::string npy_file(const Scratch& folder, const std::string& name, const Array& numbers) {
  return "'" + folder.write(name + ".npy", to_npy(numbers)).string() + "'";
}

inline double inner(const Array& a, const Array& b) {
  REQUIRE(a.shape == b.shape);
  return std::inner_product(a.data.begin(), a.data.end(), b.data.begin(), 0.0);
}

}  // namespace saltus::test
