#include "report/svg.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "report/markup.hpp"
#include "report/plot.hpp"

namespace saltus::inline report {
namespace {

// In pixels.
constexpr double width = 540, right = 520, top = 34, bottom = 304, letter = 7;

using Style = Series::Style;

struct Axis {
  bool logarithmic = false;
  double first = 0, last = 0;                  ///< The pixels of its ends.
  double lower = INFINITY, upper = -INFINITY;  ///< On a logarithmic axis, the powers of ten.

  bool shows(double value) const { return std::abs(value) < 1e300 && (!logarithmic || value > 0); }
  double coordinate(double value) const { return logarithmic ? std::log10(value) : value; }
  double span() const { return upper - lower; }
  double pixel(double value) const { return first + (coordinate(value) - lower) / span() * (last - first); }

  void include(const std::vector<double>& values) {
    for (const double value : values) {
      if (!shows(value)) continue;
      lower = std::min(lower, coordinate(value));
      upper = std::max(upper, coordinate(value));
    }
  }

  void widen_to(double new_span) {
    lower -= (new_span - span()) / 2;
    upper = lower + new_span;
  }

  void pad() {
    if (lower > upper) lower = upper = 0;
    const double size = std::max({std::abs(lower), std::abs(upper), logarithmic ? 1.0 : 0.0});
    // Differences this small are rounding, and would draw a constant as noise.
    widen_to(span() > std::max(1e-9 * size, 1e-290) ? 1.08 * span() : size > 1e-280 ? 0.2 * size : 2);
  }

