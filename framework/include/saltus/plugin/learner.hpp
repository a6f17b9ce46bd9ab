// A Learner is the part of a model that `train` drives; Model::learner() gives it.
//
// The trainer owns the weights, as one flat vector, and does the rest that all learning shares: the validation split,
// minibatches, Adam, early stopping, checkpoints, threads and ranks. The learner says what an example is, what it
// costs, and how weights are stored. Its model must read them from the file that its key `weights` names.
//
// score() must depend on its arguments alone, or a resumed run would differ from an unbroken one.
// plugins/model/residual is an example.
#pragma once

#include <cstdint>
#include <filesystem>
#include <saltus/recording.hpp>
#include <span>
#include <string>
#include <vector>

namespace saltus {

/// Consecutive rows of a recording.
struct Stretch {
  const Recording* recording = nullptr;
  std::size_t first = 0, rows = 0;
};

/// What there is to learn from. The recordings outlive the training.
struct Lesson {
  Scene scene;
  std::vector<Stretch> training, validation;
  std::uint64_t seed = 0;
};

/// Where training starts, and the model's defaults for it.
struct Course {
  std::vector<float> weights;
  std::size_t training_examples = 0, validation_examples = 0;
  std::size_t examples_per_task = 1;  ///< How many one call of score() is given at most.
  long iterations = 0;
  long batch = 0;
  double rate = 0, final_rate = 0, weight_decay = 0;
};

/// The loss is the sum of `error` over the sum of `count`.
struct Score {
  double error = 0, count = 0;
};

class Learner {
 public:
  enum class Part { training, validation };

  virtual ~Learner() = default;

  /// Reads a data set in a format of the model's own. Gives nothing for any other path, which is then read as CSV.
  virtual std::vector<Recording> read(const std::filesystem::path& /*path*/) { return {}; }

  /// Called once. Throws InputError if the data do not suit the model.
  virtual Course begin(const Lesson& lesson) = 0;

  /// Scores examples, by their index in the part, and adds the derivative of `error` to `gradient` unless that is
  /// empty. `seed` is for training noise. Several threads call it at once.
  virtual Score score(std::span<const float> weights, Part part, std::span<const std::size_t> examples,
                      std::uint64_t seed, std::span<float> gradient) const = 0;

  /// A last look at the best weights, which it may change. Returns warnings for the user.
  virtual std::vector<std::string> conclude(std::span<float> /*weights*/) const { return {}; }

  /// The contents of the weights file.
  virtual std::string file(std::span<const float> weights) const = 0;
};

}  // namespace saltus
