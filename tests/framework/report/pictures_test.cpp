// Plots, and the pictures of grids.
#include <gif_lib.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <saltus/report.hpp>
#include <sstream>

#include "formats/image.hpp"
#include "formats/npy.hpp"
#include "report/plot.hpp"
#include "report/svg.hpp"
#include "report/thin_mesh.hpp"
#include "support/support.hpp"

using namespace saltus;
using namespace saltus::test;

namespace {

/// One coordinate, 0 or 1, of each dot of the figure's first series.
std::vector<double> dots(const std::string& svg, int axis) {
  const std::size_t start = svg.find("d=\"", svg.find("clip-path=")) + 3;
  std::istringstream commands(svg.substr(start, svg.find('"', start) - start));
  std::vector<double> values;
  std::array<double, 2> dot{};
  for (char letter = 0; commands >> letter >> dot[0] >> dot[1] >> letter >> letter;) values.push_back(dot.at(axis));
  return values;
}

/// The names in a folder that end so.
std::vector<std::string> files_ending(const std::filesystem::path& folder, const std::string& ending) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().string().ends_with(ending)) names.push_back(entry.path().filename());
  }
  return names;
}

/// Returns the page.
std::string report_motion(const Scene& scene, const Scratch& scratch) {
  Report report(scratch.path(), "motion");
  report.add_motion(scene);
  report.write();
  return contents_of(scratch.path() / "report.html");
}

}  // namespace

TEST_CASE("a power law is a straight line on logarithmic axes, and what they cannot show is left out") {
  const std::string svg =
      to_svg({.series = {{"", {1, 10, 100, 1000, -1}, {1, 1e-2, 1e-4, 0, 1}, Series::Style::points}},
              .log_x = true,
              .log_y = true});
  const std::vector<double> x = dots(svg, 0);
  const std::vector<double> y = dots(svg, 1);
  REQUIRE(x.size() == 3);
  CHECK(x[1] == doctest::Approx((x[0] + x[2]) / 2).epsilon(1e-3));
  CHECK(y[1] == doctest::Approx((y[0] + y[2]) / 2).epsilon(1e-3));
  CHECK(y[2] > y[0]);
}

