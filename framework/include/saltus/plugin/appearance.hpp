// What a model adds to its pictures. Derive from it beside Model<T>. Only a report asks, of the instance for doubles
// and after prepare(), so a simulation never pays for reading a visual mesh.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <saltus/plugin/geometry.hpp>
#include <vector>

namespace saltus {

struct TriangleMesh {
  std::vector<float> vertices;          ///< x, y and z of each.
  std::vector<unsigned int> triangles;  ///< Three vertices for each.
};

/// Something to draw on a frame, in place of that frame's collision shapes.
struct Visual {
  std::size_t frame = 0;
  Shape<double> shape;  ///< In the frame. With a mesh, only its position and rotation count.
  std::shared_ptr<const TriangleMesh> mesh;
  Vec3<double> scale{1, 1, 1};                 ///< Of the mesh.
  std::optional<std::array<double, 3>> color;  ///< Red, green and blue from 0 to 1. Default: the model's.
};

class SALTUS_API Appearance {
 public:
  virtual ~Appearance();

  /// If it throws an InputError, the collision shapes are drawn.
  virtual std::vector<Visual> visuals() const = 0;
};

}  // namespace saltus
