// Plots, and the pictures of grids.
#include <gif_lib.h>

#include <cmath>
#include <saltus/report.hpp>

#include "formats/image.hpp"
#include "formats/npy.hpp"
#include "report/figure.hpp"
#include "support/support.hpp"

using namespace saltus;
using namespace saltus::test;

namespace {

/// The value of an attribute in each of the figure's dots.
std::vector<double> dots(const std::string& svg, const std::string& attribute) {
  std::vector<double> values;
  for (std::size_t at = svg.find(" " + attribute + "=\""); at != std::string::npos;) {
    values.push_back(std::stod(svg.substr(at + attribute.size() + 3, 12)));
    at = svg.find(" " + attribute + "=\"", at + 1);
  }
  return values;
}

}  // namespace

TEST_CASE("a power law is a straight line on logarithmic axes, and what they cannot show is left out") {
  const std::string svg =
      to_svg({.series = {{"", {1, 10, 100, 1000, -1}, {1, 1e-2, 1e-4, 0, 1}, Series::Style::points}},
              .log_x = true,
              .log_y = true});
  const std::vector<double> x = dots(svg, "cx");
  const std::vector<double> y = dots(svg, "cy");
  REQUIRE(x.size() == 3);
  CHECK(x[1] == doctest::Approx((x[0] + x[2]) / 2).epsilon(1e-3));
  CHECK(y[1] == doctest::Approx((y[0] + y[2]) / 2).epsilon(1e-3));
  CHECK(y[2] > y[0]);
}

TEST_CASE("equal scales draw a square as a square") {
  const std::string svg = to_svg({.series = {{"", {0, 2}, {5, 7}, Series::Style::points}}, .equal_scales = true});
  CHECK(dots(svg, "cx")[1] - dots(svg, "cx")[0] ==
        doctest::Approx(dots(svg, "cy")[0] - dots(svg, "cy")[1]).epsilon(1e-3));
}

TEST_CASE("awkward data gives a finite figure") {
  const std::vector<std::vector<double>> cases = {
      {}, {0}, {3, 3}, {NAN, 1, INFINITY}, {1, 1 + 1e-15}, {1e-310, 2e-310}, {-1e299, 1e299}, {1e-200, 1e200}};
  for (const std::vector<double>& values : cases) {
    for (const bool logarithmic : {false, true}) {
      const std::string svg = to_svg({.series = {{"", values, values}}, .log_x = logarithmic, .log_y = logarithmic});
      CHECK_FALSE(contains(svg, "nan"));
      CHECK_FALSE(contains(svg, "inf"));
      CHECK(svg.size() < 20000);
    }
  }
  CHECK_THROWS_AS(to_svg({.series = {{"", {1}, {1, 2}}}}), InputError);
}

TEST_CASE("labels stay text") {
  const std::string svg = to_svg({.title = "<b>&\xff\x01é", .series = {{"</svg>", {}, {1, 2}}}});
  CHECK(contains(svg, "&lt;b&gt;&amp;\uFFFD\uFFFDé"));
  CHECK(svg.find("</svg>") == svg.rfind("</svg>"));
}

TEST_CASE("a grid gives frames, a GIF, its end beside its target, and its velocity") {
  const Scratch scratch;
  Array spot = Array::filled({8, 8}, 0);
  spot[1 * 8 + 2] = 1;
  // The flow carries the spot one cell to the right in each step.
  scratch.write("spot.npy", to_npy(spot));
  const Scene scene = Scene::load(scratch.write("smoke.toml", R"(
        world = { duration = 3, steps = 3 }
        model.smoke = { type = "fluid", resolution = [8, 8], density = "spot.npy", velocity = [0.125, 0] }
        loss.match = { type = "target", of = "smoke.density", value = "spot.npy" })"));
  const std::filesystem::path out = scratch.path() / "out";
  Report report(out, "smoke");
  report.add_motion(scene);
  report.write();

  CHECK(read_image(out / "frames/smoke.density.000.png") == spot);
  CHECK(read_image(out / "frames/smoke.density.003.png")[1 * 8 + 5] == 1);
  const Array pair = read_image(out / "smoke.density.target.png");
  REQUIRE(pair.shape == Extents{8, 17});
  CHECK(pair[17 + 5] == 1);
  CHECK(pair[17 + 9 + 2] == 1);
  CHECK(read_npy(out / "smoke.velocity.npy") == scene.get("smoke.velocity"));

  GifFileType* gif = DGifOpenFileName((out / "smoke.density.gif").c_str(), nullptr);
  REQUIRE(gif != nullptr);
  REQUIRE(DGifSlurp(gif) == GIF_OK);
  REQUIRE(gif->ImageCount == 4);
  const int zoom = gif->SWidth / 8;
  CHECK(gif->SavedImages[3].RasterBits[6 * zoom * gif->SWidth + 5 * zoom] == 255);
  CHECK(gif->SavedImages[3].RasterBits[6 * zoom * gif->SWidth + 2 * zoom] == 0);
  DGifCloseFile(gif, nullptr);
}

TEST_CASE("a target is marked with a cross only if it has weight") {
  const Scene scene = Scene::parse(R"(
        world = { duration = 1, steps = 2 }
        body.ball = { shape = "sphere", radius = 0.1, position = [0, 1], velocity = [1, 0] }
        loss.miss = { type = "target", of = "ball.position", value = [2, 1] })");
  for (const double weight : {0.0, 1.0}) {
    const Scratch scratch;
    Report report(scratch.path(), "ball");
    report.add_motion(Scene(scene).set("miss.weight", weight));
    report.write();
    CHECK(contains(contents_of(scratch.path() / "paths.svg"), "l10 10m0 -10l-10 10") == (weight > 0));
  }
}
