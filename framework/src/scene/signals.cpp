#include "scene/signals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/limits.hpp"

namespace saltus::inline scene {
namespace {

Extents with_first(std::size_t count, Extents shape) {
  shape.insert(shape.begin(), count);
  return shape;
}

/// The numbers as written, in the shape of one piece or of a list of them.
Array written_pieces(const Node& written, const Extents& piece, const Entry& signal) {
  const std::size_t width = element_count(piece);
  const bool has_numbers = written || signal.initial->size() > 0;  // A plugin may have assigned a default.
  Array numbers = has_numbers ? *signal.initial : Array::filled(piece, signal.fill.value_or(0.0));
  // A file with one column has no second axis, and one number serves a signal of one.
  if (width == 1 && numbers.size() == 1 && numbers.shape.size() <= 1) numbers.shape = piece;
  if (width == 1 && numbers.size() > 1 && numbers.shape.front() == numbers.size() &&
      (written.kind == Node::Kind::table || written.kind == Node::Kind::text)) {
    numbers.shape = with_first(numbers.size(), piece);
  }
  const bool listed =
      !numbers.shape.empty() && numbers.shape[0] > 0 && numbers.shape == with_first(numbers.shape[0], piece);
  if (piece.empty() && listed && written.kind == Node::Kind::list) {
    written.fail("must be one number; write its pieces as { value = [...] }");
  }
  if (!listed && numbers.shape != piece) {
    written.fail(fmt::format("must be {0}, or a list of pieces of {0} each, not {1}", shape_text(piece),
                             shape_text(numbers.shape)));
  }
  return numbers;
}

std::size_t piece_count(const Reading& reading, const Node& written, const Extents& piece, const Array& numbers) {
  const bool listed = numbers.shape != piece;
  std::size_t count = listed ? numbers.shape[0] : 1;
  if (const Node& given = written["pieces"]) {
    const auto most = static_cast<long>(most_numbers / std::max<std::size_t>(element_count(piece), 1));
    const auto wanted = static_cast<std::size_t>(given.as_integer(1, most));
    if (listed && wanted != count) given.fail(fmt::format("is {}, but `value` lists {} pieces", wanted, count));
    count = wanted;
  }
  if (!reading.source.recording && static_cast<long>(count) > reading.steps) {
    written.fail(fmt::format("has {} pieces, but there are only {} steps; use fewer pieces or more world.steps", count,
                             reading.steps));
  }
  return count;
}

double read_period(const Reading& reading, const Node& written, std::size_t count) {
  const double period = written.as_number(positive);
  const double needed = reading.duration / period * static_cast<double>(count);
  if (count > 1 && needed > static_cast<double>(reading.steps) * (1.0 + 1e-9)) {
    written.fail("makes each piece shorter than a step; lengthen it" +
                 (needed > most_steps ? "" : fmt::format(", or set world.steps to {:.0f} or more", std::ceil(needed))));
  }
  return period;
}

/// A missing measurement holds the one before; before any, the scene's first piece stands in.
Array recorded_pieces(const Array& recorded, std::size_t rows, const Extents& piece, const Array& of_scene) {
  const std::size_t width = element_count(piece);
  Array numbers(with_first(rows, piece), recorded.data);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (std::isnan(numbers[i])) numbers[i] = i < width ? of_scene[i] : numbers[i - width];
  }
  return numbers;
}

}  // namespace

Array read_signal(const Reading& reading, const Node& written, const Extents& piece, Entry& signal) {
  Array numbers = written_pieces(written, piece, signal);
  Pieces& pieces = signal.pieces;
  pieces.count = piece_count(reading, written, piece, numbers);
  if (const Node& period = written["period"]) pieces.period = read_period(reading, period, pieces.count);
  if (const Node& way = written["interpolation"]) pieces.linear = way.as_choice({"constant", "linear"}) == "linear";

  const Recording* recording = reading.source.recording.get();
  if (recording != nullptr && recording->values.contains(signal.quantity.path)) {
    pieces = {.count = recording->time.size(), .by_row = true};
    signal.quantity.given = true;
    return recorded_pieces(recording->values.at(signal.quantity.path), pieces.count, piece, numbers);
  }
  if (numbers.shape == piece && written["pieces"]) {
    const std::size_t width = numbers.size();
    numbers.shape = with_first(pieces.count, piece);
    numbers.data.resize(pieces.count * width);
    for (std::size_t i = width; i < numbers.size(); ++i) numbers[i] = numbers[i - width];
  }
  return numbers;
}

}  // namespace saltus::inline scene
