#include "report/figure.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/markup.hpp"

namespace saltus::inline report {
namespace {

// In pixels. At a journal's column width of 85 mm the text is 6 pt.
constexpr double figure_width = 520;
constexpr double area_height = 270;
constexpr double letter_width = 7;
constexpr double legend_row = 18;
constexpr std::size_t most_keys = 24;

using Style = Series::Style;

std::string stroke(const std::string& path, const std::string& color, Style style) {
  if (style == Style::points || path.empty()) return "";
  return fmt::format(R"(<path d="{}" fill="none" stroke="{}" stroke-width="{}" stroke-linejoin="round"{}/>)"
                     "\n",
                     path, color, style == Style::dashed ? 1.3 : 1.8,
                     style == Style::dashed ? R"( stroke-dasharray="5 3.5")" : "");
}

/// Adds the points after `first`, up to `last`, that make a visible difference (Douglas and Peucker).
void add_corners(const std::vector<Figure::Pixel>& points, std::size_t first, std::size_t last, std::string& path) {
  const auto [x0, y0] = points[first];
  const double dx = points[last][0] - x0;
  const double dy = points[last][1] - y0;
  std::size_t farthest = first;
  double largest = 0.08;  // Pixels.
  for (std::size_t i = first + 1; i < last; ++i) {
    const auto [x, y] = points[i];
    const double share = std::clamp(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy + 1e-12), 0.0, 1.0);
    const double distance = std::hypot(x - x0 - share * dx, y - y0 - share * dy);
    if (distance > largest) std::tie(farthest, largest) = std::pair(i, distance);
  }
  if (farthest == first) {
    path += fmt::format("L{:.1f} {:.1f}", points[last][0], points[last][1]);
    return;
  }
  add_corners(points, first, farthest, path);
  add_corners(points, farthest, last, path);
}

std::string polyline(const std::vector<Figure::Pixel>& points) {
  constexpr std::size_t stretch = 256;  // Bounds the time and the depth that a noisy series takes.
  std::string path = fmt::format("M{:.1f} {:.1f}", points[0][0], points[0][1]);
  for (std::size_t first = 0; first + 1 < points.size(); first += stretch) {
    add_corners(points, first, std::min(first + stretch, points.size() - 1), path);
  }
  return path;
}

std::string dot(const Figure::Pixel& at, const std::string& color, double radius) {
  return fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}"/>)", at[0], at[1], radius, color);
}

std::string text(double x, double y, const char* anchor, const std::string& markup, const std::string& more = "") {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\"{}>{}</text>\n", x, y, anchor, more, markup);
}

double widest(const std::vector<AxisTick>& ticks) {
  double width = 0;
  for (const AxisTick& tick : ticks) width = std::max(width, tick.width * letter_width);
  return width;
}

/// Smaller type for a text that would not fit.
std::string font_size(const std::string& words, double size, double room) {
  const double fitting = room / (0.54 * static_cast<double>(std::max<std::size_t>(words.size(), 1)));
  return fmt::format(R"( font-size="{:.1f}")", std::clamp(fitting, 8.0, size));
}

}  // namespace

Figure::Figure(const Plot& plot, const PlotAxis& x, const PlotAxis& y, bool draw_axes)
    : title_(plot.title), x_label_(plot.x_label), y_label_(plot.y_label), x_(x), y_(y), draw_axes_(draw_axes) {
  top_ = title_.empty() ? 12 : 34;
  right_ = figure_width - (draw_axes ? 20 : 12);
  const auto margin = [&] { return draw_axes ? widest(y_ticks_) + (y_label_.empty() ? 16 : 36) : 12; };
  y_ticks_ = y_.ticks(5.5);
  left_ = margin();
  double height = area_height;
  if (plot.equal_scales) {
    left_ += draw_axes ? letter_width : 0;  // Widening the axis may add a minus sign.
    const double width = right_ - left_;
    height = std::clamp(width * y_.span() / x_.span(), 150.0, area_height + 40);
    const double units_per_pixel = std::max(x_.span() / width, y_.span() / height);
    x_.widen_to(units_per_pixel * width);
    y_.widen_to(units_per_pixel * height);
    y_ticks_ = y_.ticks(height / 60);
  }
  bottom_ = top_ + height;
  x_ticks_ = x_.ticks(7);
  if (widest(x_ticks_) > 40) x_ticks_ = x_.ticks(4);
}

Figure::Pixel Figure::pixel(double x, double y) const {
  return {left_ + x_.fraction(x) * (right_ - left_), bottom_ - y_.fraction(y) * (bottom_ - top_)};
}

