// An example starts at one row and predicts `horizon` more. Each number's error is measured against the error that the
// simulation makes on its own, so a loss of 1 is that of no correction.
//
// Where an example is a single step, the simulation's part is computed once, and the rest is plain regression.
// Otherwise each example is a rollout, and its gradient comes back through the simulation.
#include "residual_learner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <saltus/threads.hpp>

#include "network/statistics.hpp"
#include "prediction.hpp"
#include "verdict.hpp"

namespace saltus::residual {
namespace {

using network::Matrix;
using network::Mlp;
using network::Statistic;

/// Relative to a number's size. Less is rounding, which there is no learning.
constexpr double negligible = 1e-12;
/// Rollouts are slow, so their normalisation comes from at most this many.
constexpr std::size_t most_sampled = 2000;

double span_of(const Stretch& stretch) {
  return stretch.recording->time[stretch.first + stretch.rows - 1] - stretch.recording->time[stretch.first];
}

/// What the uncorrected scene makes of some examples: a row for each.
struct Baseline {
  std::vector<double> inputs, errors;
};

class ResidualLearner final : public Learner {
 public:
  explicit ResidualLearner(Subject subject)
      : subject_(std::move(subject)),
        correction_(subject_.correction),
        settings_(correction_.settings),
        comparison_(subject_.states, subject_.signals) {}

  Course begin(const Lesson& lesson) override {
    if (subject_.overriding) subject_.overriding.fail("would override what training finds; remove it");
    scene_ = lesson.scene;
    validation_ = lesson.validation;
    examples_ = {list_examples(lesson.training), list_examples(lesson.validation)};
    if (examples_[0].empty() || examples_[1].empty()) {
      throw InputError(
          fmt::format("{} needs {} rows in a row, both to train and to validate on; give longer or more "
                      "recordings, or lower {}.horizon",
                      subject_.name, subject_.horizon + 1, subject_.name));
    }
    const auto longer_than_a_step = [&](const Stretch& example) {
      return span_of(example) > 1.5 * settings_.frame_time;
    };
    const auto long_ones = std::count_if(examples_[0].begin(), examples_[0].end(), longer_than_a_step);
    rolls_out_ = subject_.horizon > 1 || 10 * static_cast<std::size_t>(long_ones) > examples_[0].size();

    const std::vector<Stretch> sample = rolls_out_ ? evenly_chosen(examples_[0], most_sampled) : examples_[0];
    const Baseline baseline = run_uncorrected(sample);
    measure(sample, baseline, lesson.seed);
    if (!rolls_out_) tables_ = {tabulate(sample, baseline), tabulate(examples_[1], run_uncorrected(examples_[1]))};
    scene_.set(subject_.name + ".input_mean", correction_.input_mean)
        .set(subject_.name + ".input_deviation", correction_.input_deviation)
        .set(subject_.name + ".output_scale", correction_.output_scale);
    return {.weights = correction_.weights,
            .training_examples = examples_[0].size(),
            .validation_examples = examples_[1].size(),
            .examples_per_task = rolls_out_ ? 2U : 128U,
            .iterations = rolls_out_ ? 1000 : 20'000,
            .batch = rolls_out_ ? 16 : 256,
            .rate = subject_.trained ? 1e-3 : 5e-3,
            .final_rate = 5e-5};
  }

  Score score(std::span<const float> weights, Part part, std::span<const std::size_t> examples, std::uint64_t /*seed*/,
              std::span<float> gradient) const override {
    const std::size_t which = part == Part::training ? 0 : 1;
    if (!rolls_out_) return score_steps(weights, tables_[which], examples, gradient);
    const Scene scene = scene_with(weights);
    Score total;
    for (const std::size_t index : examples) score_rollout(scene, examples_[which][index], total, gradient);
    return total;
  }

