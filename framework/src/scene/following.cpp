// A scene that takes its time, its signals and its initial state from a recording.
#include <fmt/format.h>

#include "scene/program.hpp"

namespace saltus {
namespace {

/// Enough rows for a parabola that averages a little noise, and few enough to precede the first impact.
constexpr std::size_t rows_for_slope = 5;

struct Measurement {
  double time, number;
};

struct Start {
  double number = NAN, slope = NAN;
};

double determinant(const Vec3<double>& a, const Vec3<double>& b, const Vec3<double>& c) { return dot(a, cross(b, c)); }

/// The value and the slope at time zero of the least-squares parabola, or of the line through two points.
Start extrapolate(const std::vector<Measurement>& points) {
  if (points.size() < 2) return {points.empty() ? NAN : points[0].number};
  const double span = points.back().time;
  if (points.size() == 2) {
    const double slope = (points[1].number - points[0].number) / (points[1].time - points[0].time);
    return {points[0].number - slope * points[0].time, slope};
  }
  Mat3<double> normal{{}, {}, {}};
  Vec3<double> right;
  for (const Measurement& point : points) {
    const double t = point.time / span;
    const Vec3<double> powers{1.0, t, t * t};
    normal = {normal.x + powers, normal.y + t * powers, normal.z + (t * t) * powers};
    right += point.number * powers;
  }
  const double whole = determinant(normal.x, normal.y, normal.z);
  return {determinant(right, normal.y, normal.z) / whole, determinant(normal.x, right, normal.z) / whole / span};
}

/// From the first rows in which number(row) was measured.
template <class Number>
Start start_of(const Recording& recording, Number number) {
  std::vector<Measurement> points;
  for (std::size_t row = 0; row < recording.time.size() && points.size() < rows_for_slope; ++row) {
    if (!std::isnan(number(row))) points.push_back({recording.time[row] - recording.time[0], number(row)});
  }
  Start start = extrapolate(points);
  if (!std::isnan(number(0))) start.number = number(0);
  return start;
}

/// What a recording says of a state at its start, and of that state's rate. NaN where it says nothing.
struct Estimate {
  std::vector<double> numbers, rates;
};

Estimate estimate_numbers(const Recording& recording, const Array& rows, std::size_t width) {
  Estimate estimate;
  for (std::size_t i = 0; i < width; ++i) {
    const Start start = start_of(recording, [&](std::size_t row) { return rows[row * width + i]; });
    estimate.numbers.push_back(start.number);
    estimate.rates.push_back(start.slope);
  }
  return estimate;
}

Estimate estimate_rotation(const Recording& recording, const Array& rows) {
  const auto at = [&](std::size_t row) {
    return Quaternion<double>{rows[4 * row], {rows[4 * row + 1], rows[4 * row + 2], rows[4 * row + 3]}}.normalized();
  };
  std::size_t first = 0;
  while (first < recording.time.size() && std::isnan(at(first).w)) ++first;
  if (first == recording.time.size()) return {std::vector<double>(4, NAN), std::vector<double>(3, NAN)};
  Vec3<double> turn;
  Estimate estimate;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Start start =
        start_of(recording, [&](std::size_t row) { return (at(row) * at(first).conjugate()).rotation_vector()[axis]; });
    turn[axis] = start.number;
    estimate.rates.push_back(start.slope);
  }
  const Quaternion<double> start = Quaternion<double>::from_rotation_vector(turn) * at(first);
  estimate.numbers = {start.w, start.v.x, start.v.y, start.v.z};
  return estimate;
}

void set_measured(Scene& scene, const std::string& path, const std::vector<double>& numbers) {
  Array value = scene.get(path);
  for (std::size_t i = 0; i < std::min(value.size(), numbers.size()); ++i) {
    if (!std::isnan(numbers[i])) value[i] = numbers[i];
  }
  scene.set(path, value);
}

}  // namespace

Scene Scene::following(const Recording& recording) const {
  const std::vector<double>& time = recording.time;
  if (time.size() < 2 ||
      std::adjacent_find(time.begin(), time.end(), [](double a, double b) { return !(b > a); }) != time.end()) {
    throw InputError(fmt::format("{}: a recording needs at least two rows, with a time that rises", recording.name));
  }
  const Schema& schema = impl_->program->schema();
  SceneSource source = impl_->program->source();
  source.recording = std::make_shared<const Recording>(recording);
  Changes changes = impl_->changes;
  std::erase_if(changes, [&](const auto& change) {
    const Quantity& quantity = schema.entries[change.first].quantity;
    return quantity.role == Quantity::Role::signal && recording.values.contains(quantity.path);
  });
  Scene scene = SceneAccess::make(std::move(source), std::move(changes));

  // Slopes go in first, so that a velocity that was measured replaces them.
  std::vector<std::pair<std::string, std::vector<double>>> measured;
  for (const auto& [path, rows] : recording.values) {
    const Quantity quantity = describe(path);
    if (quantity.role != Quantity::Role::state) continue;
    const std::size_t width = element_count(quantity.shape);
    if (rows.size() != time.size() * width)
      throw InputError(fmt::format("{}: {} must have {} numbers in each row", recording.name, path, width));
    Estimate estimate = quantity.layout == Layout::quaternion ? estimate_rotation(recording, rows)
                                                              : estimate_numbers(recording, rows, width);
    if (!quantity.rate.empty()) set_measured(scene, quantity.rate, estimate.rates);
    measured.emplace_back(path, std::move(estimate.numbers));
  }
  for (const auto& [path, numbers] : measured) set_measured(scene, path, numbers);
  return scene;
}

}  // namespace saltus