  /// A few round values.
  std::vector<double> ticks() const {
    const bool decades = logarithmic && span() > 1.5;
    const double from = logarithmic && !decades ? std::pow(10.0, lower) : lower;
    const double to = logarithmic && !decades ? std::pow(10.0, upper) : upper;
    const double rough = std::max((to - from) / 5, decades ? 1.0 : 1e-300);
    const double unit = std::pow(10.0, std::floor(std::log10(rough)));
    const double step = unit * (rough < 1.45 * unit ? 1 : rough < 3.2 * unit ? 2 : rough < 7.1 * unit ? 5 : 10);
    std::vector<double> values;
    for (auto k = std::llround(std::ceil(from / step)); static_cast<double>(k) * step <= to; ++k) {
      const double at = static_cast<double>(k) * step;
      values.push_back(decades ? std::pow(10.0, at) : at);
    }
    std::erase_if(values, [this](double value) { return !shows(value); });
    return values;
  }
};

std::string label_of(double tick) { return fmt::format("{:.11g}", tick); }

std::string text(double x, double y, const char* anchor, const std::string& words, const char* attributes = "") {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\" fill=\"#222\" {}>{}</text>\n", x, y, anchor,
                     attributes, escape_markup(words));
}

std::string path(const std::string& commands, const std::string& attributes) {
  return fmt::format("<path d=\"{}\" {}/>\n", commands, attributes);
}

/// A point on its own is a line of no length, whose round ends show.
std::string through(const Axis& x, const Axis& y, const std::vector<double>& xs, const std::vector<double>& ys,
                    Style style = Style::line) {
  std::string commands;
  bool drawing = false;
  for (std::size_t i = 0; i < xs.size(); ++i) {
    const bool joined = std::exchange(drawing, x.shows(xs[i]) && y.shows(ys[i])) && style != Style::points;
    const char* form = !joined ? "M{:.1f} {:.1f}h0" : style == Style::steps ? "H{:.1f}V{:.1f}" : "L{:.1f} {:.1f}";
    if (drawing) commands += fmt::format(fmt::runtime(form), x.pixel(xs[i]), y.pixel(ys[i]));
  }
  return commands;
}

std::string curve(const std::string& line, const std::string& dots, const Series& series) {
  const auto pen = [&](double size) {
    return fmt::format(R"(stroke="{}" stroke-width="{}")", palette_color(series.color), size);
  };
  if (series.style == Style::dashed) return path(line, pen(1.3) + R"( stroke-dasharray="4 4.5")");
  const std::string points = path(dots, pen(series.y.size() > 200 ? 3 : 6));
  if (series.style == Style::points) return points;
  return path(line, pen(1.8)) + (series.style == Style::line_and_points ? points : "");
}

std::string axes(const Plot& plot, const Axis& x, const Axis& y) {
  std::string grid, labels;
  for (const double tick : x.ticks()) {
    grid += fmt::format("M{:.1f} {}V{}", x.pixel(tick), top, bottom);
    labels += text(x.pixel(tick), bottom + 17, "middle", label_of(tick));
  }
  for (const double tick : y.ticks()) {
    grid += fmt::format("M{} {:.1f}H{}", x.first, y.pixel(tick), right);
    labels += text(x.first - 6, y.pixel(tick) + 4, "end", label_of(tick));
  }
  return path(grid, R"(stroke="#e8eaed")") + labels +
         path(fmt::format("M{} {}V{}H{}", x.first, top, bottom, right), R"(stroke="#444")") +
         text((x.first + right) / 2, bottom + 36, "middle", plot.x_label) +
         text(-(top + bottom) / 2, 18, "middle", plot.y_label, "transform=\"rotate(-90)\"");
}

/// Moves `y` below it.
std::string legend(const Plot& plot, double left, double& y) {
  std::string markup;
  double x = width;
  for (const Series& series : plot.series) {
    if (series.label.empty()) continue;
    const double length = 42 + letter * static_cast<double>(series.label.size());
    if (x + length > width) std::tie(x, y) = std::pair(left, y + 18);
    markup += curve(fmt::format("M{} {}h22", x, y - 4), fmt::format("M{} {}h0", x + 11, y - 4), series) +
              text(x + 28, y, "start", series.label);
    x += length;
  }
  return markup;
}

}  // namespace

std::string to_svg(const Plot& plot, const std::vector<Stroke>& strokes, bool draws_axes) {
  const Plot thin = thinned(plot);
  Axis x{plot.log_x, width - right, right};
  Axis y{plot.log_y, bottom, top};
  for (const Series& series : thin.series) {
    x.include(series.x);
    y.include(series.y);
  }
  for (const Stroke& stroke : strokes) {
    if (!stroke.framed) continue;
    x.include(stroke.x);
    y.include(stroke.y);
  }
  x.pad();
  y.pad();
  for (const double tick : draws_axes ? y.ticks() : std::vector<double>()) {
    x.first = std::max(x.first, 42 + letter * static_cast<double>(label_of(tick).size()));
  }
  if (plot.equal_scales) {
    const double per_pixel = std::max(x.span() / (right - x.first), y.span() / (bottom - top));
    x.widen_to(per_pixel * (right - x.first));
    y.widen_to(per_pixel * (bottom - top));
  }

  std::string content;
  for (const Stroke& stroke : strokes) content += path(through(x, y, stroke.x, stroke.y), stroke.attributes);
  for (const double mark : plot.marks) {
    if (!x.shows(mark)) continue;
    content +=
        path(fmt::format("M{:.1f} {}V{}", x.pixel(mark), top, bottom), R"(stroke="#999" stroke-dasharray="1 3")");
  }
  for (const Series& series : thin.series) {
    content += curve(through(x, y, series.x, series.y, series.style), through(x, y, series.x, series.y, Style::points),
                     series);
  }
  double height = bottom + (draws_axes ? 38 : 0);
  const std::string keys = legend(thin, x.first, height);
  return fmt::format(R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}"
font-family="Helvetica, Arial, sans-serif" font-size="12.5" stroke-linecap="round" stroke-linejoin="round" fill="none">
<rect width="{0}" height="{1}" fill="#fff"/>
<clipPath id="area"><path d="M{2} {3}V{4}H{5}V{3}"/></clipPath>
{6}{7}<g clip-path="url(#area)">
{8}</g>
{9}</svg>
)svg",
                     width, height + 10, x.first, top, bottom, right,
                     text(x.first, 20, "start", plot.title, R"(font-weight="bold")"),
                     draws_axes ? axes(plot, x, y) : "", content, keys);
}

}  // namespace saltus::inline report
