// The trainer, on a learner of the test's own: a noisy straight line, whose best weights are known.
#include "jobs/learn/trainer.hpp"

#include <cstring>
#include <saltus/threads.hpp>

#include "support/support.hpp"

namespace saltus {
namespace {

using namespace test;

class Line final : public Learner {
 public:
  explicit Line(double validation_slope = 3) : validation_slope_(validation_slope) {}

  Course begin(const Lesson& /*lesson*/) override {
    return {.weights = {0, 0},
            .training_examples = 50,
            .validation_examples = 50,
            .examples_per_task = 2,
            .iterations = 600,
            .batch = 8,
            .rate = 0.1,
            .final_rate = 1e-3};
  }

  Score score(std::span<const float> weights, Part part, std::span<const std::size_t> examples, std::uint64_t seed,
              std::span<float> gradient) const override {
    const bool training = part == Part::training;
    Score total;
    for (const std::size_t example : examples) {
      const double x = static_cast<double>(example) / 25 - 1, noise = static_cast<double>(seed % 21) / 1000 - 0.01;
      const double error = weights[0] * x + weights[1] - (training ? 3 * x + noise : validation_slope_ * x) + 1;
      total = {total.error + error * error, total.count + 1};
      if (gradient.empty()) continue;
      gradient[0] += static_cast<float>(2 * error * x);
      gradient[1] += static_cast<float>(2 * error);
    }
    return total;
  }

  std::string file(std::span<const float> weights) const override {
    return {reinterpret_cast<const char*>(weights.data()), weights.size_bytes()};
  }

 private:
  double validation_slope_;
};

Training run(const TrainOptions& options, Line line = Line()) { return run_course(line, line.begin({}), options, 0); }

Array weights_of(const Training& training) {
  float weights[2];
  std::memcpy(weights, training.weights.data(), sizeof(weights));
  return {weights[0], weights[1]};
}

TEST_CASE("training finds the line, whatever the threads") {
  set_thread_count(1);
  const Training one = run({.checks = 10});
  set_thread_count(4);
  CHECK(run({.checks = 10}).weights == one.weights);
  set_thread_count(0);
  CHECK(relative_error(weights_of(one), {3, -1}) < 1e-3);
  CHECK(one.curve.size() == 11);
  CHECK(run({.checks = 10, .seed = 1}).weights != one.weights);
}

TEST_CASE("it stops early once validation gets worse, and keeps the best weights") {
  const Training training = run({.checks = 300, .patience = 5}, Line(1));
  CHECK(training.stop == Stop::converged);
  CHECK(training.iterations < 40);
  CHECK(weights_of(training)[0] == doctest::Approx(1).epsilon(0.1));
}

TEST_CASE("a run that is killed or interrupted resumes to the same result") {
  const Scratch folder;
  const Training unbroken = run({.checks = 10});
  const TrainOptions options{.checks = 10, .checkpoint = folder.path() / "checkpoint"};

  TrainOptions killed = options;
  killed.monitor.progress = [](const Progress& at) {
    if (at.done == 150) throw JobError("killed");
  };
  CHECK(error_of([&] { run(killed); }) == "killed");

  TrainOptions stopped = options;
  stopped.monitor.stop_requested = [asked = 0]() mutable { return ++asked == 77; };
  const Training part = run(stopped);
  CHECK(part.resumed_from == 120);
  CHECK(part.stop == Stop::interrupted);

  const Training rest = run(options);
  CHECK(rest.resumed_from == 197);
  CHECK(rest.weights == unbroken.weights);
  CHECK(rest.curve[4].training_loss == unbroken.curve[4].training_loss);
}

TEST_CASE("a checkpoint that is damaged, or of another job, is not resumed") {
  const Scratch folder;
  const auto file = folder.path() / "checkpoint";
  run({.checks = 2, .checkpoint = file});
  CHECK(any_contains(run({.checks = 2, .seed = 1, .checkpoint = file}).warnings, "other data, settings or weights"));
  std::string bytes = contents_of(file);
  bytes[40] ^= 1;
  for (const std::string& damaged : {bytes, bytes.substr(0, 50)}) {
    folder.write("checkpoint", damaged);
    CHECK(any_contains(run({.checks = 2, .checkpoint = file}).warnings, "is damaged"));
  }
}

TEST_CASE("two runs with one checkpoint's name each resume their own") {
  const Scratch folder;
  const auto options = [&](std::uint64_t seed, int stop_at) {
    return TrainOptions{.checks = 10,
                        .seed = seed,
                        .checkpoint = folder.path() / "checkpoint",
                        .monitor = {.stop_requested = [=, asked = 0]() mutable { return ++asked == stop_at; }}};
  };
  const Training first = run(options(0, 77));
  CHECK(run(options(1, 33)).checkpoint != first.checkpoint);
  CHECK(run(options(0, 1)).resumed_from == 77);
  std::filesystem::remove(first.checkpoint);
  CHECK(run(options(1, 1)).resumed_from == 33);
}

TEST_CASE("train refuses a scene that cannot learn, and settings out of range") {
  const Scene scene = Scene::parse("world = { duration = 1, steps = 1 }\nbody.a = { shape = 'sphere', radius = 1 }");
  const std::vector<Recording> none;
  CHECK(contains(error_of([&] { train(scene, none); }), "no model of the scene learns"));
  CHECK(contains(error_of([&] { train(scene, none, {.batch = 0}); }), "batch"));
  CHECK(contains(error_of([&] { train(scene, none, {.validation = 1}); }), "validation"));
}

TEST_CASE("a stranger's file in the checkpoint's place is left alone") {
  const Scratch folder;
  const auto file = folder.write("checkpoint", "notes");
  CHECK(contains(error_of([&] { run({.checkpoint = file}); }), "saltus did not write"));
  CHECK(contents_of(file) == "notes");
}

TEST_CASE("what was learnt is kept, after a stop between two checks and after a late divergence") {
  const Training stopped =
      run({.checks = 1, .monitor = {.stop_requested = [asked = 0]() mutable { return ++asked == 200; }}});
  CHECK(relative_error(weights_of(stopped), {3, -1}) < 0.02);

  Line line;
  Course course = line.begin({});
  course.final_rate = 1e60;
  const Training diverged = run_course(line, course, {.checks = 600, .patience = 600}, 0);
  CHECK(diverged.stop == Stop::failed);
  CHECK(diverged.loss < diverged.initial_loss / 2);
}

}  // namespace
}  // namespace saltus
