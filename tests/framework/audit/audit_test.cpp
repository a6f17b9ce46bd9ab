#include <cmath>
#include <saltus/compare.hpp>
#include <saltus/threads.hpp>

#include "jobs/audit/convergence.hpp"
#include "support/support.hpp"

namespace saltus::test {
namespace {

Scene task(const std::string& name, const std::vector<std::string>& overrides = {}) {
  return Scene::load(source_file("examples/paper/" + name + ".toml"), {overrides});
}

PathAudit audit_of(const Scene& scene, const std::string& path) { return audit(scene, {path}).paths.at(0); }

TEST_CASE("a bounce is right under toi and wrong at step boundaries, against the same reference") {
  const PathAudit right = audit_of(task("bounce"), "ball.position");
  CHECK(right.verdict == Verdict::right);
  CHECK(relative_error(right.reference, {0, -1}) < 1e-6);
  for (const std::string type : {"impulse", "pbd"}) {
    CAPTURE(type);
    const PathAudit wrong = audit_of(task("bounce", {"contact.type=" + type}), "ball.position");
    CHECK(wrong.verdict == Verdict::wrong);
    CHECK(wrong.sure);
    CHECK(relative_error(wrong.reference, {0, -1}) < 0.02);
    CHECK(wrong.cosine <= 0);
    CHECK(contains(wrong.cause, "the impact of ball and ground at 0.45"));
    CHECK(contains(wrong.advice, "toi"));
  }
}

TEST_CASE("too few steps are coarse, and the advice mends that") {
  const std::vector<std::string> fall{"ball.position=[0, 10]", "world.gravity=[0, -9.8]", "integrator.type=euler",
                                      "ball.force=[0, 0]", "world.steps=10"};
  Scene scene = task("bounce", fall);
  const PathAudit coarse = audit_of(scene, "world.gravity");
  CHECK(coarse.verdict == Verdict::coarse);
  CHECK(relative_error(coarse.reference, {0, 0.5}) < 0.005);
  CHECK(coarse.error == doctest::Approx(0.1).epsilon(0.005));
  CHECK(contains(coarse.advice, "world.steps to 80"));
  CHECK(audit_of(scene.configure("world.steps", "80"), "world.gravity").verdict == Verdict::right);
}

TEST_CASE("a first-order error counts as falling, with few finer steps and a reference that is itself off") {
  const auto first_order = [](long refinement) { return 4.3 + 7.1 / static_cast<double>(refinement); };
  for (const long finest : {4, 8, 64}) {
    CHECK(keeps_falling(first_order, finest, 4.0));
    CHECK_FALSE(keeps_falling([&](long refinement) { return 20 + first_order(refinement); }, finest, 4.0));
  }
}

TEST_CASE("a spring's gradient is coarse without damping, and wrong with it") {
  CHECK(audit_of(task("bounce", {"contact.type=compliant"}), "ball.position.y").verdict == Verdict::coarse);
  const Scene damped = task("bounce", {"contact.type=compliant", "contact.restitution=0.5"});
  CHECK(audit_of(damped, "ball.position.y").verdict == Verdict::wrong);
}

TEST_CASE("a touchdown at the very end is a kink, and one just before it is not") {
  const PathAudit kink = audit_of(task("bounce", {"ball.position=[0, 2.1]"}), "ball.position");
  CHECK(kink.verdict == Verdict::kink);
  CHECK(contains(kink.cause, "-1 to the left and 1 to the right"));
  CHECK(contains(kink.cause, "just at the end"));
  const PathAudit near = audit_of(task("bounce", {"ball.position=[0, 2.0999]"}), "ball.position");
  CHECK(near.verdict == Verdict::right);
  CHECK(relative_error(near.reference, {0, -1}) < 0.005);
}

TEST_CASE("grazing and simultaneous impacts are kinks, and are named") {
  Scene scene = Scene::parse(R"(
    world = { duration = 1, steps = 100 }
    contact.restitution = 1
    body.cue = { shape = "sphere", radius = 0.1, position = [-0.5, 0], velocity = [1, 0] }
    body.upper = { shape = "sphere", radius = 0.1, position = [0, 0.2] }
    loss.end = { type = "linear", of = "upper.position", value = [1, 1] })");
  const PathAudit grazing = audit_of(scene, "cue.position.y");
  CHECK(grazing.verdict == Verdict::kink);
  CHECK(contains(grazing.cause, "grazing"));
  scene.configure("upper.position", "[0, 0.11]")
      .configure("body.lower", "{ shape = 'sphere', radius = 0.1, position = [0, -0.11] }");
  const PathAudit simultaneous = audit_of(scene, "cue.position.y");
  CHECK(simultaneous.verdict == Verdict::kink);
  CHECK(contains(simultaneous.cause, "simultaneous"));
}

TEST_CASE("a value at the edge of its range is measured from one side") {
  const PathAudit edge = audit_of(task("bounce"), "contact.restitution");
  CHECK(edge.verdict == Verdict::right);
  CHECK(relative_error(edge.reference, 1.1) < 1e-6);
}

TEST_CASE("a zero gradient is right, and says if nothing touches") {
  const PathAudit miss = audit_of(task("bounce", {"ball.velocity=[1, 1]"}), "contact.restitution");
  CHECK(miss.verdict == Verdict::right);
  CHECK(contains(miss.cause, "no contact at all"));
  CHECK(audit_of(task("bounce", {"contact.type=lcp"}), "ball.mass").verdict == Verdict::right);
}

TEST_CASE("a long signal is probed, and its error is that from the true gradient") {
  const PathAudit right = audit_of(task("strike"), "cue.force");
  CHECK(right.verdict == Verdict::right);
  CHECK(right.probed);
  const PathAudit wrong = audit_of(task("strike", {"contact.type=impulse"}), "cue.force");
  CHECK(wrong.verdict == Verdict::wrong);
  CHECK(relative_error(wrong.reference, right.gradient) < 0.03);
}

TEST_CASE("the gradient at an optimum is right") {
  CHECK(audit_of(optimize(task("throw")).scene, "ball.velocity").verdict == Verdict::right);
}

TEST_CASE("chaos is never called right") {
  const Scene scene = Scene::parse(R"(
    world = { duration = 60, steps = 200 }
    contact.restitution = 1
    body.ball = { shape = "sphere", radius = 0.1, position = [0.8, 0.1], velocity = [1.3, 2.1] }
    body.post = { shape = "sphere", radius = 0.5, fixed = true }
    plane.left = { normal = [1, 0], point = [-1, 0] }
    plane.right = { normal = [-1, 0], point = [1, 0] }
    plane.bottom = { normal = [0, 1], point = [0, -1] }
    plane.top = { normal = [0, -1], point = [0, 1] }
    loss.end = { type = "linear", of = "ball.position", value = [1, 0] })");
  const PathAudit chaos = audit_of(scene, "ball.velocity.x");
  CHECK(chaos.verdict == Verdict::coarse);
  CHECK_FALSE(chaos.sure);
  CHECK(contains(chaos.cause, "chaotic"));
}

TEST_CASE("an audit is the same on any number of threads") {
  const Scene scene = task("throw", {"contact.type=impulse"});
  set_thread_count(1);
  const PathAudit alone = audit_of(scene, "ball.velocity");
  set_thread_count(3);
  CHECK(audit_of(scene, "ball.velocity").reference == alone.reference);
  set_thread_count(0);
}

TEST_CASE("compare audits, sweeps and optimises under each model") {
  const Comparison comparison =
      compare(task("throw"), {}, {.sweep_path = "world.steps", .sweep_values = {"288", "5000"}, .optimize = true});
  std::map<std::string, ComparedModel> models;
  for (const ComparedModel& model : comparison.models) models[model.name] = model;
  CHECK(comparison.models.at(0).name == "toi");
  CHECK_FALSE(models.contains("toi+lcp"));
  CHECK(models.at("toi+impulse").audit.all_right());
  CHECK(models.at("toi").replayed_loss < 1e-12);
  CHECK(models.at("toi").sweep_errors.at(1) < 1e-3);
  CHECK(models.at("lcp").audit.paths.at(0).verdict == Verdict::wrong);
  CHECK(models.at("lcp").distance > 0.5);
  CHECK(models.at("lcp").sweep_errors.at(1) > 0.5);
  CHECK_THROWS_AS(compare(task("throw"), {"ball.velocty"}), InputError);
  CHECK_THROWS_AS(compare(task("throw"), {}, {.sweep_path = "world.steps", .sweep_values = {"-1"}}), InputError);
}

TEST_CASE("the program exits with 1 for a wrong gradient, and draws it") {
  const Scratch scratch;
  const std::string scene = source_file("examples/paper/bounce.toml").string();
  const Outcome outcome = run_saltus({"audit", scene, "--wrt", "ball.position.y", "--set", "contact.type=impulse",
                                      "--json", "--out", scratch.path().string()});
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.out, "\"verdict\":\"wrong\""));
  CHECK(contains(contents_of(scratch.path() / "audit.ball.position.y.svg"), "reported derivative 1"));
  CHECK(run_saltus({"compare", scene, "--wrt", "ball.position", "--sweep", "world.steps"}).status == 2);
}

}  // namespace
}  // namespace saltus::test
