// A motion in one still picture: the paths, with the outlines of the shapes at the start, on the way and at the end.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "report/motion.hpp"
#include "report/plot.hpp"
#include "report/svg.hpp"

namespace saltus::inline report {
namespace {

using Point = Vec3<double>;

constexpr int outline_directions = 48;
/// Of more solids than this, only the first and last pose are drawn. Of more balls on one model, only the centres.
constexpr std::size_t most_solids = 40;

/// The point of a solid that lies farthest along `d`, in its own axes.
Point support(const Visual& look, const Point& d) {
  const Point& half = look.shape.half;
  const auto scaled = [](const Point& a, const Point& b) { return Point{a.x * b.x, a.y * b.y, a.z * b.z}; };
  const auto unit = [](const Point& a) { return a / std::max(norm(a), 1e-300); };
  const Point corner{std::copysign(half.x, d.x), std::copysign(half.y, d.y), std::copysign(half.z, d.z)};
  if (look.mesh) {
    const std::vector<float>& v = look.mesh->vertices;
    Point best;
    for (std::size_t i = 0; i < v.size(); i += 3) {
      const Point vertex = scaled(look.scale, {v[i], v[i + 1], v[i + 2]});
      if (i == 0 || dot(vertex - best, d) > 0) best = vertex;
    }
    return best;
  }
  if (look.shape.kind == ShapeKind::box) return corner;
  if (look.shape.kind == ShapeKind::ellipsoid) return scaled(half, unit(scaled(half, d)));
  const Point round = look.shape.radius * unit(look.shape.kind == ShapeKind::cylinder ? Point{0, d.y, d.z} : d);
  return look.shape.kind == ShapeKind::sphere ? round : round + Point{corner.x, 0, 0};
}

/// An orthographic view, from where the page's camera starts.
class Drawing {
 public:
  explicit Drawing(const DrawnMotion& motion) : motion_(motion) {
    if (motion.planar()) return;
    Point first, vertical;
    first[motion.up == 0 ? 1 : 0] = vertical[motion.up] = 1;
    right_ = std::cos(0.5) * first + std::sin(0.5) * cross(vertical, first);
    up_ = std::cos(0.4) * vertical + std::sin(0.4) * cross(vertical, right_);
  }

  std::string svg() {
    Plot plot{.title = "Paths", .x_label = "x (m)", .y_label = "y (m)", .equal_scales = true};
    const Animation& after = motion_.after.animation;
    const std::size_t last = after.time.size() - 1;
    add_solids(after, 0, 1, false);
    if (motion_.before) {
      add_pose(motion_.before->animation, SIZE_MAX, 0.15);
      for (const auto& [name, trail] : motion_.before->trails) {
        plot.series.push_back(series("", trail, Series::Style::dashed, motion_.color_of(name)));
      }
    }
    const std::size_t poses = after.lines.size() > 100 || after.solids.size() > most_solids ? 1 : 6;
    for (std::size_t k = 0; k < poses; ++k) add_pose(after, k * last / poses, k == 0 ? 0.35 : 0.2);
    add_pose(after, last, 1);
    for (const auto& [name, trail] : motion_.after.trails) {
      plot.series.push_back(series(name, trail, Series::Style::line, motion_.color_of(name)));
    }
    if (motion_.before) plot.series.push_back({"first guess", {}, {}, Series::Style::dashed, black});
    if (!motion_.goals.empty()) plot.series.push_back(series("target", motion_.goals, Series::Style::points, black));
    for (const Animation::Solid& solid : after.solids) {
      if (solid.look.shape.kind == ShapeKind::plane) add_plane(placed(solid, after.bodies[solid.bodies[0]].at(0)));
    }
    return to_svg(plot, strokes_, motion_.planar());
  }

 private:
  static Shape<double> placed(const Animation::Solid& solid, const Animation::Pose& body) {
    Shape<double> shape = solid.look.shape;
    shape.position = body.position + body.orientation.matrix() * shape.position;
    shape.rotation = body.orientation.matrix() * shape.rotation;
    return shape;
  }

  Series series(std::string label, const std::vector<Point>& points, Series::Style style, int color) {
    Series flat{std::move(label), {}, {}, style, color};
    for (const Point& point : points) {
      flat.x.push_back(dot(point, right_));
      flat.y.push_back(dot(point, up_));
      if (!std::isnan(point.x)) drawn_.push_back(point);
    }
    return flat;
  }

  Stroke stroke(const std::vector<Point>& points, std::string attributes) {
    Series flat = series("", points, {}, 0);
    return {std::move(attributes), std::move(flat.x), std::move(flat.y)};
  }

