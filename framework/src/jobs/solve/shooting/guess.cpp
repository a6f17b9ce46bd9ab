#include "jobs/solve/shooting/guess.hpp"

#include <fmt/format.h>

#include "base/numbers.hpp"
#include "formats/recording/read.hpp"
#include "scene/inspect.hpp"
#include "scene/wildcards.hpp"

namespace saltus::inline jobs {

StateGuess::StateGuess(const Scene& scene) {
  const Node& guess = document(scene)["optimize"]["guess"];
  const Schema& schema = SceneAccess::program(scene)->schema();
  if (guess.kind == Node::Kind::text) {
    const Recording recording = read_recording(guess.as_file(), document(scene)["recording"], scene.quantities());
    for (const auto& [path, rows] : recording.values) {
      if (scene.describe(path).role == Quantity::Role::state) add(schema.input(path), recording.time, rows);
    }
    if (columns_.empty()) guess.fail("has no column for a position or a velocity of this scene");
    return;
  }
  if (!guess) return;
  if (guess.kind != Node::Kind::table)
    guess.fail(R"(must be a CSV file, or a table such as { "ball.position" = [[0, 0], [1, 2]] })");
  for (const auto& [path, node] : values_by_path(scene, guess)) {
    const Quantity quantity = input_named(scene, path, *node);
    if (quantity.role != Quantity::Role::state) node->fail("is no position or velocity; set it in the scene instead");
    const Array rows = node->as_array();
    if (rows.shape.empty() || rows.shape[0] < 2 ||
        Extents(rows.shape.begin() + 1, rows.shape.end()) != quantity.shape) {
      node->fail(fmt::format("must list two or more values, each of {}, which are spread from the start to the end",
                             shape_text(quantity.shape)));
    }
    std::vector<double> time(rows.shape[0]);
    for (std::size_t row = 0; row < time.size(); ++row)
      time[row] = scene.duration() * static_cast<double>(row) / static_cast<double>(time.size() - 1);
    add(schema.input(path), time, rows);
  }
}

void StateGuess::add(const Selection& selection, const std::vector<double>& time, const Array& rows) {
  const std::size_t width = rows.size() / time.size();
  for (std::size_t i = 0; i < width; ++i) {
    Column column{selection.entry, selection.index(i)};
    for (std::size_t row = 0; row < time.size(); ++row) {
      if (std::isnan(rows[row * width + i])) continue;
      column.time.push_back(time[row]);
      column.value.push_back(rows[row * width + i]);
    }
    if (column.time.size() > 1) columns_.push_back(std::move(column));
  }
}

void StateGuess::apply(const Segments& segments, double time, std::span<double> state) const {
  const std::vector<double> before(state.begin(), state.end());
  std::vector<bool> is_guessed(state.size());
  for (const Column& column : columns_) {
    const std::size_t index = segments.first_of_entry.at(column.entry) + column.index;
    const auto row = static_cast<std::size_t>(std::upper_bound(column.time.begin() + 1, column.time.end() - 1, time) -
                                              column.time.begin());
    const double span = column.time[row] - column.time[row - 1], share = (time - column.time[row - 1]) / span;
    state[index] = std::lerp(column.value[row - 1], column.value[row], std::clamp(share, 0.0, 1.0));
    is_guessed[index] = true;
    const auto rate = segments.rate_of.find(index);
    if (rate == segments.rate_of.end() || is_guessed[rate->second]) continue;
    state[rate->second] = share < 0 || share > 1 ? 0.0 : (column.value[row] - column.value[row - 1]) / span;
  }
  for (const std::size_t first : segments.quaternions) {
    const std::span<double> turn = state.subspan(first, 4);
    const double length = euclidean_norm(turn);
    if (length < 1e-6) {
      std::copy_n(&before[first], 4, turn.begin());
      continue;
    }
    // q and -q are the same turn, but a run never goes from one to the other.
    const double scale = std::copysign(1 / length, dot_product(turn, {&before[first], 4}));
    for (double& number : turn) number *= scale;
  }
}

void check_guess(const Scene& scene) {
  if (document(scene)["optimize"]["guess"].kind != Node::Kind::text) std::ignore = StateGuess(scene);
}

}  // namespace saltus::inline jobs
