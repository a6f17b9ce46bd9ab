// Making data, and fitting a scene's learned model to it.
//
//   const Collection data = collect(truth, {.count = 1000});
//   const Training training = train(scene, data.recordings);
//   simulate(with_weights(scene, training, "weights.safetensors"));
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <saltus/monitor.hpp>
#include <saltus/recording.hpp>
#include <string>
#include <vector>

namespace saltus {

class Report;

struct CollectOptions {
  long count = 1;
  std::uint64_t seed = 0;
  Monitor monitor;
};

struct Collection {
  /// Each state, each signal that is set and each drawn parameter. Number k depends on the seed and on k alone.
  std::vector<Recording> recordings;
  std::vector<std::string> warnings;
};

/// Simulates the scene `count` times, each time with what its `[collect]` table lists drawn anew.
SALTUS_API Collection collect(const Scene& scene, const CollectOptions& options = {});
/// Adds rollout_0000.csv and so on, which read_recordings() reads back, and plots of the first few.
SALTUS_API void add_collection(Report& report, const Scene& scene, const Collection& collection);

/// What is left empty has the model's own default.
struct TrainOptions {
  std::string model;  ///< Needed only if several of the scene's models learn.
  std::optional<long> iterations, batch;
  std::optional<double> rate, final_rate;  ///< Adam's, which falls exponentially from one to the other.
  std::optional<double> weight_decay;
  double validation = 0.1;  ///< The share of the data that is held out.
  long checks = 100;        ///< How often, over the whole run, it validates and writes a checkpoint.
  long patience = 30;       ///< It stops after this many checks without a new best.
  std::uint64_t seed = 0;
  /// If set, the run keeps its state in this file and resumes from it, to the same result as an unbroken run.
  /// If the file is of another run it is kept, and a file beside it is used.
  std::filesystem::path checkpoint;
  Monitor monitor;  ///< Told and asked after each iteration. An interrupted run writes a checkpoint.
};

struct Training {
  struct Check {
    long iteration = 0;
    double training_loss = 0;  ///< The mean since the check before; NaN at the first.
    double validation_loss = 0;
  };

  std::string model;
  std::string weights;                ///< The contents of a safetensors file, with the best weights on validation.
  double initial_loss = 0, loss = 0;  ///< On validation, before training and with `weights`.
  std::vector<Check> curve;
  long iterations = 0;                ///< Done, including those before a resumption.
  long resumed_from = 0;              ///< The iteration of the checkpoint that it went on from.
  Stop stop = Stop::iteration_limit;  ///< `converged` if it ran out of patience.
  std::string reason;                 ///< `stop` as a sentence for a person.
  std::vector<std::string> warnings;
  std::filesystem::path checkpoint;  ///< The file that it used. Remove it once the weights are saved.
};

/// Trains from the model's `weights` if it has any. The result does not depend on threads or ranks.
/// Throws InputError if no model learns or the data do not suit it, and JobError if it diverges before any gain.
SALTUS_API Training train(const Scene& scene, const std::vector<Recording>& recordings,
                          const TrainOptions& options = {});
/// The same from CSV files, folders of them, or data sets in the model's own format.
SALTUS_API Training train_on_files(const Scene& scene, const std::vector<std::filesystem::path>& files,
                                   const TrainOptions& options = {});

/// Writes the weights to `file`, and gives the scene with its model reading them.
SALTUS_API Scene with_weights(const Scene& scene, const Training& training, const std::filesystem::path& file);
/// Adds weights.safetensors, a scene.toml that names it, and the training curve. Gives that scene, for use until the
/// report is written.
SALTUS_API Scene add_training(Report& report, const Scene& scene, const Training& training);

}  // namespace saltus
