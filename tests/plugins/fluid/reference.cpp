#include "reference.hpp"

#include <ceres/jet.h>

#include <numbers>

namespace saltus::test {
namespace {

using Number = ceres::Jet<double, 3>;

/// One component on a periodic grid. A box with walls is a quarter of one, beside its mirror images.
struct Plane {
  int width, height;
  std::vector<Number> cells = std::vector<Number>(static_cast<std::size_t>(width * height), Number(0.0));

  std::size_t index(int x, int y) const {
    return static_cast<std::size_t>((y % height + height) % height * width + (x % width + width) % width);
  }
  Number& operator()(int x, int y) { return cells[index(x, y)]; }
  const Number& operator()(int x, int y) const { return cells[index(x, y)]; }
};

struct Spectrum {
  Plane real, imaginary;
};

Spectrum transform_along(const Spectrum& in, bool along_x, double sign) {
  const int width = in.real.width, height = in.real.height, count = along_x ? width : height;
  Spectrum out{{width, height}, {width, height}};
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      for (int j = 0; j < count; ++j) {
        const double angle = sign * 2 * std::numbers::pi * j * (along_x ? x : y) / count;
        const std::size_t from = along_x ? in.real.index(j, y) : in.real.index(x, j);
        out.real(x, y) += std::cos(angle) * in.real.cells[from] - std::sin(angle) * in.imaginary.cells[from];
        out.imaginary(x, y) += std::sin(angle) * in.real.cells[from] + std::cos(angle) * in.imaginary.cells[from];
      }
    }
  }
  return out;
}

Spectrum transform(const Spectrum& in, double sign) {
  return transform_along(transform_along(in, true, sign), false, sign);
}

Number kernel(const Number& signed_distance, bool cubic) {
  const Number d = signed_distance.a < 0 ? -signed_distance : signed_distance;
  if (!cubic) return d.a < 1 ? 1.0 - d : Number(0.0);
  return d.a < 1 ? 1.0 + d * d * (1.5 * d - 2.5) : 2.0 + d * (-4.0 + d * (2.5 - 0.5 * d));
}

class Reference {
 public:
  Reference(const ReferenceScheme& scheme, const Extents& shape)
      : scheme_(scheme),
        width_(static_cast<int>(shape[1])),
        height_(static_cast<int>(shape[0])),
        copies_(scheme.walls ? 2 : 1),
        h_(scheme.duration / scheme.steps) {}

  std::vector<Plane> read(const Array& values, const Array& direction, int lane) const {
    const std::size_t channels = values.size() / static_cast<std::size_t>(width_ * height_);
    std::vector<Plane> planes(channels, blank());
    for (std::size_t i = 0; i < values.size(); ++i) {
      Number& cell = planes[i % channels].cells[place(i / channels)];
      cell.a = values[i];
      cell.v[lane] = direction[i];
    }
    return planes;
  }

  Number distance(const std::vector<Plane>& planes, const Array& target) const {
    Number sum(0.0);
    for (std::size_t i = 0; i < target.size(); ++i) {
      const Number miss = planes[i % planes.size()].cells[place(i / planes.size())] - target[i];
      sum += miss * miss;
    }
    return sum;
  }

  void step(std::vector<Plane>& velocity, std::vector<Plane>& density, const Number& viscosity) const {
    velocity = {mirrored(advect(mirrored(velocity[0], -1, 1), velocity), -1, 1),
                mirrored(advect(mirrored(velocity[1], 1, -1), velocity), 1, -1)};
    project(velocity, viscosity);
    for (Plane& channel : density) channel = advect(mirrored(channel, 1, 1), velocity);
  }

 private:
  Plane blank() const { return {copies_ * width_, copies_ * height_}; }
  std::size_t place(std::size_t cell) const {
    const auto width = static_cast<std::size_t>(width_);
    return cell / width * width * static_cast<std::size_t>(copies_) + cell % width;
  }

  Plane mirrored(Plane plane, double sign_x, double sign_y) const {
    for (int y = 0; scheme_.walls && y < height_; ++y) {
      for (int x = 0; x < width_; ++x) {
        plane(-1 - x, y) = sign_x * plane(x, y);
        plane(x, -1 - y) = sign_y * plane(x, y);
        plane(-1 - x, -1 - y) = sign_x * sign_y * plane(x, y);
      }
    }
    return plane;
  }

  Number traced(int cell, const Number& speed, int count) const {
    const Number point = static_cast<double>(cell) - speed * (h_ * count);
    if (scheme_.walls && point.a < -0.5) return Number(-0.5);
    if (scheme_.walls && point.a > count - 0.5) return Number(count - 0.5);
    return point;
  }

  Plane advect(const Plane& field, const std::vector<Plane>& velocity) const {
    Plane out = blank();
    for (int y = 0; y < height_; ++y) {
      for (int x = 0; x < width_; ++x) {
        const Number px = traced(x, velocity[0](x, y), width_), py = traced(y, velocity[1](x, y), height_);
        const auto left = static_cast<int>(std::floor(px.a)), below = static_cast<int>(std::floor(py.a));
        for (int j = below - 1; j <= below + 2; ++j) {
          for (int i = left - 1; i <= left + 2; ++i) {
            out(x, y) += kernel(px - 1.0 * i, scheme_.cubic) * kernel(py - 1.0 * j, scheme_.cubic) * field(i, j);
          }
        }
      }
    }
    return out;
  }

  void project(std::vector<Plane>& velocity, const Number& viscosity) const {
    Spectrum u = transform({velocity[0], blank()}, -1), v = transform({velocity[1], blank()}, -1);
    const int columns = u.real.width, rows = u.real.height;
    for (int y = 0; y < rows; ++y) {
      for (int x = 0; x < columns; ++x) {
        const double m = 2 * x <= columns ? x : x - columns, n = 2 * y <= rows ? y : y - rows;
        const double kx = 2 * x == columns ? 0 : m, ky = 2 * y == rows ? 0 : n;
        const bool dropped = scheme_.walls && (2 * x == columns || 2 * y == rows);
        const double unit = 2 * std::numbers::pi / copies_;
        const Number gain =
            exp(-viscosity * (h_ * unit * unit * (m * m + n * n))) * (dropped ? 0 : 1.0 / columns / rows);
        for (const auto part : {&Spectrum::real, &Spectrum::imaginary}) {
          Number &a = (u.*part)(x, y), &b = (v.*part)(x, y);
          const Number along = (kx * a + ky * b) / std::max(kx * kx + ky * ky, 1.0);
          a = gain * (a - kx * along);
          b = gain * (b - ky * along);
        }
      }
    }
    velocity = {transform(u, 1).real, transform(v, 1).real};
  }

  ReferenceScheme scheme_;
  int width_, height_, copies_;
  double h_;
};

}  // namespace

ReferenceLoss reference_loss(const ReferenceScheme& scheme, const FluidInputs& start, const FluidInputs& direction,
                             const FluidInputs& target) {
  const Reference reference(scheme, start.velocity.shape);
  std::vector<Plane> velocity = reference.read(start.velocity, direction.velocity, 0);
  std::vector<Plane> density = reference.read(start.density, direction.density, 1);
  Number viscosity(start.viscosity);
  viscosity.v[2] = direction.viscosity;
  for (int step = 0; step < scheme.steps; ++step) reference.step(velocity, density, viscosity);
  const Number loss = reference.distance(velocity, target.velocity) + reference.distance(density, target.density);
  return {loss.a, {loss.v[0], loss.v[1], loss.v[2]}};
}

}  // namespace saltus::test
