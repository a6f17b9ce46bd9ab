#include "report/thin_mesh.hpp"

#include <meshoptimizer.h>

namespace saltus::inline report {

TriangleMesh thin_mesh(const TriangleMesh& mesh, std::size_t triangles) {
  constexpr std::size_t stride = 3 * sizeof(float);
  constexpr float largest_error = 0.02F;  // Of the mesh's size.
  const float* vertices = mesh.vertices.data();
  const std::size_t count = mesh.vertices.size() / 3;
  // An STL file repeats each vertex for every triangle, and an edge that is not shared cannot collapse.
  std::vector<unsigned int> welded(mesh.triangles.size());
  meshopt_generateShadowIndexBuffer(welded.data(), mesh.triangles.data(), welded.size(), vertices, count, stride,
                                    stride);

  TriangleMesh thin{mesh.vertices, welded};
  unsigned int* indices = thin.triangles.data();
  std::size_t kept = welded.size();
  if (kept > 3 * triangles) {
    kept = meshopt_simplify(indices, welded.data(), kept, vertices, count, stride, 3 * triangles, largest_error, 0,
                            nullptr);
  }
  if (kept > 6 * triangles) {
    kept = meshopt_simplifySloppy(indices, welded.data(), welded.size(), vertices, count, stride, 3 * triangles, 1,
                                  nullptr);
  }
  thin.vertices.resize(3 * meshopt_optimizeVertexFetch(thin.vertices.data(), indices, kept, vertices, count, stride));
  thin.triangles.resize(kept);
  return thin;
}

}  // namespace saltus::inline report
