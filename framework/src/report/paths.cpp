// A motion in one still picture: the paths, with the shapes at the start, on the way and at the end.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/figure.hpp"
#include "report/motion.hpp"

namespace saltus::inline report {
namespace {

using Point = Animation::Point;
using Solid = Animation::Solid;

// The same view as the page starts with, in radians.
constexpr double azimuth = 0.5;
constexpr double elevation = 0.4;
constexpr std::size_t most_solids_repeated = 24;
constexpr std::size_t most_keys = 8;

double dot(const Point& a, const Point& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
Point along(const Point& from, const Point& direction, double length) {
  return {from[0] + length * direction[0], from[1] + length * direction[1], from[2] + length * direction[2]};
}
double height_over(const Solid& plane, const Point& point) {
  return dot(along(point, plane.position[0], -1), plane.axes[0][2]);
}

template <class Item>
const Item& at_frame(const std::vector<Item>& items, std::size_t frame) {
  return items[std::min(frame, items.size() - 1)];
}

/// An orthographic view.
struct View {
  Point right{1, 0, 0}, up{0, 1, 0}, toward{0, 0, 1};

  explicit View(const DrawnMotion& motion) {
    if (motion.planar()) return;
    // `first` runs across the screen and `second` into it: x and y if z is up, x and -z if y is.
    Point first{}, second{}, vertical{};
    first[motion.up == 0 ? 1 : 0] = 1;
    second[motion.up == 2 ? 1 : 2] = motion.up == 1 ? -1 : 1;
    vertical[motion.up] = 1;
    right = along(along({}, first, std::cos(azimuth)), second, std::sin(azimuth));
    const Point away = along(along({}, first, -std::sin(azimuth)), second, std::cos(azimuth));
    up = along(along({}, vertical, std::cos(elevation)), away, std::sin(elevation));
    toward = along(along({}, vertical, std::sin(elevation)), away, -std::cos(elevation));
  }
};

/// The points whose hull, grown by the radius, is the solid. For a box, bit k of the index picks the side of axis k.
std::vector<Point> corners_of(const Solid& solid, std::size_t frame) {
  std::vector<Point> corners = {at_frame(solid.position, frame)};
  for (int axis = 0; axis < (solid.kind == "box" ? 3 : solid.kind == "capsule" ? 1 : 0); ++axis) {
    const Point& direction = at_frame(solid.axes, frame)[axis];
    for (std::size_t k = 0, count = corners.size(); k < count; ++k) {
      corners.push_back(along(corners[k], direction, solid.half[axis]));
      corners[k] = along(corners[k], direction, -solid.half[axis]);
    }
  }
  return corners;
}

/// Calls visit(point, radius) for all that a take covers.
template <class Visit>
void visit_extent(const Animation& animation, const Visit& visit) {
  for (const Solid& solid : animation.solids) {
    for (std::size_t frame = 0; frame < solid.position.size() && solid.kind != "plane"; ++frame) {
      for (const Point& corner : corners_of(solid, frame)) visit(corner, solid.kind == "box" ? 0 : solid.radius);
    }
  }
  for (const Animation::Marker& marker : animation.markers) {
    for (const Point& point : marker.position) visit(point, 0);
  }
}

class Drawing {
 public:
  explicit Drawing(const DrawnMotion& motion) : motion_(motion), view_(motion), figure_(framed()) {}

  std::string svg() {
    const Animation& after = motion_.after.animation;
    for (const Solid& solid : after.solids) {
      if (solid.kind == "plane") motion_.planar() ? draw_half_plane(solid) : draw_patch(solid);
    }
    draw_solids(after, 0, true, 1);
    if (motion_.before) {
      const Animation& before = motion_.before->animation;
      draw_paths(*motion_.before, Series::Style::dashed);
      draw_pose(before, before.time.size() - 1, 0.15);
    }
    const std::size_t last = after.time.size() - 1;
    const std::size_t ghosts = after.lines.size() > 100 || after.solids.size() > most_solids_repeated ? 1 : 6;
    for (std::size_t k = 0; k < ghosts; ++k) draw_pose(after, k * last / ghosts, k == 0 ? 0.35 : 0.2);
    draw_paths(motion_.after, Series::Style::line);
    draw_pose(after, last, 1);
    for (const Point& goal : motion_.goals) {
      figure_.add(
          fmt::format(R"(<path d="M{}m-5 -5l10 10m0 -10l-10 10" stroke="#111" stroke-width="1.6"/>)", at(goal)));
    }
    for (std::size_t k = 0; k < std::min(motion_.owners.size(), most_keys); ++k) {
      figure_.add_key({motion_.owners[k], motion_.color_of(motion_.owners[k])});
    }
    if (motion_.before) figure_.add_key({"before", "#666", Series::Style::dashed});
    return figure_.svg();
  }

 private:
  template <class Visit>
  void visit_all(const Visit& visit) const {
    visit_extent(motion_.after.animation, visit);
    if (motion_.before) visit_extent(motion_.before->animation, visit);
    for (const Point& goal : motion_.goals) visit(goal, 0);
  }

  /// The corners of the part of a plane that lies under the motion.
  std::vector<Point> patch_of(const Solid& plane) const {
    const auto& axes = plane.axes[0];
    std::array<PlotAxis, 2> range;
    visit_all([&](const Point& point, double radius) {
      for (int k = 0; k < 2; ++k) {
        for (const double side : {-radius, radius})
          range[k].include(dot(along(point, plane.position[0], -1), axes[k]) + side);
      }
    });
    for (PlotAxis& side : range) side.pad(0.08);
    for (PlotAxis& side : range) side.widen_to(std::max(side.span(), 0.5 * std::max(range[0].span(), range[1].span())));
    const auto corner = [&](double u, double v) { return along(along(plane.position[0], axes[0], u), axes[1], v); };
    return {corner(range[0].lower, range[1].lower), corner(range[0].upper, range[1].lower),
            corner(range[0].upper, range[1].upper), corner(range[0].lower, range[1].upper)};
  }

  Figure framed() const {
    PlotAxis x, y;
    const auto include = [&](const Point& point, double radius) {
      for (const double side : {-radius, radius}) {
        x.include(dot(point, view_.right) + side);
        y.include(dot(point, view_.up) + side);
      }
    };
    visit_all(include);
    for (const Solid& solid : motion_.after.animation.solids) {
      if (solid.kind != "plane" || motion_.planar()) continue;
      for (const Point& corner : patch_of(solid)) include(corner, 0);
    }
    const double size = std::max({x.span(), y.span(), 0.0});
    for (PlotAxis* axis : {&x, &y}) {
      if (size > 0) axis->widen_to(axis->span() + size * (motion_.planar() ? 0.1 : 0.02));
      axis->pad(0);
    }
    return {Plot{.title = "Paths", .x_label = "x (m)", .y_label = "y (m)", .equal_scales = true}, x, y,
            motion_.planar()};
  }

  std::string at(const Point& point) const {
    const Figure::Pixel pixel = figure_.pixel(dot(point, view_.right), dot(point, view_.up));
    return fmt::format("{:.1f} {:.1f}", pixel[0], pixel[1]);
  }

  std::string through(const std::vector<Point>& points) const {
    std::string path;
    for (const Point& point : points) path += (path.empty() ? "M" : "L") + at(point);
    return path;
  }

  void draw_half_plane(const Solid& plane) {
    const PlotAxis& x = figure_.x();
    const PlotAxis& y = figure_.y();
    const std::array<Point, 4> window = {
        {{x.lower, y.lower}, {x.upper, y.lower}, {x.upper, y.upper}, {x.lower, y.upper}}};
    std::vector<Point> inside, surface;
    for (std::size_t k = 0; k < 4; ++k) {
      const Point& from = window[k];
      const Point& to = window[(k + 1) % 4];
      const double first = height_over(plane, from);
      const double second = height_over(plane, to);
      if (first < 0) inside.push_back(from);
      if ((first < 0) == (second < 0)) continue;
      surface.push_back(along(from, along(to, from, -1), first / (first - second)));
      inside.push_back(surface.back());
    }
    if (surface.empty()) return;
    figure_.add(fmt::format(R"(<path d="{}Z" fill="#e4e7eb"/><path d="{}" stroke="#6b7480" stroke-width="1.3"/>)",
                            through(inside), through(surface)));
  }

  void draw_patch(const Solid& plane) {
    const std::vector<Point> corner = patch_of(plane);
    std::string lines;
    for (int side = 0; side < 2; ++side) {
      for (int k = 1; k < 8; ++k) {
        const Point shift = along(corner[side + 1], corner[side], -1);
        lines += through({along(corner[side], shift, k / 8.0), along(corner[(side + 3) % 4], shift, k / 8.0)});
      }
    }
    figure_.add(
        fmt::format(R"(<path d="{}Z{}" fill="#dfe3e8" fill-opacity="0.5" stroke="#c3c9d1" stroke-width="0.7"/>)",
                    through(corner), lines));
  }

  std::string box_markup(const Solid& box, std::size_t frame, const char* color) const {
    const std::vector<Point> corner = corners_of(box, frame);
    std::string markup;
    for (int axis = 0; axis < 3; ++axis) {
      const Point& normal = at_frame(box.axes, frame)[axis];
      const double facing = dot(normal, view_.toward);
      if (std::abs(facing) < 1e-9) continue;
      const int base = facing > 0 ? 1 << axis : 0;
      const int u = 1 << (axis + 1) % 3;
      const int v = 1 << (axis + 2) % 3;
      const double light = 0.35 + 0.25 * dot(normal, view_.up) * (facing > 0 ? 1 : -1);
      markup +=
          fmt::format(R"(<path d="{0}Z" fill="{1}"/><path d="{0}Z" fill="#fff" fill-opacity="{2:.2f}" )"
                      R"(stroke="{1}" stroke-linejoin="round"/>)",
                      through({corner[base], corner[base + u], corner[base + u + v], corner[base + v]}), color, light);
    }
    return markup;
  }

  /// A sphere or a capsule is a line with round ends.
  std::string round_markup(const Solid& solid, std::size_t frame, const char* color) const {
    const std::vector<Point> ends = corners_of(solid, frame);
    const double width = std::max(2 * solid.radius * figure_.pixels_per_unit(), 4.0);
    // A dot needs some length to be drawn. On a line, that stub would put a corner in place of the cap.
    const std::string line =
        through({ends.front(), ends.back()}) + (at(ends.front()) == at(ends.back()) ? "h0.01" : "");
    return fmt::format(R"(<g stroke-linecap="round"><path d="{0}" stroke="{1}" stroke-width="{2:.1f}"/>)"
                       R"(<path d="{0}" stroke="#fff" stroke-opacity="0.35" stroke-width="{3:.1f}"/></g>)",
                       line, color, width, width - 2);
  }

  void draw_solids(const Animation& animation, std::size_t frame, bool fixed, double opacity) {
    std::vector<const Solid*> solids;
    for (const Solid& solid : animation.solids) {
      if (solid.fixed == fixed && solid.kind != "plane") solids.push_back(&solid);
    }
    const auto depth = [&](const Solid* solid) { return dot(at_frame(solid->position, frame), view_.toward); };
    std::stable_sort(solids.begin(), solids.end(), [&](auto* a, auto* b) { return depth(a) < depth(b); });
    std::string markup;
    for (const Solid* solid : solids) {
      const char* color = motion_.color_of(solid->name);
      markup += solid->kind == "box" ? box_markup(*solid, frame, color) : round_markup(*solid, frame, color);
    }
    figure_.add(fmt::format("<g opacity=\"{}\">{}</g>\n", opacity, markup));
  }

  void draw_pose(const Animation& animation, std::size_t frame, double opacity) {
    const auto place = [&](std::size_t marker) { return animation.markers[marker].position[frame]; };
    std::map<std::string, std::string> lines, dots;  // By colour.
    for (const auto& [from, to] : animation.lines) {
      lines[motion_.color_of(animation.markers[from].name)] += through({place(from), place(to)});
    }
    const bool dense = animation.lines.size() > 400;
    for (std::size_t k = 0; k < animation.markers.size() && !dense; ++k) {
      dots[motion_.color_of(animation.markers[k].name)] += "M" + at(place(k)) + "h0.01";
    }
    const auto draw = [&](const std::map<std::string, std::string>& paths, double width) {
      for (const auto& [color, path] : paths) {
        figure_.add(fmt::format(R"(<path d="{}" stroke="{}" stroke-width="{}" stroke-linecap="round" opacity="{}"/>)",
                                path, color, width, opacity));
      }
    };
    draw(lines, dense ? 0.35 : animation.lines.size() > 20 ? 1 : 2);
    draw(dots, animation.markers.size() > 40 ? 3 : 5.5);
    draw_solids(animation, frame, false, opacity);
  }

  void draw_paths(const DrawnMotion::Take& take, Series::Style style) {
    for (const auto& [owner, points] : take.trails) {
      std::vector<double> x, y;
      for (const Point& point : points) {
        x.push_back(dot(point, view_.right));
        y.push_back(dot(point, view_.up));
      }
      figure_.add_curve(x, y, motion_.color_of(owner), style);
    }
  }

  const DrawnMotion& motion_;
  View view_;
  Figure figure_;
};

}  // namespace

std::string paths_svg(const DrawnMotion& motion) { return Drawing(motion).svg(); }

}  // namespace saltus::inline report
