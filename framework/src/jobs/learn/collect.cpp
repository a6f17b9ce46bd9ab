#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numbers>
#include <random>
#include <saltus/learn.hpp>
#include <saltus/simulate.hpp>
#include <set>
#include <span>

#include "base/announce.hpp"
#include "base/share.hpp"
#include "jobs/learn/collect_settings.hpp"
#include "jobs/learn/seeds.hpp"
#include "scene/inspect.hpp"

namespace saltus {
namespace {

constexpr long most_rollouts = 1'000'000;
constexpr double most_numbers = 5e8;
/// A draw that overlaps or diverges is drawn again, up to this many times in all.
constexpr std::size_t most_attempts = 20;

struct Collected {
  Recording recording;
  std::size_t failed_draws = 0;
  std::string failure;  ///< Why the first failed.
};

std::string zeros_as_toml(std::span<const std::size_t> shape) {
  if (shape.empty()) return "0.0";
  return fmt::format("[{}]", fmt::join(std::vector(shape[0], zeros_as_toml(shape.subspan(1))), ", "));
}

/// `rows` rows of `width` numbers in the draw's range, which pass smoothly through its knots. The easing between two
/// knots never leaves the range.
std::vector<double> draw_rows(const Draw& draw, std::size_t rows, std::size_t width, std::mt19937_64& random) {
  const std::size_t knot_count = std::min(static_cast<std::size_t>(draw.knots), rows);
  std::vector<double> knots(knot_count * width), numbers(rows * width);
  for (std::size_t i = 0; i < knots.size(); ++i) {
    const double share = std::generate_canonical<double, 53>(random);
    knots[i] = std::lerp(draw.lower[i % draw.lower.size()], draw.upper[i % draw.upper.size()], share);
  }
  for (std::size_t row = 0; row < rows; ++row) {
    const double place = static_cast<double>(row * (knot_count - 1)) / static_cast<double>(rows);
    const auto before = static_cast<std::size_t>(place);
    const std::size_t after = std::min(before + 1, knot_count - 1);
    const double share = 0.5 - 0.5 * std::cos(std::numbers::pi * (place - static_cast<double>(before)));
    for (std::size_t i = 0; i < width; ++i) {
      numbers[row * width + i] = std::lerp(knots[before * width + i], knots[after * width + i], share);
    }
  }
  return numbers;
}

class Collector {
 public:
  explicit Collector(const Scene& scene)
      : scene_(scene), settings_(read_collect_settings(scene)), bodies_(moving_bodies(scene)) {
    if (scene.steps() % settings_.every != 0) {
      document(scene)["collect"]["every"].fail(fmt::format("must divide world.steps, which is {}", scene.steps()));
    }
    rows_ = static_cast<std::size_t>(scene.steps() / settings_.every) + 1;
    for (const Draw& draw : settings_.draws) {
      for (const Quantity& target : draw.targets) drawn_.insert(target.path);
    }
    choose_paths();
  }

  double numbers_in_a_rollout() const { return static_cast<double>(rows_) * static_cast<double>(row_size_ + 1); }
  bool draws() const { return !drawn_.empty(); }

  /// Gives each drawn signal one piece for each row, since a recording holds a signal until its next row.
  void divide_signals() {
    for (const std::string& path : drawn_) {
      const Quantity quantity = scene_.describe(path);
      if (quantity.role != Quantity::Role::signal) continue;
      const auto old = signal_reader(scene_, path);
      scene_.configure(path,
                       fmt::format("{{ value = {}, pieces = {} }}", zeros_as_toml(quantity.shape_in_time), rows_ - 1));
      Array pieces = scene_.get(path);
      const std::size_t width = element_count(quantity.shape_in_time);
      for (std::size_t i = 0; i < pieces.size(); ++i) {
        pieces[i] = old(static_cast<long>(i / width) * settings_.every, i % width);
      }
      scene_.set(path, pieces);
    }
  }

