#include "jobs/fit/uncertainty.hpp"

#include <Eigen/SVD>
#include <algorithm>
#include <cmath>

namespace saltus::inline jobs {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
/// Square matrices need no preconditioner, which would double the time that this file takes to compile.
using Svd = Eigen::JacobiSVD<MatrixXd, Eigen::NoQRPreconditioner>;

/// Columns of unit length count as dependent below this singular value. J^T J resolves no less than 1e-8.
constexpr double dependence = 1e-6;
/// With fewer recordings than this, their scatter says too little.
constexpr std::size_t enough_terms = 8;

/// The normal equations of the shared numbers, once each term's own numbers have taken up what they can.
struct Normal {
  MatrixXd curvature;
  MatrixXd scatter;  ///< The sum over terms of g g^T, for each one's gradient g.
  VectorXd length;   ///< Of each column before that.
  double loss = 0, freedom = 0;
};

/// Removes from `columns` what `own` can explain. Gives the rank of `own`.
Index project_out(MatrixXd own, MatrixXd& columns) {
  const double longest = own.size() > 0 ? own.colwise().norm().maxCoeff() : 0.0;
  Index rank = 0;
  for (Index pass = 0; pass < own.cols(); ++pass, ++rank) {
    Index pivot = 0;
    if (own.colwise().norm().maxCoeff(&pivot) <= 1e-9 * longest) break;
    const VectorXd direction = own.col(pivot).normalized();
    for (Index i = 0; i < own.cols(); ++i) own.col(i) -= direction.dot(own.col(i)) * direction;
    for (Index i = 0; i < columns.cols(); ++i) columns.col(i) -= direction.dot(columns.col(i)) * direction;
  }
  return rank;
}

Normal accumulate(const std::vector<Linearization>& terms, const VectorXd& stretch) {
  const Index shared = stretch.size();
  Normal normal{MatrixXd::Zero(shared, shared), MatrixXd::Zero(shared, shared), VectorXd::Zero(shared)};
  for (const Linearization& term : terms) {
    const auto n = static_cast<Index>(term.residual.size());
    const MatrixXd jacobian = Eigen::Map<const MatrixXd>(term.jacobian.data(), n, n).transpose();
    MatrixXd columns = jacobian.leftCols(shared) * stretch.asDiagonal();
    normal.length += columns.colwise().squaredNorm().transpose();
    const Index rank = project_out(jacobian.rightCols(n - shared), columns);
    const VectorXd slope = columns.transpose().lazyProduct(Eigen::Map<const VectorXd>(term.residual.data(), n));
    normal.curvature += columns.transpose().lazyProduct(columns);
    normal.scatter += slope.lazyProduct(slope.transpose());
    normal.loss += term.loss;
    normal.freedom += static_cast<double>(term.measured) - static_cast<double>(rank);
  }
  normal.length = normal.length.cwiseSqrt();
  return normal;
}

/// Numbers belong together if the projector onto the null space links them.
std::vector<std::vector<std::size_t>> groups_of(const MatrixXd& projector) {
  constexpr double linked = 1e-6;
  const auto n = static_cast<std::size_t>(projector.rows());
  const auto link = [&](std::size_t i, std::size_t j) {
    return std::abs(projector(static_cast<Index>(i), static_cast<Index>(j))) > linked;
  };
  std::vector<std::vector<std::size_t>> groups;
  std::vector<bool> placed(n, false);
  for (std::size_t seed = 0; seed < n; ++seed) {
    if (placed[seed] || !link(seed, seed)) continue;
    std::vector<std::size_t> group{seed};
    placed[seed] = true;
    for (std::size_t next = 0; next < group.size(); ++next) {
      for (std::size_t other = 0; other < n; ++other) {
        if (placed[other] || !link(other, other) || !link(group[next], other)) continue;
        placed[other] = true;
        group.push_back(other);
      }
    }
    std::ranges::sort(group);
    groups.push_back(std::move(group));
  }
  return groups;
}

}  // namespace

Uncertainty estimate_uncertainty(const std::vector<Linearization>& terms, const std::vector<double>& stretch,
                                 double rounding, double ripple) {
  const auto n = static_cast<Index>(stretch.size());
  const Normal normal = accumulate(terms, Eigen::Map<const VectorXd>(stretch.data(), n));
  const double least = std::max(rounding, 1e-9 * normal.length.maxCoeff());
  const VectorXd unit = normal.length.unaryExpr([&](double length) { return length > least ? 1 / length : 0.0; });
  const Svd svd(unit.asDiagonal() * normal.curvature * unit.asDiagonal(), Eigen::ComputeFullV);

  MatrixXd inverse = MatrixXd::Zero(n, n), projector = MatrixXd::Zero(n, n);
  double freedom = normal.freedom;
  for (Index k = 0; k < n; ++k) {
    const VectorXd direction = svd.matrixV().col(k);
    if (svd.singularValues()[k] < dependence * dependence) {
      projector += direction.lazyProduct(direction.transpose());
    } else {
      const VectorXd scaled = unit.cwiseProduct(direction);
      inverse += scaled.lazyProduct(scaled.transpose()) / svd.singularValues()[k];
      --freedom;
    }
  }

  // Independent noise gives s^2 (J^T J)^-1. A model's errors are not independent from row to row, which the scatter
  // between recordings allows for (the sandwich estimate), so take the larger.
  const auto count = static_cast<double>(terms.size());
  const double noise = normal.loss == 0 ? 0 : normal.loss / std::max(freedom, 1.0);
  Uncertainty out{{}, groups_of(projector)};
  for (Index i = 0; i < n; ++i) {
    const VectorXd row = inverse.col(i);
    const double sandwich =
        terms.size() >= enough_terms ? count / (count - 1) * row.dot(normal.scatter.lazyProduct(row)) : 0.0;
    // The search may have stopped anywhere that the valley rises by less than a ripple.
    const double variance = std::max(noise * row[i], sandwich) + ripple * row[i];
    out.standard_error.push_back(stretch[static_cast<std::size_t>(i)] * std::sqrt(variance));
  }
  for (const auto& group : out.undetermined) {
    for (const std::size_t i : group) out.standard_error[i] = HUGE_VAL;
  }
  return out;
}

}  // namespace saltus::inline jobs