  std::vector<std::string> conclude(std::span<float> weights) const override {
    const std::string doubt = doubt_about(scene_with(weights), uncorrected(), comparison_, validation_);
    if (doubt.empty()) return {};
    correction_.mlp.silence(weights);
    return {fmt::format("{} falls back to no correction: {}. More data, or a longer {}.horizon, may help",
                        subject_.name, doubt, subject_.name)};
  }

  std::string file(std::span<const float> weights) const override { return correction_.to_file(weights); }

 private:
  /// Single steps, ready for regression.
  struct Table {
    Matrix inputs, errors;      ///< Both normalised.
    std::vector<float> shares;  ///< Of a frame.
  };

  std::string parameters_path() const { return subject_.name + ".parameters"; }
  Scene scene_with(std::span<const float> weights) const {
    return Scene(scene_).set(parameters_path(), as_array(weights));
  }
  Scene uncorrected() const { return scene_with(std::vector<float>(correction_.weights.size())); }

  std::vector<Stretch> list_examples(const std::vector<Stretch>& stretches) const {
    std::vector<Stretch> examples;
    for (const Stretch& stretch : stretches) {
      comparison_.check(*stretch.recording);
      for (std::size_t row = stretch.first; row + subject_.horizon < stretch.first + stretch.rows; ++row) {
        if (comparison_.can_start(*stretch.recording, row))
          examples.push_back({stretch.recording, row, subject_.horizon + 1});
      }
    }
    return examples;
  }

  Baseline run_uncorrected(const std::vector<Stretch>& examples) const {
    const Scene scene = subject_.trained ? uncorrected() : scene_;
    const std::size_t errors_each = subject_.horizon * settings_.outputs;
    Baseline baseline{std::vector<double>(examples.size() * settings_.inputs),
                      std::vector<double>(examples.size() * errors_each)};
    parallel_for(examples.size(), [&](std::size_t k) {
      const Prediction prediction = comparison_.predict(scene, examples[k]);
      std::copy(prediction.input.begin(), prediction.input.end(), &baseline.inputs[k * settings_.inputs]);
      std::copy(prediction.error.begin(), prediction.error.end(), &baseline.errors[k * errors_each]);
    });
    return baseline;
  }

  /// Sets the loss's units and, unless it goes on from given weights, the normalisation and the first weights.
  void measure(const std::vector<Stretch>& examples, const Baseline& baseline, std::uint64_t seed) {
    std::vector<Statistic> inputs(settings_.inputs), errors(settings_.outputs), first_errors(settings_.outputs);
    Statistic first_frames;
    for (std::size_t i = 0; i < baseline.inputs.size(); ++i) inputs[i % inputs.size()].add(baseline.inputs[i]);
    for (std::size_t i = 0; i < baseline.errors.size(); ++i) {
      if (std::isnan(baseline.errors[i])) continue;
      errors[i % errors.size()].add(baseline.errors[i]);
      if (i / errors.size() % subject_.horizon == 0) first_errors[i % errors.size()].add(baseline.errors[i]);
    }
    for (const Stretch& example : examples)
      first_frames.add(span_of({example.recording, example.first, 2}) / settings_.frame_time);

    const auto matters = [&](double spread, std::size_t i) {
      return spread > negligible * (1 + inputs[i].root_mean_square());
    };
    for (std::size_t i = 0; i < errors.size(); ++i) {
      const double size = errors[i].root_mean_square();
      per_error_.push_back(matters(size, i) ? 1 / size : 0.0);
    }
    if (subject_.trained) return;
    std::mt19937_64 random(seed);
    correction_.mlp.initialize(correction_.weights, random);
    correction_.mlp.silence(correction_.weights);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      correction_.input_mean[i] = inputs[i].mean();
      if (matters(inputs[i].deviation(), i)) {
        correction_.input_deviation[i] = inputs[i].deviation();
      } else {
        correction_.mlp.ignore_input(correction_.weights, i);
      }
    }
    for (std::size_t i = 0; i < errors.size(); ++i) {
      correction_.output_scale[i] =
          per_error_[i] > 0 ? first_errors[i].root_mean_square() / first_frames.root_mean_square() : 0.0;
    }
  }

