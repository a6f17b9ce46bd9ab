// An example is history + 2 successive frames. The loss is the squared error of the normalised acceleration.
// Noise is a random walk on the input velocities. The target is the acceleration that would undo the last velocity's
// noise, which teaches the network to correct its own drift.
#include "particle_learner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <optional>

#include "data_set.hpp"
#include "material.hpp"
#include "network/statistics.hpp"
#include "network/stored_settings.hpp"

namespace saltus::gns {
namespace {

/// A stretch of one recording, checked.
struct Clip {
  const double* frames = nullptr;
  std::size_t frame_count = 0, frame_size = 0;
  std::vector<int> types;
  std::vector<double> gravity, bounds, material;
};

struct Example {
  std::size_t clip, frame;  ///< `frame` is the newest of the input.
};

class ParticleLearner final : public Learner {
 public:
  explicit ParticleLearner(Subject subject)
      : subject_(std::move(subject)),
        axes_(static_cast<std::size_t>(subject_.settings.dimension)),
        history_(static_cast<std::size_t>(subject_.settings.history)) {}

  std::vector<Recording> read(const std::filesystem::path& path) override {
    if (!is_data_set(path)) return {};
    DataSet data = read_data_set(path, subject_.name, axes_, subject_.settings.frame_time);
    warnings_.insert(warnings_.end(), data.warnings.begin(), data.warnings.end());
    if (!subject_.radius_given && data.radius > 0) subject_.settings.radius = data.radius;
    return std::move(data.recordings);
  }

  Course begin(const Lesson& lesson) override {
    for (const Stretch& stretch : lesson.training) add_clip(stretch, examples_[0]);
    const std::size_t training_clips = clips_.size();
    for (const Stretch& stretch : lesson.validation) add_clip(stretch, examples_[1]);
    if (examples_[0].empty() || examples_[1].empty()) {
      throw InputError(
          fmt::format("{} needs {} frames in a row, with a particle that is no obstacle, both to train and "
                      "to validate on; give longer or more recordings",
                      subject_.name, history_ + 2));
    }
    const Trained* const trained = subject_.trained.get();
    const Normalization normalization =
        trained != nullptr ? trained->predictor.normalization() : measure(std::span(clips_).first(training_clips));
    predictor_ = network::blaming(subject_.width, [&] { return Predictor(subject_.settings, normalization); });
    known_types_ = trained != nullptr ? trained->types : std::vector<double>(type_count, 0.0);
    for (std::size_t k = 0; k < training_clips && !known_types_.empty(); ++k) {
      for (const int type : clips_[k].types) known_types_[type] = 1;
    }
    return {.weights =
                trained != nullptr ? trained->weights : predictor_->initial_weights(lesson.seed, constant_properties_),
            .training_examples = examples_[0].size(),
            .validation_examples = examples_[1].size(),
            .iterations = 100'000,
            .batch = 2,
            .rate = 1e-4,
            .final_rate = 1e-6};
  }

  Score score(std::span<const float> weights, Part part, std::span<const std::size_t> examples, std::uint64_t seed,
              std::span<float> gradient) const override {
    thread_local Scratch scratch;
    std::mt19937_64 random(seed);
    Score total;
    for (const std::size_t index : examples) {
      const Example& example = examples_[part == Part::training ? 0 : 1][index];
      const Clip& clip = clips_[example.clip];
      read_example(clip, example.frame, scratch);
      if (part == Part::training && subject_.settings.noise > 0) add_noise(clip, random, scratch);
      Pass& pass = scratch.pass;
      pass.particles = {scratch.position, scratch.velocity, clip.gravity, clip.bounds, clip.material};
      pass.types = clip.types;
      predictor_->forward(weights.data(), !gradient.empty(), pass);
      compare(scratch.target, pass, total);
      if (!gradient.empty()) predictor_->backward(weights.data(), pass, 1.0, {}, gradient.data());
    }
    return total;
  }
  std::vector<std::string> conclude(std::span<float> /*weights*/) const override {
    std::vector<std::string> warnings = warnings_;
    if (!subject_.bounds.empty() && subject_.bounds != clips_.front().bounds) {
      warnings.push_back(
          fmt::format("the data have walls of their own, which training used in place of {}.bounds", subject_.name));
    }
    return warnings;
  }

  std::string file(std::span<const float> weights) const override {
    return to_file(*predictor_, weights, clips_.front().bounds, known_types_);
  }

 private:
  struct Scratch {
    std::vector<double> position, velocity, target;
    Pass pass;
  };

