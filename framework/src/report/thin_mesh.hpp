// A mesh with fewer triangles, by meshoptimizer.
#pragma once

#include <saltus/plugin/appearance.hpp>

namespace saltus::inline report {

/// Has at most twice that many triangles, and only the vertices that they use.
SALTUS_API TriangleMesh thin_mesh(const TriangleMesh& mesh, std::size_t triangles);

}  // namespace saltus::inline report
