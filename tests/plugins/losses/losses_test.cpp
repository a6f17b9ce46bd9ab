// A ball at x = t, y = 2 t, so that each loss has a closed form.
#include <cmath>
#include <saltus/simulate.hpp>

#include "support/support.hpp"

using namespace saltus;
using namespace saltus::test;
using doctest::Approx;

namespace {

Scene with_loss(const std::string& loss, int steps = 10) {
  return Scene::parse("world = { duration = 1, steps = " + std::to_string(steps) + R"( }
    body.ball = { shape = "sphere", radius = 0.1, velocity = [1, 2] }
    body.post = { shape = "sphere", radius = 0.1, position = [4, 0], fixed = true }
    loss.it = )" + loss);
}

double loss_of(const std::string& loss, int steps = 10) { return simulate(with_loss(loss, steps)).loss; }

}  // namespace

TEST_CASE("target holds at the end, at an instant between steps, or as a mean") {
  CHECK(loss_of("{ type = 'target', of = 'ball.position', value = [0, 0], weight = 2 }") == Approx(10.0));
  CHECK(loss_of("{ type = 'target', of = 'ball.position', to = 'post.position' }") == Approx(13.0));
  CHECK(loss_of("{ type = 'target', of = 'ball.position.y', value = 0, time = 0.333 }") == Approx(0.666 * 0.666));
  CHECK(loss_of("{ type = 'target', of = 'ball.position.x', value = 0, time = 'all' }", 1000) == Approx(1.0 / 3));
  CHECK(loss_of("{ type = 'linear', of = 'ball.position', value = [1, 1], time = [0.13, 0.61] }") == Approx(3 * 0.37));
  CHECK(contains(error_of([] { loss_of("{ type = 'target', of = 'ball.position.y', value = 0, time = 2 }"); }),
                 "after the end"));
}

TEST_CASE("for quaternions target is the angle squared, whatever their signs") {
  const Scene scene = Scene::parse(R"(
    world = { duration = 1, steps = 50 }
    body.ball = { shape = "sphere", radius = 0.1, angular_velocity = [0, 0, 0.7] }
    loss.it = { type = "target", of = "ball.orientation", value = [-2, 0, 0, 0] })");
  const Result result = gradient(scene, {"ball.angular_velocity"});
  CHECK(result.loss == Approx(0.49));
  CHECK(relative_error(result.gradient.at("ball.angular_velocity"), {0, 0, 1.4}) < 1e-9);
}

TEST_CASE("limit counts only what is outside") {
  const Result result = gradient(with_loss("{ type = 'limit', of = 'ball.position', lower = [1.5, 0], upper = 1.75 }"),
                                 {"it.lower", "it.upper", "it.weight"});
  CHECK(result.loss == Approx(0.25 + 0.0625));
  CHECK(relative_error(result.gradient.at("it.lower"), {1, 0}) < 1e-12);
  CHECK(result.gradient.at("it.upper")[0] == Approx(-0.5));
  CHECK(result.gradient.at("it.weight")[0] == Approx(result.loss));
}

TEST_CASE("effort integrates the square of a signal") {
  Scene scene = with_loss("{ type = 'effort', of = 'ball.force' }");
  CHECK(simulate(scene.configure("ball.force", "[[1, 2], [0, 3]]")).loss == Approx(0.5 * 5 + 0.5 * 9));
}

TEST_CASE("tracking is zero without a recording, and otherwise the mean over its rows") {
  CHECK(loss_of("{ type = 'tracking', of = 'ball.position' }") == 0.0);
  const Scratch folder;
  const auto file =
      folder.write("path.csv", "time,ball.position.x,ball.position.y\n0,0,0\n0.25,0.25,1.5\n0.77,2.77,\n");
  CHECK(loss_of("{ type = 'tracking', of = 'ball.position', file = '" + file.string() + "' }") ==
        Approx((1.0 + 4.0) / 3));
}