  void check_spacing(const Stretch& stretch) const {
    const double frame_time = subject_.settings.frame_time;
    for (std::size_t row = stretch.first + 1; row < stretch.first + stretch.rows; ++row) {
      const double gap = stretch.recording->time[row] - stretch.recording->time[row - 1];
      if (std::abs(gap - frame_time) <= network::frame_time_tolerance * frame_time) continue;
      throw InputError(
          fmt::format("{}: rows {} and {} are {:.6g} s apart, but the frame time of {}, duration / steps, "
                      "is {:.6g} s; they must be the same",
                      stretch.recording->name, row, row + 1, gap, subject_.name, frame_time));
    }
  }

  /// A row for each particle: the recording's own, or else the scene's. All must have as many properties.
  std::vector<double> material_of(const Recording& recording, std::size_t particles) {
    Array given = subject_.material;
    if (const auto own = recording.values.find(subject_.name + ".material"); own != recording.values.end()) {
      given = own->second;
      if (!given.shape.empty()) given.shape.erase(given.shape.begin());  // Its first row serves.
    }
    if (subject_.trained) properties_ = subject_.trained->predictor.properties();
    const auto layout =
        given.size() == 0 ? MaterialLayout{} : material_layout(given.shape, particles, properties_.value_or(0));
    if (!properties_ && layout) properties_ = layout->properties;
    if (!layout || layout->properties != properties_ || layout->properties > most_properties) {
      throw InputError(fmt::format(
          "{}: its material has {}, but each of its {} particles needs {} properties, as in the weights or the other "
          "data",
          recording.name,
          given.size() == 0 ? "no properties" : fmt::format("the shape [{}]", fmt::join(given.shape, ", ")), particles,
          properties_ && *properties_ <= most_properties ? fmt::to_string(*properties_)
                                                         : fmt::format("at most {}", most_properties)));
    }
    std::vector<double> rows(particles * layout->properties);
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = given[layout->source(i)];
    if (!std::ranges::all_of(rows, [](double x) { return std::isfinite(x); })) {
      throw InputError(fmt::format("{}: {}.material is missing in its first row", recording.name, subject_.name));
    }
    return rows;
  }

  void add_clip(const Stretch& stretch, std::vector<Example>& examples) {
    const Recording& recording = *stretch.recording;
    const auto found = recording.values.find(subject_.name + ".position");
    if (found == recording.values.end()) {
      throw InputError(fmt::format("{} has no columns for {}.position", recording.name, subject_.name));
    }
    const Array& position = found->second;
    if (position.shape.size() != 3 || position.shape[0] != recording.time.size() || position.shape[2] != axes_) {
      throw InputError(fmt::format("{}: positions need the shape [rows, particles, {}]", recording.name, axes_));
    }
    check_spacing(stretch);
    const auto own = [&](const std::string& path, std::size_t count, const std::vector<double>& otherwise) {
      const auto entry = recording.values.find(path);
      if (entry == recording.values.end() || entry->second.size() < count) return otherwise;
      return std::vector(entry->second.data.data(), entry->second.data.data() + count);
    };
    const std::size_t count = position.shape[1], size = count * axes_;
    Clip clip{position.data.data() + stretch.first * size, stretch.rows, size};
    clip.gravity = own("world.gravity", axes_, subject_.gravity);
    clip.bounds = own(subject_.name + ".bounds", 2 * axes_, subject_.bounds);
    std::vector<double> types(subject_.types.begin(), subject_.types.end());
    if (std::adjacent_find(types.begin(), types.end(), std::not_equal_to()) == types.end())
      types.assign(count, types[0]);
    types = own(subject_.name + ".types", count, types);
    if (types.size() != count || !std::all_of(types.begin(), types.end(), is_type)) {
      throw InputError(fmt::format("{}: each of its {} particles needs a type from 0 to 8", recording.name, count));
    }
    clip.types.assign(types.begin(), types.end());
    clip.material = material_of(recording, count);
    if (!std::all_of(clip.frames, clip.frames + stretch.rows * size, [](double x) { return std::isfinite(x); })) {
      throw InputError(fmt::format("{}: {} needs every position in every row", recording.name, subject_.name));
    }
    if (std::all_of(types.begin(), types.end(), [](double type) { return type == obstacle_type; })) return;
    for (std::size_t frame = history_; frame + 1 < stretch.rows; ++frame) examples.push_back({clips_.size(), frame});
    clips_.push_back(std::move(clip));
  }