  /// Under all else: in a planar scene its solid side, and in space the part of it that lies under the motion.
  void add_plane(const Shape<double>& plane) {
    std::array<double, 2> lower{INFINITY, INFINITY}, upper{-INFINITY, -INFINITY};
    for (const Point& point : drawn_) {
      for (std::size_t k = 0; k < 2; ++k) {
        lower[k] = std::min(lower[k], dot(point - plane.position, plane.rotation.column(k)));
        upper[k] = std::max(upper[k], dot(point - plane.position, plane.rotation.column(k)));
      }
    }
    const double margin = (motion_.planar() ? 100 : 0.1) * std::max(upper[0] - lower[0], upper[1] - lower[1]);
    Stroke patch{R"(fill="#c9cfd7" fill-opacity="0.4" stroke="#8a929c")", {}, {}, !motion_.planar()};
    for (const int corner : {0, 1, 3, 2, 0}) {
      const double u = corner % 2 == 0 ? lower[0] - margin : upper[0] + margin;
      const double v = corner < 2 ? lower[1] - margin : upper[1] + margin;
      const Point point =
          plane.position + plane.rotation * (motion_.planar() ? Point{u, 0, std::min(v, 0.0)} : Point{u, v, 0});
      patch.x.push_back(dot(point, right_));
      patch.y.push_back(dot(point, up_));
    }
    strokes_.insert(strokes_.begin(), std::move(patch));
  }

  void add_solids(const Animation& animation, std::size_t instant, double opacity, bool moving) {
    for (const Animation::Solid& solid : animation.solids) {
      if (solid.covered || solid.look.shape.kind == ShapeKind::plane || solid.bodies.size() > most_solids) continue;
      for (const std::size_t index : solid.bodies) {
        const Animation::Body& body = animation.bodies[index];
        if (body.moves != moving) continue;
        const Shape<double> shape = placed(solid, body.at(instant));
        std::vector<Point> outline;
        for (int k = 0; k <= outline_directions; ++k) {
          const double angle = 2 * std::numbers::pi * (k + 0.5) / outline_directions;
          const Point direction = shape.rotation.transposed_times(std::cos(angle) * right_ + std::sin(angle) * up_);
          const Point point = shape.position + shape.rotation * support(solid.look, direction);
          if (outline.empty() || norm(point - outline.back()) > 0) outline.push_back(point);
        }
        strokes_.push_back(stroke(outline, fmt::format(R"(stroke="{0}" fill="{0}" fill-opacity="0.55" opacity="{1}")",
                                                       palette_color(motion_.color_of(body.name)), opacity)));
      }
    }
  }

  void add_pose(const Animation& animation, std::size_t instant, double opacity) {
    add_solids(animation, instant, opacity, true);
    const Point lift{NAN, NAN, NAN};
    const auto place = [&](std::size_t body) { return animation.bodies[body].at(instant).position; };
    std::map<std::string, std::vector<Point>> lines, dots;  // By name.
    const auto add = [&](auto& to, std::size_t body, std::initializer_list<Point> points) {
      std::vector<Point>& all = to[animation.bodies[body].name];
      all.insert(all.end(), points);
    };
    for (const auto& [from, to] : animation.lines) add(lines, from, {place(from), place(to), lift});
    const bool dense = animation.lines.size() > 400;
    for (std::size_t body = 0; body < animation.bodies.size() && !dense; ++body) {
      if (animation.bodies[body].marked) add(dots, body, {place(body), lift});
    }
    for (const Animation::Solid& solid : animation.solids) {
      for (const std::size_t body : solid.bodies) {
        if (solid.bodies.size() > most_solids && !dense) add(dots, body, {place(body), lift});
      }
    }
    const auto draw = [&](const auto& all, double width) {
      for (const auto& [name, points] : all) {
        strokes_.push_back(stroke(points, fmt::format(R"(stroke="{}" stroke-width="{}" opacity="{}")",
                                                      palette_color(motion_.color_of(name)), width, opacity)));
      }
    };
    draw(lines, dense ? 0.35 : animation.lines.size() > 20 ? 1 : 2);
    draw(dots, animation.bodies.size() > 40 ? 3 : 5.5);
  }

  const DrawnMotion& motion_;
  Point right_{1, 0, 0}, up_{0, 1, 0};
  std::vector<Stroke> strokes_;
  std::vector<Point> drawn_;
};

}  // namespace

std::string paths_svg(const DrawnMotion& motion) { return Drawing(motion).svg(); }

}  // namespace saltus::inline report
