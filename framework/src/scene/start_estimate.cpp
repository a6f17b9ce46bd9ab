#include "scene/start_estimate.hpp"

#include <saltus/plugin/geometry.hpp>

namespace saltus::inline scene {
namespace {

/// Enough rows for a parabola that averages a little noise, and few enough to precede the first impact.
constexpr std::size_t rows_for_rate = 5;

struct Measurement {
  double time, number;
};

struct Start {
  double number = NAN, rate = NAN;
};

double determinant(const Vec3<double>& a, const Vec3<double>& b, const Vec3<double>& c) { return dot(a, cross(b, c)); }

/// The value and the rate at time zero of the least-squares parabola, or of the line through two points.
Start extrapolate(const std::vector<Measurement>& points) {
  if (points.size() < 2) return {points.empty() ? NAN : points[0].number};
  const double span = points.back().time;
  if (points.size() == 2) {
    const double rate = (points[1].number - points[0].number) / (points[1].time - points[0].time);
    return {points[0].number - rate * points[0].time, rate};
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
  for (std::size_t row = 0; row < recording.time.size() && points.size() < rows_for_rate; ++row) {
    if (!std::isnan(number(row))) points.push_back({recording.time[row] - recording.time[0], number(row)});
  }
  Start start = extrapolate(points);
  if (!std::isnan(number(0))) start.number = number(0);
  return start;
}

}  // namespace

StartEstimate estimate_numbers(const Recording& recording, const Array& rows, std::size_t width) {
  StartEstimate estimate;
  for (std::size_t i = 0; i < width; ++i) {
    const Start start = start_of(recording, [&](std::size_t row) { return rows[row * width + i]; });
    estimate.numbers.push_back(start.number);
    estimate.rates.push_back(start.rate);
  }
  return estimate;
}

StartEstimate estimate_rotation(const Recording& recording, const Array& rows) {
  const auto at = [&](std::size_t row) {
    return Quaternion<double>{rows[4 * row], {rows[4 * row + 1], rows[4 * row + 2], rows[4 * row + 3]}}.normalized();
  };
  std::size_t first = 0;
  while (first < recording.time.size() && std::isnan(at(first).w)) ++first;
  if (first == recording.time.size()) return {std::vector<double>(4, NAN), std::vector<double>(3, NAN)};
  Vec3<double> turn;
  StartEstimate estimate;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Start start =
        start_of(recording, [&](std::size_t row) { return (at(row) * at(first).conjugate()).rotation_vector()[axis]; });
    turn[axis] = start.number;
    estimate.rates.push_back(start.rate);
  }
  const Quaternion<double> start = Quaternion<double>::from_rotation_vector(turn) * at(first);
  estimate.numbers = {start.w, start.v.x, start.v.y, start.v.z};
  return estimate;
}

StartEstimate estimate_joints(const Recording& recording, const Array& rows, const Quantity& quantity) {
  const std::size_t width = element_count(quantity.shape);
  StartEstimate estimate = estimate_numbers(recording, rows, width);
  for (auto at = quantity.quaternions.rbegin(); at != quantity.quaternions.rend(); ++at) {
    Array own = Array::filled({recording.time.size(), 4}, 0.0);
    for (std::size_t i = 0; i < own.size(); ++i) own[i] = rows[i / 4 * width + *at + i % 4];
    const auto [q, spin] = estimate_rotation(recording, own);
    std::ranges::copy(q, &estimate.numbers[*at]);
    const Vec3<double> rate =
        Quaternion<double>{q[0], {q[1], q[2], q[3]}}.matrix().transposed_times({spin[0], spin[1], spin[2]});
    estimate.rates.erase(estimate.rates.begin() + static_cast<long>(*at));
    for (std::size_t axis = 0; axis < 3; ++axis) estimate.rates[*at + axis] = rate[axis];
  }
  return estimate;
}

}  // namespace saltus::inline scene
