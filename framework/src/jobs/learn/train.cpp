// Finds the model that learns, and splits its data.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <saltus/plugin/model.hpp>

#include "base/distinct.hpp"
#include "jobs/learn/checkpoint.hpp"
#include "jobs/learn/seeds.hpp"
#include "jobs/learn/trainer.hpp"
#include "scene/inspect.hpp"

namespace saltus {
namespace {

/// With fewer, the end of each recording is held out, and not whole ones.
constexpr std::size_t recordings_to_split = 5;
constexpr long most_iterations = 1'000'000'000, largest_batch = 1'000'000;

struct Pupil {
  ModelHandle handle;
  Learner* learner = nullptr;
};

Pupil find_pupil(const Scene& scene, const std::string& name) {
  std::vector<Pupil> pupils;
  std::vector<std::string> names;
  for (const ModelHandle& handle : instantiate_models(scene)) {
    Learner* const learner = handle.model->learner();
    if (learner == nullptr) continue;
    if (handle.name == name) return {handle, learner};
    pupils.push_back({handle, learner});
    names.push_back(handle.name);
  }
  if (pupils.empty())
    throw InputError("no model of the scene learns; add one, such as a [model.NAME] of a learned type");
  if (!name.empty()) throw InputError(fmt::format("'{}' is no model that learns{}", name, suggestion(name, names)));
  if (pupils.size() > 1) {
    throw InputError(fmt::format("several models learn ({}); choose one with --model", fmt::join(names, ", ")));
  }
  return pupils[0];
}

void check_options(const TrainOptions& options) {
  const auto require = [](bool condition, const std::string& message) {
    if (!condition) throw InputError(message);
  };
  const auto within = [](std::optional<long> count, long most) { return !count || (*count >= 1 && *count <= most); };
  const auto is_rate = [](std::optional<double> rate) { return !rate || (*rate > 0 && std::isfinite(*rate)); };
  require(within(options.iterations, most_iterations), fmt::format("iterations must be 1 to {}", most_iterations));
  require(within(options.batch, largest_batch), fmt::format("the batch must be 1 to {}", largest_batch));
  require(within(options.checks, most_iterations), fmt::format("checks must be 1 to {}", most_iterations));
  require(options.patience >= 1, "patience must be at least 1");
  require(is_rate(options.rate) && is_rate(options.final_rate), "a rate must be positive");
  require(options.weight_decay == 0.0 || is_rate(options.weight_decay), "the weight decay must be 0 or more");
  require(options.validation > 0 && options.validation < 1, "the share for validation must be above 0 and below 1");
}

Lesson split(const Scene& scene, const std::vector<Recording>& recordings, const TrainOptions& options) {
  Lesson lesson{.scene = scene, .seed = options.seed};
  const auto held_out_of = [&](std::size_t count) {
    const auto share = static_cast<std::size_t>(std::lround(options.validation * static_cast<double>(count)));
    return std::clamp<std::size_t>(share, 1, count - 1);
  };
  if (recordings.size() < recordings_to_split) {
    for (const Recording& recording : recordings) {
      const std::size_t rows = recording.time.size();
      if (rows < 2) throw InputError(recording.name + " has fewer than two rows, so there is nothing to learn from it");
      const std::size_t held = held_out_of(rows);
      lesson.training.push_back({&recording, 0, rows - held});
      lesson.validation.push_back({&recording, rows - held, held});
    }
    return lesson;
  }
  // One from each of several equal runs, since windows of a long recording differ most from early to late.
  const std::size_t count = recordings.size(), held = held_out_of(count);
  for (std::size_t run = 0; run < held; ++run) {
    const std::size_t first = run * count / held, end = (run + 1) * count / held;
    const std::size_t chosen = first + derived_seed(~options.seed, run) % (end - first);
    for (std::size_t k = first; k < end; ++k) {
      (k == chosen ? lesson.validation : lesson.training).push_back({&recordings[k], 0, recordings[k].time.size()});
    }
  }
  return lesson;
}

void add_node(const Node& node, Digest& digest) {
  digest.add(fmt::format("{} {} {}", node.number, node.text, fmt::join(node.keys, " ")));
  if (node.array) digest.add(node.array->data);
  for (const Node& item : node.items) add_node(item, digest);
}

std::uint64_t digest_of(const Scene& scene, const std::vector<Recording>& recordings) {
  Digest digest;
  add_node(document(scene), digest);
  for (const Recording& recording : recordings) {
    digest.add(recording.time);
    for (const auto& [path, numbers] : recording.values) {
      digest.add(path);
      digest.add(numbers.data);
    }
  }
  return digest.value();
}

Training teach(const Scene& scene, const Pupil& pupil, const std::vector<Recording>& recordings,
               const TrainOptions& options) {
  if (recordings.empty()) throw InputError("there are no recordings to train on");
  Course course = pupil.learner->begin(split(scene, recordings, options));
  if (course.training_examples == 0 || course.validation_examples == 0) {
    throw InputError("the recordings are too short to train and validate on; give longer or more");
  }
  const double fall = course.final_rate / course.rate;
  course.iterations = options.iterations.value_or(course.iterations);
  course.batch = options.batch.value_or(course.batch);
  course.rate = options.rate.value_or(course.rate);
  course.final_rate = options.final_rate.value_or(fall * course.rate);
  course.weight_decay = options.weight_decay.value_or(course.weight_decay);

  const std::uint64_t digest = options.checkpoint.empty() ? 0 : digest_of(scene, recordings);
  Training training = run_course(*pupil.learner, course, options, digest);
  training.model = pupil.handle.name;
  for (const Recording& recording : recordings) append_distinct(training.warnings, recording.warnings);
  return training;
}

}  // namespace

Training train(const Scene& scene, const std::vector<Recording>& recordings, const TrainOptions& options) {
  check_options(options);
  return teach(scene, find_pupil(scene, options.model), recordings, options);
}

Training train_on_files(const Scene& scene, const std::vector<std::filesystem::path>& files,
                        const TrainOptions& options) {
  check_options(options);
  const Pupil pupil = find_pupil(scene, options.model);
  std::vector<Recording> recordings;
  std::vector<std::filesystem::path> tables;
  const auto append = [&](std::vector<Recording> more) {
    std::move(more.begin(), more.end(), std::back_inserter(recordings));
    return !more.empty();
  };
  for (const std::filesystem::path& file : files) {
    if (!append(pupil.learner->read(file))) tables.push_back(file);
  }
  if (!tables.empty()) append(read_recordings(scene, tables));
  return teach(scene, pupil, recordings, options);
}

}  // namespace saltus
