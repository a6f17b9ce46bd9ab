// The fluid against closed forms.
#include <fmt/ranges.h>

#include "smoke.hpp"

namespace saltus::test {
namespace {

Array blob(const Box& box, double at_x, double at_y) {
  return box.grid(0, [&](double x, double y, std::size_t) {
    return std::exp(-(std::pow(x - at_x, 2) + std::pow(y - at_y, 2)) / (2 * 0.03 * 0.03));
  });
}

/// Of `waves` half waves along each side. One fits inside walls; two are periodic as well.
Array taylor_green(const Box& box, double waves, double speed) {
  return box.grid(2, [&](double x, double y, std::size_t axis) {
    const double a = waves * pi * x, b = waves * pi * y;
    return speed * (axis == 0 ? std::sin(a) * std::cos(b) : -std::cos(a) * std::sin(b));
  });
}

Array final_velocity(const Box& box, const Array& velocity) {
  return simulate(box.scene().set("smoke.velocity", velocity)).final.at("smoke.velocity");
}

TEST_CASE("uniform flow moves a blob's centroid by U T, with the derivative T") {
  for (const char* advection : {"linear", "cubic"}) {
    const Box box{80, 60, 20, 0.5, fmt::format("velocity = [0.31, -0.17]\nadvection = '{}'", advection)};
    const Array density = blob(box, 0.4, 0.55);
    const double amount = std::accumulate(density.data.begin(), density.data.end(), 0.0);
    for (const std::size_t axis : {0U, 1U}) {
      const Array places = box.grid(0, [&](double x, double y, std::size_t) { return (axis == 0 ? x : y) / amount; });
      const Scratch folder;
      Scene scene = box.scene(fmt::format("loss.centroid = {{ type = 'linear', of = 'smoke.density', value = {} }}",
                                          npy_file(folder, "places", places)));
      const Result result = gradient(scene.set("smoke.density", density), {"smoke.velocity"});
      CHECK(std::abs(result.loss - inner(density, places) - 0.5 * (axis == 0 ? 0.31 : -0.17)) < 1e-9);
      for (const std::size_t pushed : {0U, 1U}) {
        const Array uniform = box.grid(2, [&](double, double, std::size_t c) { return c == pushed ? 1.0 : 0.0; });
        CHECK(std::abs(inner(result.gradient.at("smoke.velocity"), uniform) - (pushed == axis ? 0.5 : 0.0)) < 1e-9);
      }
    }
  }
}

TEST_CASE("cubic advection keeps a blob that linear advection smears") {
  const auto error = [](const char* keys) {
    const Box box{96, 96, 50, 1, std::string("velocity = [0.25, 0.25]\n") + keys};
    const Result result = simulate(box.scene().set("smoke.density", blob(box, 0.4, 0.4)));
    return relative_error(result.final.at("smoke.density"), blob(box, 0.65, 0.65));
  };
  CHECK(error("") > 0.5);
  CHECK(error("advection = 'cubic'") < 0.1);
  CHECK(error("density_advection = 'cubic'") < 0.1);
}

TEST_CASE("a Taylor-Green vortex decays at its viscous rate, with an error of first order") {
  constexpr double viscosity = 0.01;
  for (const std::string boundary : {"periodic", "walls"}) {
    const double waves = boundary == "walls" ? 1 : 2;
    for (const std::string advection : {"linear", "cubic"}) {
      std::vector<double> errors;
      for (const std::size_t cells : {16U, 32U, 64U, 128U}) {
        const Box box{cells, cells, static_cast<int>(cells), 1,
                      fmt::format("viscosity = {}\nboundary = '{}'\nadvection = '{}'", viscosity, boundary, advection)};
        const double decay = std::exp(-2 * viscosity * std::pow(waves * pi, 2) * box.duration);
        errors.push_back(
            relative_error(final_velocity(box, taylor_green(box, waves, 0.1)), taylor_green(box, waves, 0.1 * decay)));
      }
      INFO(fmt::format("{}, {}: {}", boundary, advection, fmt::join(errors, " ")));
      for (std::size_t k = 1; k < errors.size(); ++k) CHECK(errors[k] < 0.6 * errors[k - 1]);
      CHECK(errors.back() < (advection == "cubic" ? 1e-3 : 2e-2));
    }
  }
}

TEST_CASE("the projection is idempotent and self-adjoint, and leaves no divergence") {
  for (const bool walls : {false, true}) {
    for (const auto& [width, height] : {std::pair{16U, 16U}, std::pair{21U, 10U}}) {
      // In so short a step nothing is carried anywhere, and only the projection acts.
      const Box box{width, height, 1, 1e-18, walls ? "boundary = 'walls'" : ""};
      const Array a = box.noise(2, 1, 1), b = box.noise(2, 1, 2), projected = final_velocity(box, a);
      CHECK(relative_error(final_velocity(box, projected), projected) < 1e-13);
      CHECK(std::abs(inner(projected, b) - inner(a, final_velocity(box, b))) < 1e-12);
      CHECK(inner(projected, projected) > 0.3 * inner(a, a));

      // The integral of p div u is minus that of u . grad p, so it vanishes for every pressure p that the grid holds.
      double divergence = 0;
      const double pitch = walls ? pi : 2 * pi;
      for (int m = 0; m * pitch < pi * width; ++m) {
        for (int n = 1 - static_cast<int>(height); n * pitch < pi * height; ++n) {
          if (-n * pitch >= pi * height) continue;
          const Array pressure_gradient = box.grid(2, [&](double x, double y, std::size_t axis) {
            const double along = axis == 0 ? m : n, u = pitch * m * x, v = pitch * n * y;
            if (!walls) return along * std::cos(u + v + 0.7);
            return along * (axis == 0 ? std::sin(u) * std::cos(v) : std::cos(u) * std::sin(v));
          });
          divergence = std::max(divergence, std::abs(inner(projected, pressure_gradient)));
        }
      }
      CHECK(divergence < 1e-10);
    }
  }
}

TEST_CASE("a fluid at rest in a closed box stays as it is, with a finite gradient") {
  for (const char* precision : {"float64", "float32"}) {
    const Box box{12, 9, 5, 1, fmt::format("boundary = 'walls'\nprecision = '{}'", precision)};
    const Array density = box.grid(0, [](double x, double, std::size_t) { return x < 0.5 ? 1.0 : 0.25; });
    Scene scene = box.scene("loss.look = { type = 'target', of = 'smoke.density.2.6', value = 1 }");
    const Result result = gradient(scene.set("smoke.density", density), {"smoke.velocity"});
    CHECK((result.final.at("smoke.density") == density));
    CHECK((result.final.at("smoke.velocity") == Array::filled({9, 12, 2}, 0.0)));
    CHECK(std::isfinite(inner(result.gradient.at("smoke.velocity"), result.gradient.at("smoke.velocity"))));
  }
}

TEST_CASE("an absurd velocity gives finite smoke or an error") {
  for (const char* boundary : {"periodic", "walls"}) {
    Box box{20, 20, 2, 1, fmt::format("boundary = '{}'", boundary)};
    Scene scene = box.scene("loss.look = { type = 'target', of = 'smoke.density.2.6', value = 1 }");
    scene.set("smoke.velocity", box.noise(2, 1e100, 1)).set("smoke.density", box.noise(0, 1, 2));
    CHECK(std::abs(simulate(scene).final.at("smoke.density")[0]) <= 1);
    scene.configure("smoke.precision", "float32").set("smoke.velocity", box.noise(2, 1e100, 1));
    CHECK_THROWS_AS(gradient(scene, {"smoke.velocity"}), JobError);
  }
}

TEST_CASE("grids are resampled, and bad settings are refused") {
  const Scene scene = Box{4, 2, 1, 1, "density = [[0, 1]]\nvelocity = [[[1, 2]]]"}.scene();
  CHECK((scene.get("smoke.density") == Array({2, 4}, {0, 0.25, 0.75, 1, 0, 0.25, 0.75, 1})));
  CHECK(scene.get("smoke.velocity").shape == Extents{2, 4, 2});
  CHECK(scene.describe("smoke.density").conserved);
  CHECK(scene.describe("smoke.velocity").layout == Layout::grid);

  const auto error = [](const Box& box) { return error_of([&] { simulate(box.scene()); }); };
  CHECK(contains(error({1, 8}), "resolution"));
  CHECK(contains(error({8000, 8000}), "too many"));
  CHECK(contains(error({8, 8, 1, 1, "boundary = 'wall'"}), "walls"));
  CHECK(contains(error({8, 8, 1, 1, "velocity = [1, 2, 3]"}), "[y][x][2]"));
  CHECK(contains(error({8, 8, 1, 1, "density = [1, 2, 3]"}), "expected an image"));
  CHECK(contains(error({8, 8, 1, 1, "viscosity = -1"}), "viscosity"));
}

}  // namespace
}  // namespace saltus::test