  /// A warning for each recorded signal that changes between two rows.
  std::vector<std::string> undersampled_signals() const {
    std::vector<std::string> warnings;
    for (const std::string& path : recorded_) {
      const Quantity quantity = scene_.describe(path);
      if (settings_.every == 1 || quantity.shape == quantity.shape_in_time) continue;
      const auto signal = signal_reader(scene_, path);
      const std::size_t width = element_count(quantity.shape_in_time);
      bool changes = false;
      for (long step = 0, steps = scene_.steps(); step < steps && !changes; ++step) {
        for (std::size_t i = 0; i < width; ++i) changes |= signal(step, i) != signal(step - step % settings_.every, i);
      }
      if (changes) {
        warnings.push_back(path +
                           " changes between two rows, so the recordings do not explain their own motion; lower "
                           "`every` under [collect]");
      }
    }
    return warnings;
  }

  Collected run(std::uint64_t seed) const {
    Collected rollout;
    for (;; ++rollout.failed_draws) {
      const auto give_up = [&](const Error& error) {
        if (rollout.failure.empty()) rollout.failure = error.what();
        return !draws() || rollout.failed_draws + 1 == most_attempts;
      };
      const std::string preface =
          draws() ? fmt::format("{} draws in a row from [collect] failed: ", most_attempts) : "";
      try {
        rollout.recording = record(drawn_scene(derived_seed(seed, rollout.failed_draws)));
        return rollout;
      } catch (const InputError& error) {
        if (give_up(error)) throw InputError(preface + error.what());
      } catch (const JobError& error) {
        if (give_up(error)) throw JobError(preface + error.what());
      }
    }
  }

 private:
  void choose_paths() {
    const auto of_moving_body = [&](const std::string& path) {
      return std::find(bodies_.begin(), bodies_.end(), path.substr(0, path.find('.'))) != bodies_.end();
    };
    for (const Quantity& quantity : scene_.quantities()) {
      const std::string& path = quantity.path;
      const bool moves = quantity.role == Quantity::Role::state ||
                         (quantity.role == Quantity::Role::signal && (quantity.given || is_drawn(path)));
      const bool gathered = of_moving_body(path) && (path.ends_with(".position") || path.ends_with(".velocity"));
      if (moves && (settings_.gather.empty() || gathered)) {
        recorded_.push_back(path);
      } else if (!moves && is_drawn(path) && (settings_.gather.empty() || path == "world.gravity")) {
        constants_.push_back(path);
      } else {
        continue;
      }
      row_size_ += element_count(quantity.shape_in_time);
    }
    if (recorded_.empty()) throw InputError("the scene has no state to record; add a body or a model");
  }

  /// Whole, or in part as with `ball.position.y`.
  bool is_drawn(const std::string& path) const {
    const auto part = drawn_.lower_bound(path + ".");
    return drawn_.contains(path) || (part != drawn_.end() && part->starts_with(path + "."));
  }

  Scene drawn_scene(std::uint64_t seed) const {
    std::mt19937_64 random(seed);
    Values values;
    for (const Draw& draw : settings_.draws) {
      std::vector<double> numbers;
      for (const Quantity& target : draw.targets) {
        if (!values.contains(target.path)) values[target.path] = scene_.get(target.path);
        Array& value = values[target.path];
        const std::size_t width = element_count(target.shape_in_time);
        if (width == 0) continue;
        const std::size_t rows = value.size() / width;
        const std::size_t drawn = draw.together && !target.shape_in_time.empty() ? target.shape_in_time.back() : width;
        if (!draw.together || numbers.size() != rows * drawn) numbers = draw_rows(draw, rows, drawn, random);
        for (std::size_t i = 0; i < value.size(); ++i) {
          value[i] = (draw.offset ? value[i] : 0.0) + numbers[i / width * drawn + i % drawn];
        }
      }
    }
    Scene scene = scene_;
    for (const auto& [path, value] : values) scene.set(path, value);
    return scene;
  }

