// One axis of a figure: which values it spans, and its ticks.
#pragma once

#include <cmath>
#include <string>
#include <vector>

namespace saltus::inline report {

struct AxisTick {
  double at = 0;
  std::string label;  ///< SVG markup; empty for a minor tick.
  double width = 0;   ///< Of the label, in characters.
};

struct PlotAxis {
  bool logarithmic = false;
  double lower = INFINITY, upper = -INFINITY;  ///< On a logarithmic axis, the powers of ten.

  bool can_show(double value) const { return std::abs(value) < 1e300 && (!logarithmic || value > 0); }
  double coordinate(double value) const { return logarithmic ? std::log10(value) : value; }
  double span() const { return upper - lower; }
  /// 0 at the lower end and 1 at the upper one.
  double fraction(double value) const { return (coordinate(value) - lower) / span(); }

  void include(double value);
  /// Adds this share of the span at each end, and gives an empty axis some span.
  void pad(double share);
  void widen_to(double new_span);
  /// At round values, about `count` of them with labels.
  std::vector<AxisTick> ticks(double count) const;
};

}  // namespace saltus::inline report