TEST_CASE("the mean of what is constant over each step is exact") {
  Scene pushed = with_loss("{ type = 'linear', of = 'ball.force.x', value = 1, time = 'all' }", 2);
  CHECK(simulate(pushed.configure("ball.force", "[[1, 0], [2, 0]]")).loss == Approx(1.5));
  Scene resting = with_loss("{ type = 'linear', of = 'ball.contact_force.y', value = 1, time = 'all' }");
  resting.configure("plane.ground", "{ normal = [0, 1], point = [0, -0.1] }").configure("world.gravity", "[0, -10]");
  CHECK(simulate(resting.configure("ball.velocity", "[0, 0]")).loss == Approx(10.0));
}

TEST_CASE("the losses by name add up to the loss, across an impact too") {
  const Result result = simulate(Scene::parse(R"(
    world = { duration = 1, steps = 7 }
    body.ball = { shape = "sphere", radius = 0.1, position = [0, 0.4], velocity = [1, -1] }
    plane.floor.normal = [0, 1]
    loss.along = { type = "linear", of = "ball.position.x", value = 1, weight = 2 }
    loss.falling = { type = "target", of = "ball.velocity.y", value = 0, time = "all" })"));
  CHECK(result.losses.at("along") == Approx(2));
  CHECK(result.losses.at("falling") == Approx(0.3));
  CHECK(result.loss == Approx(2.3));
}

TEST_CASE("a weight may weigh each square") {
  const Result result = gradient(
      with_loss("{ type = 'target', of = 'ball.position', value = [0, 0], weight = [3, 0.5] }"), {"it.weight"});
  CHECK(result.loss == Approx(3 + 0.5 * 4));
  CHECK(relative_error(result.gradient.at("it.weight"), {1, 4}) < 1e-12);
  CHECK(contains(
      error_of([] { loss_of("{ type = 'target', of = 'ball.position', value = [0, 0], weight = [1, 2, 3] }"); }),
      "has 2 squares"));
}

TEST_CASE("to_time and peak keep their values, and their derivatives, through checkpoints") {
  // From 0.25 s to the end the ball moves by 0.75 v. Under this gravity its height peaks at v^2 / 8, at 0.5 s.
  const Scene stride = with_loss(
      "{ type = 'target', of = 'ball.position', to = 'ball.position', to_time = 0.25, value = [0.5, 0] }", 5000);
  Scene arc = with_loss("{ type = 'peak', of = 'ball.position.y', weight = 2 }", 5000);
  arc.set("world.gravity", {0, -4});
  for (const Mode mode : {Mode::forward, Mode::reverse}) {
    const Result moved = gradient(stride, {"ball.velocity"}, {.mode = mode});
    CHECK(moved.loss == Approx(0.25 * 0.25 + 1.5 * 1.5));
    CHECK(relative_error(moved.gradient.at("ball.velocity"), {1.5 * 0.25, 1.5 * 1.5}) < 1e-9);
    const Result highest = gradient(arc, {"ball.velocity"}, {.mode = mode});
    CHECK(highest.loss == Approx(1));
    CHECK(relative_error(highest.gradient.at("ball.velocity"), {0, 1}) < 1e-9);
  }
  CHECK(contains(error_of([] {
                   loss_of("{ type = 'target', of = 'ball.position', to = 'ball.position', to_time = 1, time = 0.5 }");
                 }),
                 "swap"));
}

TEST_CASE("the effort of a signal's rate is from the differences of its pieces") {
  const auto effort = [](const std::string& force) {
    return gradient(
        with_loss("{ type = 'effort', of = 'ball.force.x', derivative = 1 }", 12).configure("ball.force", force),
        {"ball.force"});
  };
  const std::string pieces = "value = [[1, 9], [3, 0], [2, 9]]";
  const Result stairs = effort("{ " + pieces + " }");
  CHECK(stairs.loss == Approx(3 * (4 + 1)));
  CHECK(relative_error(stairs.gradient.at("ball.force"), {-12, 0, 18, 0, -6, 0}) < 1e-12);
  CHECK(effort("{ " + pieces + ", interpolation = 'linear' }").loss == Approx(2 * (4 + 1)));
  CHECK(effort("{ " + pieces + ", period = 0.5 }").loss == Approx(2 * 6 * (4 + 1 + 1)));
}
