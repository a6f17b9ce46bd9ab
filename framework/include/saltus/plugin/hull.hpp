// A convex polyhedron, or in a planar scene a convex polygon, for a Shape of kind `hull` to point to.
//
// Its vertices fill the cube from -1 to 1. A shape scales them by its `half`, so one hull serves every size, and the
// size can be differentiated: vertex v is at position + rotation * (half.x * v.x, half.y * v.y, half.z * v.z).
#pragma once

#include <array>
#include <cstdint>
#include <saltus/error.hpp>
#include <saltus/plugin/geometry.hpp>
#include <span>
#include <vector>

namespace saltus {

class SALTUS_API Hull {
 public:
  /// A contact's id has room for no more.
  static constexpr std::size_t most_vertices = 5000;

  struct Face {
    /// Anticlockwise from outside. A polygon's faces are its sides, of two corners each, anticlockwise about z.
    std::vector<std::uint32_t> corners;
    Vec3<double> normal;  ///< Unit and outward.
    double offset = 0;    ///< Of its plane, along the normal.
  };
  struct Edge {
    std::array<std::uint32_t, 2> ends, faces;  ///< The first face runs from the first end to the second.
  };
  /// What meets at a vertex.
  struct Star {
    std::vector<std::uint32_t> neighbors, edges, faces;
  };

  /// `faces` lists each face's corners. Throws InputError unless they close up.
  Hull(std::vector<Vec3<double>> vertices, const std::vector<std::vector<std::uint32_t>>& faces);

  std::span<const Vec3<double>> vertices() const { return vertices_; }
  std::span<const Face> faces() const { return faces_; }
  std::span<const Edge> edges() const { return edges_; }  ///< A polygon has none.
  const Star& star(std::uint32_t vertex) const { return stars_[vertex]; }
  /// The mean of the vertices, which is inside.
  const Vec3<double>& middle() const { return middle_; }
  /// Half the least width across a face: 1 for the cube, and less for a plate that lies askew in it.
  double half_width() const { return half_width_; }

  /// The vertex furthest along `direction`, found by climbing from neighbour to neighbour.
  std::uint32_t furthest(const Vec3<double>& direction) const;

 private:
  void add_face(const std::vector<std::uint32_t>& corners);
  void join_faces();
  std::uint32_t climb(const Vec3<double>& direction, std::uint32_t start) const;

  std::vector<Vec3<double>> vertices_;
  std::vector<Face> faces_;
  std::vector<Edge> edges_;
  std::vector<Star> stars_;
  Vec3<double> middle_;
  double half_width_ = 1;
  /// The furthest vertex along (i, j, k), each -1, 0 or 1, where a climb in such a direction starts.
  std::array<std::uint32_t, 27> starts_{};
};

}  // namespace saltus
