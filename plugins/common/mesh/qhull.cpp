#include "mesh/qhull.hpp"

#include <fmt/format.h>
#include <libqhull_r/qhull_ra.h>

#include <algorithm>
#include <map>
#include <saltus/plugin/hull.hpp>

namespace saltus {
namespace {

/// One run of Qhull. What it prints is kept for the error message.
class Qhull {
 public:
  Qhull() : log_(open_memstream(&text_, &length_)) { qh_zero(&state, log_); }
  Qhull(const Qhull&) = delete;
  Qhull& operator=(const Qhull&) = delete;
  ~Qhull() {
    int blocks = 0, bytes = 0;
    qh_freeqhull(&state, False);
    qh_memfreeshort(&state, &blocks, &bytes);
    std::fclose(log_);
    std::free(text_);
  }

  void run(std::vector<double>& coordinates, int dimension, std::string options) {
    const int count = static_cast<int>(coordinates.size()) / dimension;
    if (qh_new_qhull(&state, dimension, count, coordinates.data(), False, options.data(), nullptr, log_) == 0) return;
    std::fflush(log_);
    const std::string_view said(text_, length_);
    throw InputError(fmt::format("its convex hull cannot be found ({})", said.substr(0, said.find('\n'))));
  }

  /// Anticlockwise from outside, as indices of the points.
  std::vector<int> corners(facetT* facet) {
    const bool is_side = state.hull_dim == 2;
    setT* vertices = is_side ? facet->vertices : qh_facet3vertex(&state, facet);
    std::vector<int> points(static_cast<std::size_t>(qh_setsize(&state, vertices)));
    for (std::size_t i = 0; i < points.size(); ++i)
      points[i] = qh_pointid(&state, static_cast<vertexT*>(vertices->e[i].p)->point);
    if (!is_side) qh_settempfree(&state, &vertices);
    if (is_side && !facet->toporient) std::ranges::reverse(points);
    if (!is_side) std::ranges::reverse(points);
    return points;
  }

  qhT state;

 private:
  char* text_ = nullptr;
  std::size_t length_ = 0;
  std::FILE* log_;
};

}  // namespace

Polytope convex_hull(std::span<const Vec3<double>> points, bool planar, double tolerance) {
  std::vector<double> coordinates;
  for (const Vec3<double>& point : points) {
    for (std::size_t axis = 0; axis < (planar ? 2U : 3U); ++axis) coordinates.push_back(point[axis]);
  }
  // C merges faces, and Q12 lets a merged one be thicker than that. TA stops after so many vertices beyond the first
  // four, and Q9 takes the furthest point next.
  Qhull qhull;
  qhull.run(coordinates, planar ? 2 : 3,
            fmt::format("qhull Pp C-{:.3g} Q12 Q9 TA{}", tolerance, Hull::most_vertices - 4));

  Polytope hull;
  std::map<int, std::uint32_t> vertex_of;
  for (facetT* facet = qhull.state.facet_list; facet->next != nullptr; facet = facet->next) {
    std::vector<std::uint32_t>& face = hull.faces.emplace_back();
    for (const int index : qhull.corners(facet)) {
      const auto [entry, is_new] = vertex_of.emplace(index, hull.vertices.size());
      const Vec3<double>& point = points[static_cast<std::size_t>(index)];
      if (is_new) hull.vertices.push_back({point.x, point.y, planar ? 0.0 : point.z});
      face.push_back(entry->second);
    }
  }
  return hull;
}

}  // namespace saltus
