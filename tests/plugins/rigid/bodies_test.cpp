// The inertias of shapes, moving supports and loops, against closed forms.
#include <cmath>

#include "../arm/robots.hpp"

namespace saltus::test {
namespace {

const std::string one_second = "world = { duration = 1.0, step = 0.005 }\n";

/// A box of 2 by 4 by 6, turned about z by `angle`, around the point (5, 0, 0).
std::string box_mesh(double angle) {
  std::string text;
  for (int corner = 0; corner < 8; ++corner) {
    const double x = corner % 2 == 0 ? -1 : 1, y = corner % 4 < 2 ? -2 : 2, z = corner < 4 ? -3 : 3;
    text += fmt::format("v {} {} {}\n", 5 + x * std::cos(angle) - y * std::sin(angle),
                        x * std::sin(angle) + y * std::cos(angle), z);
  }
  return text + "f 1 3 4 2\nf 5 6 8 7\nf 1 2 6 5\nf 3 7 8 4\nf 1 5 7 3\nf 2 4 8 6\n";
}

}  // namespace

TEST_CASE("a cylinder and an ellipsoid have the inertias of their solids") {
  const Scene scene = Scene::parse(one_second + R"(body.can = { shape = "cylinder", radius = 1, length = 3, mass = 2 }
    body.egg = { shape = "ellipsoid", size = [2, 4, 6], mass = 5, position = [9, 0, 0] })");
  CHECK(relative_error(scene.get("can.inertia"), {1, 2, 2}) < 1e-15);
  CHECK(relative_error(scene.get("egg.inertia"), {13, 10, 5}) < 1e-15);
}

TEST_CASE("a mesh that is drawn askew tumbles as the box that it is") {
  const Scratch folder;
  folder.write("box.obj", box_mesh(0.3));
  const std::string common =
      "angular_velocity = [1, 2, 3]\ntorque = [0.01, 0, 0]\n[loss.spin]\ntype = 'linear'\nof = "
      "'b.angular_velocity'\nvalue = [1, -1, 2]";
  const Scene mesh = Scene::load(
      folder.write("mesh.toml", one_second + "[body.b]\nshape = 'mesh'\nfile = 'box.obj'\nscale = 0.1\n" + common));
  const Scene box =
      Scene::parse(one_second +
                   fmt::format("[body.b]\nshape = 'box'\nsize = [0.2, 0.4, 0.6]\norientation = [{}, 0, 0, {}]\n",
                               std::cos(0.15), std::sin(0.15)) +
                   common);
  CHECK(relative_error(mesh.get("b.center_of_mass"), {0.5, 0, 0}) < 1e-6);
  CHECK(relative_error(mesh.get("b.inertia"), box.get("b.inertia")) < 1e-6);
  CHECK(relative_error(final_value(mesh, "b.angular_velocity"), final_value(box, "b.angular_velocity")) < 1e-5);
  const Array by_size = gradient(box, {"b.size"}).gradient.at("b.size");
  CHECK(relative_error(gradient(mesh, {"b.scale"}).gradient.at("b.scale"),
                       2 * by_size[0] + 4 * by_size[1] + 6 * by_size[2]) < 1e-4);
}

TEST_CASE("a belt keeps its speed, and brings a parcel up to it") {
  const std::string toml = R"(world = { gravity = [0, -10], duration = 1.0, step = 0.005 }
    contact.friction = 0.4
    body.belt = { shape = "box", size = [8, 0.2], position = [0, -0.1], fixed = true, velocity = [2, 0] }
    body.parcel = { shape = "box", size = [0.4, 0.2], position = [0, 0.1], mass = 100 }
    loss.far = { type = "linear", of = "parcel.position", value = [1, 0] })";
  const Result result = gradient(Scene::parse(toml), {"belt.velocity"});
  CHECK(relative_error(result.final.at("belt.position"), {2, -0.1}) < 1e-12);
  CHECK(result.loss == doctest::Approx(1.5).epsilon(1e-6));  // u t - u^2 / (2 mu g)
  CHECK(result.gradient.at("belt.velocity")[0] == doctest::Approx(0.5).epsilon(1e-6));
  const Scene still = Scene::parse(replaced(toml, ", velocity = [2, 0]", ""));
  CHECK(contains(error_of([&] { gradient(still, {"belt.velocity"}); }), "even of zeros"));
}

TEST_CASE("a body that is pinned to the world swings as a pendulum") {
  const Scene scene = Scene::parse(R"(world = { gravity = [0, -10], duration = 0.5, step = 0.001 }
    body.bob = { shape = "sphere", radius = 0.1, inertia = 0.25, position = [0, -1], velocity = [0.001, 0], angular_velocity = 0.001 }
    joint.pin = { between = ["world", "bob"], points = [[0, 0], [0, 1]] })");
  const double rate = std::sqrt(10 / 1.25);
  CHECK(relative_error(final_value(scene, "bob.orientation"), {0.001 * std::sin(0.5 * rate) / rate}) < 1e-5);
}

TEST_CASE("a weld makes two bodies move as one, from their common momentum") {
  const Scene scene =
      Scene::parse(one_second + R"(body.a = { shape = "sphere", radius = 0.1, inertia = 1, position = [-1, 0, 0] }
    body.b = { shape = "sphere", radius = 0.1, inertia = 1, position = [1, 0, 0], velocity = [0, 2, 0] }
    joint.glue = { type = "weld", between = ["a", "b"], points = [[1, 0, 0], [-1, 0, 0]] })");
  CHECK(relative_error(final_value(scene, "a.angular_velocity"), {0, 0, 0.5}) < 1e-6);
  CHECK(relative_error(final_value(scene, "b.position"), {std::cos(0.5), 1 + std::sin(0.5), 0}) < 1e-5);
}

TEST_CASE("a joint that makes no sense is refused") {
  const auto refusal = [](const std::string& keys) {
    return error_of(
        [&] { Scene::parse(one_second + "body.a = { shape = 'sphere', radius = 1 }\n[joint.pin]\n" + keys); });
  };
  CHECK(contains(refusal(""), "pin.between"));
  CHECK(contains(refusal("between = ['a', 'a']"), "twice"));
  CHECK(contains(refusal("between = ['b', 'world']"), "'b'"));
  CHECK(contains(refusal("between = ['a', 'world']\ntype = 'hinge'"), "weld"));
  CHECK(contains(refusal("between = ['a', 'world']\npoints = [0, 0, 0]"), "2 x 3"));
}

}  // namespace saltus::test