  Normalization measure(std::span<const Clip> clips) {
    std::vector<network::Statistic> velocity(axes_), acceleration(axes_), gravity(axes_),
        material(properties_.value_or(0));
    for (const Clip& clip : clips) {
      const double* const x = clip.frames;
      const std::size_t size = clip.frame_size;
      for (std::size_t i = 2 * size; i < clip.frame_count * size; ++i) {
        if (clip.types[i % size / axes_] == obstacle_type) continue;
        velocity[i % axes_].add(x[i] - x[i - size]);
        acceleration[i % axes_].add(x[i] - 2 * x[i - size] + x[i - 2 * size]);
      }
      for (std::size_t axis = 0; axis < axes_; ++axis) gravity[axis].add(clip.gravity[axis]);
      for (std::size_t i = 0; i < clip.material.size(); ++i) {
        if (clip.types[i / material.size()] != obstacle_type) material[i % material.size()].add(clip.material[i]);
      }
    }
    // Free fall has no deviation, and there may be no noise either: hence the floors.
    const auto moments = [](const std::vector<network::Statistic>& statistics, double noise, double floor) {
      Moments result;
      for (const network::Statistic& statistic : statistics) {
        result.mean.push_back(statistic.mean());
        result.deviation.push_back(std::max(std::hypot(statistic.deviation(), noise), floor));
      }
      return result;
    };
    const double noise = subject_.settings.noise, floor = 1e-6 * subject_.settings.radius;
    constexpr double least_gravity_deviation = 0.01;  // m/s^2
    Moments properties = moments(material, 0.0, 0.0);
    for (std::size_t k = 0; k < material.size(); ++k) {
      // A property has any unit, so its floor is relative.
      double& deviation = properties.deviation[k];
      if (deviation <= 1e-6 * std::abs(properties.mean[k])) constant_properties_.push_back(k);
      deviation = std::max(deviation, 0.01 * std::abs(properties.mean[k]));
      if (deviation == 0) deviation = 1;
    }
    return {moments(velocity, noise, floor), moments(acceleration, noise, floor),
            moments(gravity, 0.0, least_gravity_deviation), properties};
  }

  void read_example(const Clip& clip, std::size_t frame, Scratch& scratch) const {
    const std::size_t size = clip.frame_size;
    const double* const now = clip.frames + frame * size;
    scratch.position.assign(now, now + size);
    scratch.velocity.resize(history_ * size);
    for (std::size_t ago = 0; ago < history_; ++ago) {
      std::transform(now - ago * size, now - ago * size + size, now - (ago + 1) * size, &scratch.velocity[ago * size],
                     std::minus());
    }
    scratch.target.resize(size);
    for (std::size_t i = 0; i < size; ++i) scratch.target[i] = now[size + i] - now[i] - scratch.velocity[i];
  }

  void add_noise(const Clip& clip, std::mt19937_64& random, Scratch& scratch) const {
    std::normal_distribution<double> draw(0.0, subject_.settings.noise / std::sqrt(static_cast<double>(history_)));
    for (std::size_t i = 0; i < clip.frame_size; ++i) {
      if (clip.types[i / axes_] == obstacle_type) continue;
      double walk = 0;
      for (std::size_t ago = history_; ago-- > 0;) {
        walk += draw(random);
        scratch.velocity[ago * clip.frame_size + i] += walk;
        scratch.position[i] += walk;
      }
      scratch.target[i] -= walk;
    }
  }

  /// Adds to the score, and leaves the output's adjoint in the pass.
  void compare(const std::vector<double>& target, Pass& pass, Score& total) const {
    const Moments& moments = predictor_->normalization().acceleration;
    pass.output_change.reset(pass.order.size(), axes_);
    for (std::size_t node = 0; node < pass.order.size(); ++node) {
      const std::size_t particle = pass.order[node];
      if (pass.types[particle] == obstacle_type) continue;
      for (std::size_t axis = 0; axis < axes_; ++axis) {
        const double wanted = (target[particle * axes_ + axis] - moments.mean[axis]) / moments.deviation[axis];
        const double error = pass.output.row(node)[axis] - wanted;
        pass.output_change.row(node)[axis] = static_cast<float>(2 * error);
        total.error += error * error;
        total.count += 1;
      }
    }
  }

  Subject subject_;
  std::size_t axes_, history_;
  std::vector<Clip> clips_;
  std::array<std::vector<Example>, 2> examples_;  ///< For training and for validation.
  std::optional<Predictor> predictor_;
  std::vector<double> known_types_;
  std::optional<std::size_t> properties_;  ///< Of the material; the first clip settles it.
  std::vector<std::size_t> constant_properties_;
  std::vector<std::string> warnings_;
};

}  // namespace

std::unique_ptr<Learner> make_learner(Subject subject) { return std::make_unique<ParticleLearner>(std::move(subject)); }

}  // namespace saltus::gns
