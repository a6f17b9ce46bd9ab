// The derivative at zero of a function that may have noise, curvature and kinks, from stencils of several widths.
#pragma once

#include <cmath>
#include <functional>

namespace saltus::inline jobs {

/// The loss along a line. It gives NaN where there is no valid scene.
struct Line {
  std::function<double(double)> loss;
  double center = 0;       ///< loss(0)
  double size = 1;         ///< An offset as large as the variable itself.
  bool one_sided = false;  ///< Only offsets above zero are allowed.
  /// The height of the jumps that the time step leaves in the loss. A stencil between two of them would give a steady,
  /// wrong derivative, so none may be so narrow that this matters.
  double noise = 0;
};

struct DirectionalDerivative {
  double value = 0;
  double error = HUGE_VAL;
  double width = 0;            ///< The stencil reaches this far from zero.
  double jump = 0;             ///< The right derivative minus the left, if that did not shrink with the stencil.
  double variation = 0;        ///< How much the derivative changes nearby; the scale of a derivative at a minimum.
  double left = 0, right = 0;  ///< The one-sided differences.
};

/// The narrowest stencil that is ever used, as a share of Line::size.
inline constexpr double narrowest_stencil = 1e-9;

/// Narrows or widens the stencil until the error is below `precision` times the larger of the derivative and `scale`,
/// or until noise forbids it.
DirectionalDerivative measure_derivative(const Line& line, double precision, double scale);

/// The plain difference over one stencil, to repeat a measurement at another step.
double difference_quotient(const Line& line, double width);

}  // namespace saltus::inline jobs