  Recording record(const Scene& scene) const {
    Result result = simulate(scene, {.rows = rows_, .paths = recorded_});
    Recording recording{.time = std::move(result.trajectory.time), .warnings = std::move(result.warnings)};
    if (settings_.gather.empty()) {
      recording.values = std::move(result.trajectory.values);
    } else {
      for (const char* key : {".position", ".velocity"}) {
        recording.values[settings_.gather + key] = gather(result.trajectory.values, key);
      }
    }
    for (const std::string& path : constants_) {
      const Array value = scene.get(path);
      Array& column = recording.values[path] = {value.shape, {}};
      column.shape.insert(column.shape.begin(), recording.time.size());
      for (std::size_t row = 0; row < recording.time.size(); ++row) {
        column.data.insert(column.data.end(), value.data.begin(), value.data.end());
      }
    }
    return recording;
  }

  Array gather(const Values& values, const char* key) const {
    const auto axes = static_cast<std::size_t>(scene_.dimension());
    Array all = Array::filled({rows_, bodies_.size(), axes}, 0.0);
    for (std::size_t body = 0; body < bodies_.size(); ++body) {
      const Array& own = values.at(bodies_[body] + key);
      for (std::size_t i = 0; i < own.size(); ++i) all[(i / axes * bodies_.size() + body) * axes + i % axes] = own[i];
    }
    return all;
  }

  Scene scene_;
  CollectSettings settings_;
  std::vector<std::string> bodies_;
  std::set<std::string> drawn_;
  std::vector<std::string> recorded_, constants_;
  std::size_t rows_ = 0, row_size_ = 0;
};

}  // namespace

Collection collect(const Scene& scene, const CollectOptions& options) {
  if (options.count < 1 || options.count > most_rollouts) {
    throw InputError(fmt::format("the count of rollouts must be 1 to {}", most_rollouts));
  }
  Collector collector(scene);
  const double numbers = collector.numbers_in_a_rollout() * static_cast<double>(options.count);
  if (numbers > most_numbers) {
    throw InputError(
        fmt::format("the rollouts would hold {:.3g} numbers, and the limit is {:.3g}; collect fewer, or "
                    "record fewer rows with `every` under [collect]",
                    numbers, most_numbers));
  }
  collector.divide_signals();

  std::mutex mutex;
  long finished = 0;
  const auto run = [&](std::size_t index) {
    Collected rollout = collector.run(derived_seed(options.seed, index));
    const std::lock_guard lock(mutex);
    announce(options.monitor, {.done = ++finished, .total = options.count});
    return rollout;
  };
  std::vector<Collected> rollouts = share(static_cast<std::size_t>(options.count), run, [](auto& one, auto& archive) {
    archive(one.failed_draws, one.failure, one.recording.time, one.recording.values, one.recording.warnings);
  });
  Collection collection{.warnings = collector.undersampled_signals()};
  std::size_t failed_draws = 0, warned = 0;
  std::string failure, warning;
  for (Collected& rollout : rollouts) {
    rollout.recording.name = fmt::format("rollout {}", collection.recordings.size());
    failed_draws += rollout.failed_draws;
    if (failure.empty()) failure = rollout.failure;
    const std::vector<std::string> warnings = std::exchange(rollout.recording.warnings, {});
    if (!warnings.empty() && warned++ == 0) warning = rollout.recording.name + ": " + warnings[0];
    collection.recordings.push_back(std::move(rollout.recording));
  }
  if (failed_draws > 0) {
    collection.warnings.push_back(
        fmt::format("{} draws failed and were drawn again; the first: {}", failed_draws, failure));
  }
  if (warned > 0) collection.warnings.push_back(fmt::format("{} rollouts gave warnings, such as {}", warned, warning));
  if (!collector.draws() && options.count > 1) {
    collection.warnings.emplace_back(
        "the scene draws nothing, so all rollouts are the same; list paths and ranges under "
        "[collect], as in \"ball.velocity\" = [-1, 1]");
  }
  return collection;
}

}  // namespace saltus