void Figure::add_curve(const std::vector<double>& x, const std::vector<double>& y, const std::string& color,
                       Style style) {
  const auto x_at = [&](std::size_t i) { return x.empty() ? static_cast<double>(i) : x[i]; };
  const auto shown = [&](std::size_t i) { return i < y.size() && x_.can_show(x_at(i)) && y_.can_show(y[i]); };
  std::string path, dots;
  std::vector<Pixel> run;
  for (std::size_t i = 0; i < y.size(); ++i) {
    if (!shown(i)) continue;
    const Pixel at = pixel(x_at(i), y[i]);
    // A step narrower than a pixel would only roughen the line.
    if (style == Style::steps && !run.empty() && at[0] - run.back()[0] > 1) run.push_back({at[0], run.back()[1]});
    run.push_back(at);
    if (has_points(style) || (run.size() == 1 && !shown(i + 1))) dots += dot(at, color, y.size() > 200 ? 1.5 : 3);
    if (!shown(i + 1)) path += polyline(std::exchange(run, {}));
  }
  content_ += stroke(path, color, style) + dots;
}

std::string Figure::grid() const {
  std::string path;
  for (const AxisTick& tick : x_ticks_) {
    if (!tick.label.empty()) path += fmt::format("M{:.1f} {:.1f}V{:.1f}", pixel(tick.at, 1)[0], top_, bottom_);
  }
  for (const AxisTick& tick : y_ticks_) {
    if (!tick.label.empty()) path += fmt::format("M{:.1f} {:.1f}H{:.1f}", left_, pixel(1, tick.at)[1], right_);
  }
  return fmt::format("<path d=\"{}\" fill=\"none\" stroke=\"#e8eaed\" stroke-width=\"0.8\"/>\n", path);
}

std::string Figure::frame_and_labels() const {
  std::string path = fmt::format("M{:.1f} {:.1f}V{:.1f}H{:.1f}", left_, top_, bottom_, right_);
  std::string labels;
  for (const AxisTick& tick : x_ticks_) {
    const double x = pixel(tick.at, 1)[0];
    path += fmt::format("M{:.1f} {:.1f}v{}", x, bottom_, tick.label.empty() ? 2.5 : 4.5);
    if (!tick.label.empty()) labels += text(x, bottom_ + 19, "middle", tick.label);
  }
  for (const AxisTick& tick : y_ticks_) {
    const double y = pixel(1, tick.at)[1];
    path += fmt::format("M{:.1f} {:.1f}h-{}", left_, y, tick.label.empty() ? 2.5 : 4.5);
    if (!tick.label.empty()) labels += text(left_ - 8, y + 4.3, "end", tick.label);
  }
  labels += text((left_ + right_) / 2, bottom_ + 38, "middle", escape_markup(x_label_),
                 font_size(x_label_, 13, right_ - left_));
  labels += text(-(top_ + bottom_) / 2, 18, "middle", escape_markup(y_label_),
                 font_size(y_label_, 13, bottom_ - top_ + 30) + R"svg( transform="rotate(-90)")svg");
  return fmt::format("<path d=\"{}\" fill=\"none\" stroke=\"#444\" stroke-width=\"0.9\"/>\n{}", path, labels);
}

std::string Figure::legend(double& y) const {
  std::string markup;
  double x = right_;
  for (std::size_t k = 0; k < std::min(keys_.size(), most_keys); ++k) {
    const Key& key = keys_[k];
    const double width = 44 + 0.92 * letter_width * static_cast<double>(key.label.size());
    if (x + width > right_ + 24) {
      x = left_;
      y += legend_row;
    }
    markup += stroke(fmt::format("M{:.1f} {:.1f}h22", x, y - 4), key.color, key.style);
    if (has_points(key.style)) markup += dot({x + 11, y - 4}, key.color, 3);
    markup += text(x + 28, y, "start", escape_markup(key.label));
    x += width;
  }
  return markup;
}

std::string Figure::svg() const {
  double y = bottom_ + (!draw_axes_ ? 0 : x_label_.empty() ? 22 : 41);
  const std::string keys = legend(y);
  const std::string title = escape_markup(title_);
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1:.0f}" viewBox="0 0 {0} {1:.0f}" role="img" )"
      R"(font-family="Helvetica, Arial, sans-serif" font-size="12.5" fill="#222">)"
      "\n<title>{2}</title>\n<rect width=\"{0}\" height=\"{1:.0f}\" fill=\"#fff\"/>\n{3}{4}{5}{6}{7}</svg>\n",
      figure_width, y + 10, title,
      text(left_, 20, "start", title, font_size(title_, 14, right_ - left_) + R"( font-weight="bold")"),
      draw_axes_ ? grid() : "", content_, draw_axes_ ? frame_and_labels() : "", keys);
}

}  // namespace saltus::inline report
