// A plot as a file that stands alone, in black on white.
#pragma once

#include <saltus/report.hpp>

namespace saltus::inline report {

/// A line or a polygon under the curves, in the plot's own coordinates. NaN lifts the pen.
struct Stroke {
  std::string attributes;  ///< Markup.
  std::vector<double> x, y;
  bool framed = true;  ///< The axes make room for it. Otherwise it is cut off at them.
};

/// Draws thinned(plot).
SALTUS_API std::string to_svg(const Plot& plot, const std::vector<Stroke>& strokes = {}, bool draws_axes = true);

}  // namespace saltus::inline report
