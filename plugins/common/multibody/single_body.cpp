#include "multibody/single_body.hpp"

#include <Eigen/Eigenvalues>

namespace saltus::multibody {

Mat3<double> principal_axes(const Symmetric<double>& inertia) {
  const auto& [d, off] = inertia;
  if (norm(off) < 1e-6 * norm(d)) return {};  // Where moments are equal, rounding must not choose the axes.
  const Eigen::Matrix3d matrix{{d.x, off.x, off.y}, {off.x, d.y, off.z}, {off.y, off.z, d.z}};
  const Eigen::Matrix3d axes = Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d>().computeDirect(matrix).eigenvectors();
  std::array<int, 3> order{0, 1, 2}, best = order;
  const auto nearness = [&](const std::array<int, 3>& of) {
    return std::abs(axes(0, of[0])) + std::abs(axes(1, of[1])) + std::abs(axes(2, of[2]));
  };
  while (std::next_permutation(order.begin(), order.end())) {
    if (nearness(order) > nearness(best)) best = order;
  }
  const auto column = [&](int k) { return Vec3<double>{axes(0, k), axes(1, k), axes(2, k)}; };
  return {column(best[0]), column(best[1]), column(best[2])};
}

}  // namespace saltus::multibody
