// Each iteration's batch and noise follow from the seed and the iteration's number, and a batch is cut into tasks by
// its size and summed in order. So neither a resumption nor the threads and ranks can change the result.
#include "jobs/learn/trainer.hpp"

#include <fmt/format.h>

#include <Eigen/Core>
#include <cmath>
#include <cstring>
#include <limits>
#include <saltus/threads.hpp>

#include "base/packing.hpp"
#include "base/ranks.hpp"
#include "jobs/learn/checkpoint.hpp"
#include "jobs/learn/seeds.hpp"

namespace saltus::inline jobs {
namespace {

using Floats = Eigen::Map<Eigen::ArrayXf>;

/// Each holds a gradient of its own, so a large batch gets longer tasks and not more.
constexpr std::size_t most_tasks = 64;
/// Validation scores evenly spaced examples, at most this many tasks' worth.
constexpr std::size_t validation_tasks = 256;

Floats as_floats(std::vector<float>& numbers) { return {numbers.data(), static_cast<Eigen::Index>(numbers.size())}; }

struct Diverged : JobError {
  using JobError::JobError;
};

class Trainer {
 public:
  Trainer(const Learner& learner, const Course& course, const TrainOptions& options, std::uint64_t data_digest)
      : learner_(learner),
        course_(course),
        options_(options),
        check_interval_((course.iterations + options.checks - 1) / options.checks) {
    Digest digest;
    digest.add(learner.file(course.weights));
    digest.add(fmt::format("{} {} {} {} {} {} {} {} {}", data_digest, course.iterations, course.batch, course.rate,
                           course.final_rate, course.weight_decay, options.validation, options.checks, options.seed));
    state_ = {.job = digest.value(), .weights = course.weights};
  }

  Training run() {
    resume();
    if (state_.curve.empty()) check();
    try {
      iterate();
    } catch (const Diverged& diverged) {
      if (best_ == 0) throw JobError(diverged.what());
      result_.stop = Stop::failed;
      result_.reason = fmt::format("{}; these are the best weights from before", diverged.what());
      result_.warnings.push_back(result_.reason);
    }
    return finish();
  }

 private:
  void iterate() {
    const Monitor& monitor = options_.monitor;
    bool interrupted = false;
    while (iteration() < course_.iterations && !interrupted && !out_of_patience()) {
      descend();
      const bool due = iteration() % check_interval_ == 0 || iteration() == course_.iterations;
      if (due) check();
      interrupted = monitor.stop_requested && on_any_rank(monitor.stop_requested());
      if ((due || interrupted) && !options_.checkpoint.empty() && rank() == 0) {
        write_checkpoint(state_, result_.checkpoint);
      }
      if (monitor.progress) {
        monitor.progress(
            {.done = iteration(), .total = course_.iterations, .loss = state_.curve[best_].validation_loss});
      }
      if (interrupted && !due) check();  // After the checkpoint, so that a resumed run does not differ.
    }
    if (iteration() == course_.iterations) {
      result_.reason = fmt::format("did all {} iterations", course_.iterations);
    } else if (interrupted) {
      result_.stop = Stop::interrupted;
      result_.reason = "interrupted: these are the best weights so far";
    } else {
      result_.stop = Stop::converged;
      result_.reason = fmt::format("converged: {} checks in a row found no better weights", options_.patience);
    }
  }

  struct Task {
    Score score;
    std::vector<float> gradient;
  };

  long iteration() const { return state_.adam.steps; }
  bool out_of_patience() const { return static_cast<long>(state_.curve.size() - 1 - best_) >= options_.patience; }

  /// Another job's checkpoint keeps its place, and this job's goes beside it, named by its digest.
  void resume() {
    if (options_.checkpoint.empty()) return;
    const auto exists = [](const std::filesystem::path& file) {
      std::error_code ignored;
      return std::filesystem::exists(file, ignored);
    };
    const std::filesystem::path beside = fmt::format("{}.{:016x}", options_.checkpoint.string(), state_.job);
    std::filesystem::path& file = result_.checkpoint = exists(beside) ? beside : options_.checkpoint;
    std::optional<TrainingState> saved = exists(file) ? read_checkpoint(file) : std::nullopt;
    if (saved && saved->job != state_.job) {
      result_.warnings.push_back(
          fmt::format("{} is of other data, settings or weights, so training started anew; it is kept for the command "
                      "that wrote it",
                      file.string()));
      file = beside;
      saved.reset();
    } else if (!saved && exists(file)) {
      result_.warnings.push_back(file.string() + " is damaged, so training started anew");
    }
    if (on_any_rank(!saved)) return;
    state_ = std::move(*saved);
    result_.resumed_from = iteration();
    for (std::size_t k = 0; k < state_.curve.size(); ++k) {
      if (state_.curve[k].validation_loss < state_.curve[best_].validation_loss) best_ = k;
    }
  }

