#include "mesh/convex_mesh.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "mesh/qhull.hpp"

namespace saltus {
namespace {

using Point = Vec3<double>;

/// Shares of the bounding box's half diagonal. Files hold about seven digits, so a flat face comes slightly bent.
constexpr double coplanar = 3e-7;
constexpr double least_thickness = 1e-5;

struct Bounds {
  Point center, half;
};

Bounds bounds_of(std::span<const Point> points) {
  Bounds bounds;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto [low, high] = std::ranges::minmax(points, {}, [&](const Point& point) { return point[axis]; });
    bounds.center[axis] = 0.5 * (high[axis] + low[axis]);
    bounds.half[axis] = 0.5 * (high[axis] - low[axis]);
  }
  return bounds;
}

/// Takes out of the points their two longest directions, and sees what is left.
bool is_flat(std::vector<Point> points, double thickness) {
  const Point origin = points[0];
  for (Point& point : points) point -= origin;
  for (int direction = 0; direction < 3; ++direction) {
    const Point longest = std::ranges::max(points, {}, [](const Point& point) { return dot(point, point); });
    if (!(norm(longest) > thickness)) return true;
    for (Point& point : points) point -= (dot(point, longest) / dot(longest, longest)) * longest;
  }
  return false;
}

/// Whether each side of a triangle is matched by one that runs the other way.
bool is_closed(const Mesh& mesh) {
  std::vector<std::uint64_t> forth, back;
  for (const std::array<std::uint32_t, 3>& triangle : mesh.triangles) {
    for (std::size_t i = 0; i < 3; ++i) {
      const std::uint64_t from = triangle[i], to = triangle[(i + 1) % 3];
      forth.push_back(from << 32U | to);
      back.push_back(to << 32U | from);
    }
  }
  std::ranges::sort(forth);
  std::ranges::sort(back);
  return forth == back;
}

/// The integrals of 1, x and x x^T over a solid, summed over the tetrahedra from the origin to its triangles.
struct Moments {
  double volume = 0;
  Point first;
  std::array<Point, 3> second;

  void add(const Point& a, const Point& b, const Point& c) {
    const double part = dot(a, cross(b, c)) / 6.0;
    const Point sum = a + b + c;
    volume += part;
    first += (part / 4.0) * sum;
    for (std::size_t k = 0; k < 3; ++k) second[k] += (part / 20.0) * (a[k] * a + b[k] * b + c[k] * c + sum[k] * sum);
  }
};

/// `points` are the mesh's vertices, moved so that the sums lose no digits.
Moments moments_of(const Mesh& mesh, std::span<const Point> points, const Polytope& hull) {
  Moments of_hull, of_mesh;
  for (const std::vector<std::uint32_t>& face : hull.faces) {
    for (std::size_t i = 2; i < face.size(); ++i)
      of_hull.add(hull.vertices[face[0]], hull.vertices[face[i - 1]], hull.vertices[face[i]]);
  }
  if (!is_closed(mesh)) return of_hull;
  for (const auto& [a, b, c] : mesh.triangles) of_mesh.add(points[a], points[b], points[c]);
  // A sheet drawn from both sides is closed but holds nothing, and parts drawn twice hold more than the hull.
  const double share = std::abs(of_mesh.volume) / of_hull.volume;
  return share > 1e-6 && share < 1.01 ? of_mesh : of_hull;
}

ConvexMesh make_convex(const Mesh& mesh, bool planar) {
  if (mesh.vertices.empty()) throw InputError("the mesh is empty: it has no vertices");
  if (!std::ranges::all_of(mesh.vertices, [](const Point& point) { return norm(point) < 1e30; }))
    throw InputError("a vertex of the mesh is not a finite number below 1e30");
  const Bounds whole = bounds_of(mesh.vertices);
  const double size = norm(whole.half);
  std::vector<Point> points = mesh.vertices;
  for (Point& point : points) point -= whole.center;
  if (is_flat(points, least_thickness * size))
    throw InputError("the mesh is flat, so it holds no volume; give it some thickness, or use a thin box");

  ConvexMesh solid;
  Polytope hull = convex_hull(points, false, coplanar * size);
  const Moments moments = moments_of(mesh, points, hull);
  const Point mean = moments.first / moments.volume;
  const auto column = [&](std::size_t k) { return moments.second[k] / moments.volume - mean[k] * mean; };
  solid.volume = std::abs(moments.volume);
  solid.centroid = whole.center + mean;
  solid.covariance = {column(0), column(1), column(2)};

  if (planar) hull = convex_hull(points, true, coplanar * size);
  const Bounds box = bounds_of(hull.vertices);
  for (Point& vertex : hull.vertices) {
    for (std::size_t k = 0; k < (planar ? 2U : 3U); ++k) vertex[k] = (vertex[k] - box.center[k]) / box.half[k];
  }
  solid.hull = std::make_shared<Hull>(std::move(hull.vertices), hull.faces);
  solid.center = whole.center + box.center;
  solid.half = box.half;
  return solid;
}

}  // namespace

ConvexMesh convex_mesh(const Mesh& mesh, std::string_view name, bool planar) {
  try {
    return make_convex(mesh, planar);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace saltus