TEST_CASE("equal scales draw a square as a square") {
  const std::string svg = to_svg({.series = {{"", {0, 2}, {5, 7}, Series::Style::points}}, .equal_scales = true});
  CHECK(dots(svg, 0)[1] - dots(svg, 0)[0] == doctest::Approx(dots(svg, 1)[0] - dots(svg, 1)[1]).epsilon(1e-3));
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

TEST_CASE("a target is marked only if it has weight") {
  const Scene scene = Scene::parse(R"(
        world = { duration = 1, steps = 2 }
        body.ball = { shape = "sphere", radius = 0.1, position = [0, 1], velocity = [1, 0] }
        loss.miss = { type = "target", of = "ball.position", value = [2, 1] })");
  for (const double weight : {0.0, 1.0}) {
    const Scratch scratch;
    report_motion(Scene(scene).set("miss.weight", weight), scratch);
    CHECK(contains(contents_of(scratch.path() / "paths.svg"), ">target<") == (weight > 0));
  }
}

TEST_CASE("a thinned line keeps its ends, a spike of one point and a gap") {
  std::vector<double> y(100'000, 1.0);
  y[31'415] = 7;
  y[60'001] = -2;
  y[77'777] = NAN;
  const Series thin = thinned({.series = {{"", {}, y}}}).series[0];
  CHECK(thin.y.size() <= 2000);
  CHECK(std::ranges::is_sorted(thin.x));
  for (const double x : {0, 31'415, 60'001, 77'777, 99'999}) CHECK(std::ranges::count(thin.x, x) == 1);
}

TEST_CASE("a thinned mesh keeps its volume, though no two triangles shared a vertex") {
  constexpr int sides = 100;
  TriangleMesh ball;
  for (int cell = 0; cell < sides * sides; ++cell) {
    for (const int corner : {0, 2, 3, 0, 3, 1}) {
      const double azimuth = 2 * std::numbers::pi * ((cell % sides + corner % 2) % sides) / sides;
      const int ring = cell / sides + corner / 2;
      const double polar = std::numbers::pi * (ring + 0.1) / (sides + 0.2);
      for (const double x :
           {std::sin(polar) * std::cos(azimuth), std::sin(polar) * std::sin(azimuth), std::cos(polar)}) {
        ball.vertices.push_back(static_cast<float>(x));
      }
      ball.triangles.push_back(ball.triangles.size());
    }
  }
  const TriangleMesh thin = thin_mesh(ball, 1000);
  CHECK(thin.triangles.size() <= 6000);
  CHECK(thin.vertices.size() < thin.triangles.size());
  const auto vertex = [&](std::size_t i) {
    const float* at = &thin.vertices.at(3 * std::size_t{thin.triangles[i]});
    return Vec3<double>{at[0], at[1], at[2]};
  };
  double volume = 0;
  for (std::size_t i = 0; i < thin.triangles.size(); i += 3)
    volume += dot(vertex(i), cross(vertex(i + 1), vertex(i + 2))) / 6;
  CHECK(volume == doctest::Approx(4 * std::numbers::pi / 3).epsilon(0.03));
}

TEST_CASE("each body gets a plot of its own, whatever its name") {
  const std::string long_name(250, 'n');
  for (const auto& [first, second] :
       {std::pair<std::string, std::string>{"a/b", "a_b"}, {long_name, long_name + "x"}}) {
    Scene scene = Scene::parse("world = { duration = 1, steps = 2 }\nbody.'" + first +
                               "' = { shape = 'sphere', radius = 0.1, position = [0, 0], velocity = [1, 0] }\nbody.'" +
                               second + "' = { shape = 'sphere', radius = 0.1, position = [0, 1], velocity = [2, 0] }");
    const Scratch scratch;
    report_motion(scene, scratch);
    std::vector<std::string> plots;
    for (const std::string& name : files_ending(scratch.path(), ".svg"))
      plots.push_back(contents_of(scratch.path() / name));
    CHECK(any_contains(plots, ">" + first + ".position<"));
    CHECK(any_contains(plots, ">" + second + ".position<"));
  }
}

TEST_CASE("a page names files without their folders") {
  const Scratch scratch;
  std::filesystem::create_directory(scratch.path() / "my logs");
  const std::string file = scratch.write("my logs/run.csv", "").string();
  Report report(scratch.path() / "out", file);
  report.add_warning(file + ":3: 2 m/s, a / b, /no/such/folder");
  report.add_note("arm.urdf='" + file + "'");
  report.add_plot("plot", {.title = file, .series = {{file, {}, {1}}}});
  report.write();
  const std::string page = contents_of(scratch.path() / "out/report.html");
  CHECK_FALSE(contains(page, scratch.path().filename().string()));
  CHECK(contains(page, ">run.csv:3: 2 m/s, a / b, /no/such/folder<"));
}

TEST_CASE("a page of long series and a large motion stays small") {
  std::string particles;
  for (int i = 0; i < 900; ++i) particles += "[" + std::to_string(i) + ", 0, 0],";
  const Scene scene = Scene::parse(
      "world = { duration = 1, steps = 200, gravity = [1, 2, -9] }\n"
      "model.dust = { type = 'spring', springs = [[0, 1]], stiffness = 1, position = [" +
      particles + "] }");
  std::vector<double> noise(100'000);
  for (std::size_t i = 0; i < noise.size(); ++i) noise[i] = std::sin(static_cast<double>(i * i));
  const Scratch scratch;
  Report report(scratch.path(), "large");
  report.add_motion(scene, scene);
  report.add_plot("fit", {.series = {{"", {}, noise, Series::Style::points}, {"", {}, noise}}});
  report.write();
  CHECK(std::filesystem::file_size(scratch.path() / "report.html") < 4'000'000);
  CHECK(std::filesystem::file_size(scratch.path() / "fit.svg") < 100'000);
}

TEST_CASE("a link shows its visual mesh and colour, or its collision shape if the mesh is missing") {
  const Scratch scratch;
  scratch.write("link.urdf", R"(<robot name="r"><link name="base"/><link name="bar">
    <inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1"/></inertial>
    <visual><geometry><mesh filename="bar.obj"/></geometry><material name="m"><color rgba="1 0.25 0 1"/></material></visual>
    <collision><geometry><sphere radius="0.1"/></geometry></collision></link>
    <joint name="elbow" type="continuous"><parent link="base"/><child link="bar"/></joint></robot>)");
  const Scene scene = Scene::load(scratch.write("arm.toml", R"(
    world = { duration = 1, steps = 2, gravity = [0, 0, -1] }
    model.arm = { type = "arm", urdf = "link.urdf", velocity = [1] })"));
  CHECK_FALSE(contains(report_motion(scene, scratch), R"("covered":true)"));
  CHECK(contains(contents_of(scratch.path() / "arm.position.svg"), ">elbow<"));
  scratch.write("bar.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
  const std::string page = report_motion(scene, scratch);
  for (const char* part : {R"("covered":true)", R"("kind":"mesh")", "[1.0,0.25,0.0]"}) CHECK(contains(page, part));
}