  /// Scores examples_. For training, the derivative of the error is left in the first task.
  Score score(std::span<const float> weights, Learner::Part part, std::uint64_t seed) {
    const std::size_t length = std::max(course_.examples_per_task, (examples_.size() + most_tasks - 1) / most_tasks);
    const std::size_t count = (examples_.size() + length - 1) / length;
    const bool training = part == Learner::Part::training;
    tasks_.resize(std::max(tasks_.size(), count));
    const auto run_task = [&](std::size_t index) {
      Task& task = tasks_[index];
      task.gradient.assign(training ? weights.size() : 0, 0.0F);
      const std::span<const std::size_t> rest = std::span(examples_).subspan(index * length);
      task.score = learner_.score(weights, part, rest.first(std::min(length, rest.size())), derived_seed(seed, index),
                                  task.gradient);
    };
    if (rank_count() == 1) {
      parallel_for(count, run_task);
    } else {
      const std::vector<std::string> results = share_bytes(count, [&](std::size_t index) {
        run_task(index);
        Packer packer;
        packer(tasks_[index].score, tasks_[index].gradient);
        return std::move(packer.bytes);
      });
      for (std::size_t i = 0; i < count; ++i) Unpacker{results[i]}(tasks_[i].score, tasks_[i].gradient);
    }
    Score total;
    for (std::size_t i = 0; i < count; ++i) {
      total.error += tasks_[i].score.error;
      total.count += tasks_[i].score.count;
      if (training && i > 0) as_floats(tasks_[0].gradient) += as_floats(tasks_[i].gradient);
    }
    return total;
  }

  void descend() {
    const std::uint64_t seed = derived_seed(options_.seed, static_cast<std::uint64_t>(iteration()));
    examples_.resize(static_cast<std::size_t>(course_.batch));
    for (std::size_t i = 0; i < examples_.size(); ++i) examples_[i] = derived_seed(seed, i) % course_.training_examples;
    const Score batch = score(state_.weights, Learner::Part::training, ~seed);
    std::vector<float>& gradient = tasks_[0].gradient;
    if (!std::isfinite(batch.error) || !std::isfinite(as_floats(gradient).sum())) {
      throw Diverged(fmt::format("training diverged at iteration {}; try a lower --rate", iteration() + 1));
    }
    as_floats(gradient) *= static_cast<float>(1.0 / std::max(batch.count, 1.0));
    const double done = static_cast<double>(iteration()) / static_cast<double>(course_.iterations);
    const double rate = course_.rate * std::pow(course_.final_rate / course_.rate, done);
    state_.adam.step(state_.weights, gradient, rate, course_.weight_decay);
    state_.error += batch.error;
    state_.count += batch.count;
  }

  double validation_loss(std::span<const float> weights) {
    examples_.resize(std::min(course_.validation_examples, validation_tasks * course_.examples_per_task));
    for (std::size_t i = 0; i < examples_.size(); ++i)
      examples_[i] = i * course_.validation_examples / examples_.size();
    const Score total = score(weights, Learner::Part::validation, 0);
    if (!std::isfinite(total.error)) {
      throw Diverged(fmt::format("the validation loss is not finite at iteration {}; try a lower --rate", iteration()));
    }
    return total.error / std::max(total.count, 1.0);
  }

  void check() {
    const double training_loss =
        state_.count > 0 ? state_.error / state_.count : std::numeric_limits<double>::quiet_NaN();
    state_.curve.push_back({iteration(), training_loss, validation_loss(state_.weights)});
    state_.error = state_.count = 0;
    if (state_.curve.size() == 1 || state_.curve.back().validation_loss < state_.curve[best_].validation_loss) {
      best_ = state_.curve.size() - 1;
      state_.best_weights = state_.weights;
    }
  }

  Training finish() {
    std::vector<float> weights = state_.best_weights;
    const std::vector<std::string> verdict = learner_.conclude(weights);
    result_.warnings.insert(result_.warnings.end(), verdict.begin(), verdict.end());
    if (best_ == 0 && verdict.empty()) {
      result_.warnings.emplace_back("no check was better on validation than the start, so the weights are unchanged");
    }
    result_.weights = learner_.file(weights);
    result_.initial_loss = state_.curve.front().validation_loss;
    result_.loss = weights == state_.best_weights ? state_.curve[best_].validation_loss : validation_loss(weights);
    result_.curve = state_.curve;
    result_.iterations = iteration();
    return result_;
  }

  const Learner& learner_;
  const Course& course_;
  const TrainOptions& options_;
  long check_interval_;
  TrainingState state_;
  std::size_t best_ = 0;  ///< In the curve.
  Training result_;
  std::vector<std::size_t> examples_;
  std::vector<Task> tasks_;
};

}  // namespace

Training run_course(const Learner& learner, const Course& course, const TrainOptions& options,
                    std::uint64_t data_digest) {
  return Trainer(learner, course, options, data_digest).run();
}

}  // namespace saltus::inline jobs
