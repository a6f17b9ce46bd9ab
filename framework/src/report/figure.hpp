// What every SVG figure has round its content: title, axes and legend.
#pragma once

#include <array>
#include <saltus/report.hpp>
#include <string>
#include <vector>

#include "report/axis.hpp"

namespace saltus::inline report {

class Figure {
 public:
  using Pixel = std::array<double, 2>;

  struct Key {
    std::string label, color;
    Series::Style style = Series::Style::line;
  };

  /// Takes the title, the labels and `equal_scales` from `plot`. The axes are padded already.
  Figure(const Plot& plot, const PlotAxis& x, const PlotAxis& y, bool draw_axes = true);

  const PlotAxis& x() const { return x_; }
  const PlotAxis& y() const { return y_; }
  Pixel pixel(double x, double y) const;
  double pixels_per_unit() const { return (right_ - left_) / x_.span(); }

  void add(const std::string& markup) { content_ += markup; }
  void add_curve(const std::vector<double>& x, const std::vector<double>& y, const std::string& color,
                 Series::Style style);
  void add_key(Key key) { keys_.push_back(std::move(key)); }

  std::string svg() const;

 private:
  std::string grid() const;
  std::string frame_and_labels() const;
  /// Moves `y` below it.
  std::string legend(double& y) const;

  std::string title_, x_label_, y_label_;
  PlotAxis x_, y_;
  bool draw_axes_;
  double left_, right_, top_, bottom_;
  std::vector<AxisTick> x_ticks_, y_ticks_;
  std::string content_;
  std::vector<Key> keys_;
};

inline bool has_points(Series::Style style) {
  return style == Series::Style::points || style == Series::Style::line_and_points;
}

/// A figure that stands alone, in black on white. Throws InputError if a series' x and y differ in length.
SALTUS_API std::string to_svg(const Plot& plot);

}  // namespace saltus::inline report