  Table tabulate(const std::vector<Stretch>& examples, const Baseline& baseline) const {
    Table table;
    table.inputs.resize(examples.size(), settings_.inputs);
    table.errors.resize(examples.size(), settings_.outputs);
    for (std::size_t i = 0; i < baseline.inputs.size(); ++i) {
      const std::size_t input = i % settings_.inputs;
      table.inputs.row(0)[i] =
          static_cast<float>((baseline.inputs[i] - correction_.input_mean[input]) / correction_.input_deviation[input]);
    }
    for (std::size_t i = 0; i < baseline.errors.size(); ++i) {
      table.errors.row(0)[i] = static_cast<float>(baseline.errors[i] * per_error_[i % settings_.outputs]);
    }
    for (const Stretch& example : examples)
      table.shares.push_back(static_cast<float>(span_of(example) / settings_.frame_time));
    return table;
  }

  Score score_steps(std::span<const float> weights, const Table& table, std::span<const std::size_t> examples,
                    std::span<float> gradient) const {
    thread_local Matrix inputs, outputs;
    thread_local Mlp::Trace trace;
    inputs.resize(examples.size(), settings_.inputs);
    outputs.resize(examples.size(), settings_.outputs);
    for (std::size_t k = 0; k < examples.size(); ++k)
      std::copy_n(table.inputs.row(examples[k]), settings_.inputs, inputs.row(k));
    correction_.mlp.forward(weights.data(), {{&inputs}}, trace, Mlp::into(outputs));

    Score total;
    for (std::size_t k = 0; k < examples.size(); ++k) {
      for (std::size_t i = 0; i < settings_.outputs; ++i) {
        const double sensitivity = table.shares[examples[k]] * correction_.output_scale[i] * per_error_[i];
        float& output = outputs.row(k)[i];  // Replaced by its adjoint.
        output = static_cast<float>(sensitivity *
                                    count_error(table.errors.row(examples[k])[i] + sensitivity * output, i, total));
      }
    }
    if (!gradient.empty())
      correction_.mlp.backward(weights.data(), {{&inputs}}, trace, Mlp::from(outputs), gradient.data());
    return total;
  }

  void score_rollout(const Scene& scene, const Stretch& example, Score& total, std::span<float> gradient) const {
    const Prediction prediction = comparison_.predict(scene, example);
    std::vector<double> derivative(prediction.error.size());
    for (std::size_t k = 0; k < derivative.size(); ++k) {
      const std::size_t i = k % settings_.outputs;
      derivative[k] = per_error_[i] * count_error(per_error_[i] * prediction.error[k], i, total);
    }
    if (gradient.empty()) return;
    const Array by_weights = comparison_.pull_back(prediction, derivative, parameters_path());
    for (std::size_t i = 0; i < gradient.size(); ++i) gradient[i] += static_cast<float>(by_weights[i]);
  }

  /// Adds the normalised error of an output to the score, if it counts, and returns the derivative.
  double count_error(double error, std::size_t output, Score& total) const {
    if (std::isnan(error) || per_error_[output] == 0.0) return 0.0;
    total.error += error * error;
    total.count += 1;
    return 2 * error;
  }

  Subject subject_;
  Correction& correction_;
  const Settings& settings_;
  Comparison comparison_;
  Scene scene_;
  std::vector<Stretch> validation_;
  bool rolls_out_ = false;
  std::vector<double> per_error_;  ///< One over each output's uncorrected error; 0 where there is none.
  // For training and for validation.
  std::array<std::vector<Stretch>, 2> examples_;
  std::array<Table, 2> tables_;
};

}  // namespace

std::unique_ptr<Learner> make_learner(Subject subject) { return std::make_unique<ResidualLearner>(std::move(subject)); }

}  // namespace saltus::residual
