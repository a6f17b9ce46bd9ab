// A Plot as a Figure.
#include <fmt/format.h>

#include <cmath>

#include "report/figure.hpp"
#include "report/markup.hpp"

namespace saltus::inline report {

std::string to_svg(const Plot& plot) {
  PlotAxis x{.logarithmic = plot.log_x};
  PlotAxis y{.logarithmic = plot.log_y};
  bool any_points = false;
  for (const Series& series : plot.series) {
    if (!series.x.empty() && series.x.size() != series.y.size()) {
      throw InputError(fmt::format("the plot '{}' has a series with {} values of x and {} of y", plot.title,
                                   series.x.size(), series.y.size()));
    }
    any_points = any_points || has_points(series.style);
    for (std::size_t i = 0; i < series.y.size(); ++i) {
      const double at = series.x.empty() ? static_cast<double>(i) : series.x[i];
      x.include(at);
      if (x.can_show(at)) y.include(series.y[i]);
    }
  }
  x.pad(any_points || plot.equal_scales ? 0.04 : 0);
  y.pad(0.05);

  Figure figure(plot, x, y);
  for (const double mark : plot.marks) {
    if (!x.can_show(mark) || x.fraction(mark) < 0 || x.fraction(mark) > 1) continue;
    const double top = plot.log_y ? std::pow(10.0, figure.y().upper) : figure.y().upper;
    const double bottom = plot.log_y ? std::pow(10.0, figure.y().lower) : figure.y().lower;
    figure.add(fmt::format(R"(<path d="M{:.1f} {:.1f}V{:.1f}" stroke="#999" stroke-dasharray="1.5 2.5"/>)",
                           figure.pixel(mark, top)[0], figure.pixel(mark, top)[1], figure.pixel(mark, bottom)[1]));
  }
  for (std::size_t k = 0; k < plot.series.size(); ++k) {
    const Series& series = plot.series[k];
    const char* color = palette_color(series.color < 0 ? k : series.color);
    figure.add_curve(series.x, series.y, color, series.style);
    if (!series.label.empty()) figure.add_key({series.label, color, series.style});
  }
  return figure.svg();
}

}  // namespace saltus::inline report
