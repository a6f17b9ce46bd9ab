// The hand-written transpose and tangent, against Ceres Jets and against JAX.
#include <hwy/targets.h>

#include <saltus/sdk/conformance.hpp>
#include <saltus/threads.hpp>

#include "reference.hpp"
#include "smoke.hpp"

namespace saltus::test {
namespace {

const std::vector<std::string> all_inputs{"smoke.velocity", "smoke.density", "smoke.viscosity"};

FluidInputs random_inputs(const Box& box, std::size_t channels, double speed, unsigned seed) {
  return {box.noise(2, speed, seed), box.noise(channels, 1, seed + 1), 0.002};
}

Scene scene_of(Box box, const FluidInputs& start, const FluidInputs& target, const Scratch& folder) {
  box.keys += fmt::format("\nviscosity = {}\nvelocity = {}\ndensity = {}", start.viscosity,
                          npy_file(folder, "velocity", start.velocity), npy_file(folder, "density", start.density));
  return box.scene(
      fmt::format("loss.flow = {{ type = 'target', of = 'smoke.velocity', value = {} }}\n"
                  "loss.look = {{ type = 'target', of = 'smoke.density', value = {} }}",
                  npy_file(folder, "flow", target.velocity), npy_file(folder, "look", target.density)));
}

void check_against_jets(Box box, std::size_t channels, bool walls, bool cubic, const std::vector<Mode>& modes) {
  box.keys = fmt::format("boundary = '{}'\nadvection = '{}'", walls ? "walls" : "periodic", cubic ? "cubic" : "linear");
  INFO(box.width << " by " << box.height << ", " << box.keys);
  const FluidInputs start = random_inputs(box, channels, 1.0, 1), direction = random_inputs(box, channels, 1.0, 3);
  const FluidInputs target = random_inputs(box, channels, 1.0, 5);
  const ReferenceLoss expected = reference_loss({walls, cubic, box.steps, box.duration}, start, direction, target);
  const Scratch folder;
  Scene scene = scene_of(box, start, target, folder);

  for (const std::string precision : {"float64", "float32"}) {
    const double tolerance = precision == "float64" ? 1e-10 : 1e-3;
    scene.configure("smoke.precision", precision);
    for (const Mode mode : modes) {
      INFO(precision << ", mode " << static_cast<int>(mode));
      const Result result = gradient(scene, all_inputs, {.mode = mode});
      const Array derivatives{inner(result.gradient.at("smoke.velocity"), direction.velocity),
                              inner(result.gradient.at("smoke.density"), direction.density),
                              result.gradient.at("smoke.viscosity")[0] * direction.viscosity};
      CHECK(relative_error(result.loss, expected.value) < tolerance);
      for (std::size_t k = 0; k < 3; ++k) CHECK(relative_error(derivatives[k], expected.derivatives[k]) < tolerance);
    }
  }
}

TEST_CASE("both modes agree with Jets through a plain implementation") {
  for (const bool walls : {false, true}) {
    for (const bool cubic : {false, true}) {
      check_against_jets({19, 6, 3, 0.45}, 0, walls, cubic, {Mode::reverse, Mode::forward});
      check_against_jets({4, 5, 2, 0.5}, 3, walls, cubic, {Mode::reverse, Mode::forward});
      check_against_jets({2, 2, 2, 3.0}, 0, walls, cubic, {Mode::reverse});
    }
    check_against_jets({134, 3, 1, 0.01}, 0, walls, true, {Mode::reverse});
    check_against_jets({16, 18, 1, 0.1}, 2, walls, false, {Mode::reverse});
  }
}

TEST_CASE("each instruction set of this machine agrees with Jets") {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    INFO(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(target);
    for (const bool walls : {false, true}) check_against_jets({19, 6, 2, 0.3}, 0, walls, !walls, {Mode::reverse});
  }
  hwy::SetSupportedTargetsForTest(0);
  hwy::GetChosenTarget().Update(hwy::SupportedTargets());
}

TEST_CASE("a grid large enough for threads gives the same bits for any number, and both modes agree") {
  for (const char* boundary : {"periodic", "walls"}) {
    const Box box{90, 132, 3, 0.06, fmt::format("boundary = '{}'\nadvection = 'cubic'", boundary)};
    const Scratch folder;
    const Scene scene = scene_of(box, random_inputs(box, 0, 1, 1), random_inputs(box, 0, 1, 3), folder);
    set_thread_count(1);
    const Result alone = gradient(scene, all_inputs);
    set_thread_count(4);
    const Result together = gradient(scene, all_inputs);
    set_thread_count(0);
    CHECK(alone.loss == together.loss);
    CHECK((alone.gradient == together.gradient));

    const Values forward = gradient(scene, {"smoke.viscosity", "smoke.density.33.7"}, {.mode = Mode::forward}).gradient;
    CHECK(relative_error(forward.at("smoke.viscosity"), alone.gradient.at("smoke.viscosity")) < 1e-10);
    CHECK(relative_error(forward.at("smoke.density.33.7"), alone.gradient.at("smoke.density")[33 * 90 + 7]) < 1e-10);
  }
}

TEST_CASE("it passes the conformance kit") {
  const Box box{5, 4, 3, 0.3};
  const Scratch folder;
  scene_of(box, random_inputs(box, 0, 1, 1), random_inputs(box, 0, 1, 3), folder).save(folder.path() / "scene.toml");
  const Conformance conformance = check_plugin("model", "fluid", {.scene = folder.path() / "scene.toml"});
  CHECK(!conformance.checks.empty());
  for (const ConformanceCheck& check : conformance.checks) {
    CHECK_MESSAGE(check.passed, check.name << ": " << check.finding);
  }
}

TEST_CASE("the benchmark's loss and gradient are those of JAX") {
  constexpr double n = 128;
  Box box{128, 128, 100, 100 / n};
  const auto angle = [](double x) { return 2 * pi * (x - 0.5 / n); };
  const auto blob = [&](double at_x, double at_y) {
    return box.grid(0, [&](double x, double y, std::size_t) {
      return std::exp(2 * (std::cos(angle(x) - at_x) + std::cos(angle(y) - at_y) - 2));
    });
  };
  const Array velocity = box.grid(2, [&](double at_x, double at_y, std::size_t axis) {
    const double x = angle(at_x), y = angle(at_y);
    return axis == 0 ? 0.6 * std::sin(y + 0.3) + 0.3 * std::cos(2 * x + y + 0.7) + 0.1
                     : 0.5 * std::sin(x + 1.1) + 0.3 * std::sin(x - 2 * y + 0.2) - 0.15;
  });
  const Scratch folder;
  Scene scene =
      box.scene(fmt::format("loss.miss = {{ type = 'target', of = 'smoke.density', value = {}, weight = {} }}",
                            npy_file(folder, "target", blob(4, 2.5)), 1 / (n * n)));
  scene.set("smoke.velocity", velocity).set("smoke.density", blob(2, 3));
  const Result result = gradient(scene, {"smoke.velocity"});
  const Array& derivative = result.gradient.at("smoke.velocity");
  CHECK(relative_error(result.loss, 0.06391803956108942) < 1e-9);
  CHECK(relative_error(std::sqrt(inner(derivative, derivative)), 0.0022689049676270084) < 1e-9);
}

}  // namespace
}  // namespace saltus::test
