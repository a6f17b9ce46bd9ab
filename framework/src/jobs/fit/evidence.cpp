#include "jobs/fit/evidence.hpp"

#include <Eigen/Core>
#include <cmath>
#include <map>
#include <numeric>

namespace saltus::inline jobs {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Gram-Schmidt with pivoting: makes the columns from `shared` on orthonormal, or zero where they add nothing, and
/// removes them from the others.
void project_out(MatrixXd& columns, Index shared) {
  const Index count = columns.cols();
  if (count == shared) return;
  const double longest = columns.rightCols(count - shared).colwise().norm().maxCoeff();
  for (Index next = shared; next < count; ++next) {
    Index pivot = 0;
    if (columns.rightCols(count - next).colwise().norm().maxCoeff(&pivot) <= 1e-9 * longest) {
      columns.rightCols(count - next).setZero();
      return;
    }
    columns.col(next).swap(columns.col(next + pivot));
    const VectorXd direction = columns.col(next) = columns.col(next).normalized();
    for (Index i = 0; i < count; ++i) {
      if (i < shared || i > next) columns.col(i) -= direction.dot(columns.col(i)) * direction;
    }
  }
}

/// F with F^T F = J^T C J for a channel's rows, where C has the entries variance * correlation^|i - j|.
void filter(MatrixXd& columns, const std::vector<std::size_t>& rows, double variance, double correlation) {
  const double innovation = std::sqrt(variance * (1 - correlation * correlation));
  for (Index column = 0; column < columns.cols(); ++column) {
    double sum = 0;
    for (std::size_t k = rows.size(); k-- > 0;) {
      double& entry = columns(static_cast<Index>(rows[k]), column);
      sum = entry + correlation * sum;
      entry = (k == 0 ? std::sqrt(variance) : innovation) * sum;
    }
  }
}

Disturbance disturbance(const MatrixXd& columns, Index shared, const std::vector<Channel>& channels, bool persistent) {
  MatrixXd filtered = MatrixXd::Zero(columns.rows(), columns.cols());
  Disturbance out;
  for (const auto& [rows, errors] : channels) {
    const double variance = persistent ? errors.persistent : errors.white;
    if (variance == 0) continue;
    for (const std::size_t row : rows) filtered.row(static_cast<Index>(row)) = columns.row(static_cast<Index>(row));
    filter(filtered, rows, variance, persistent ? errors.correlation : 0.0);
    out.total += variance * static_cast<double>(rows.size());
  }
  out.absorbed = filtered.rightCols(columns.cols() - shared).squaredNorm();
  for (Index i = 0; i < shared; ++i) {
    for (Index j = 0; j < shared; ++j) out.on_gradient.push_back(filtered.col(i).dot(filtered.col(j)));
  }
  return out;
}

}  // namespace

std::vector<Channel> channels_of(const Residuals& residuals) {
  std::map<std::size_t, Channel> by_label;
  for (std::size_t row = 0; row < residuals.channels.size(); ++row) {
    if (residuals.values[row] != 0) by_label[residuals.channels[row]].rows.push_back(row);
  }
  std::vector<Channel> channels;
  for (auto& [label, channel] : by_label) {
    std::vector<double> series;
    for (const std::size_t row : channel.rows) series.push_back(residuals.values[row]);
    channel.errors = model_errors(series);
    channels.push_back(std::move(channel));
  }
  return channels;
}

Evidence weigh_evidence(const Residuals& residuals, std::size_t shared, double prior_weight) {
  const auto rows = static_cast<Index>(residuals.values.size()), n = static_cast<Index>(shared);
  MatrixXd columns = Eigen::Map<const RowMajor>(residuals.jacobian.data(), rows, std::ssize(residuals.jacobian) / rows);
  Evidence evidence;
  for (Index i = 0; i < n; ++i) evidence.squares.push_back(columns.col(i).squaredNorm());
  project_out(columns, n);

  Residuals projected{residuals.values, std::vector<double>(residuals.values.size() * shared)};
  Eigen::Map<RowMajor>(projected.jacobian.data(), rows, n) = columns.leftCols(n);
  evidence.triangle = reduce(projected, shared).jacobian;
  const Eigen::Map<const VectorXd> values(residuals.values.data(), rows);
  for (Index i = 0; i < n; ++i) evidence.gradient.push_back(columns.col(i).dot(values));

  std::vector<Channel> channels = channels_of(residuals);
  for (const Channel& channel : channels) evidence.rows += channel.rows.size();
  Channel& priors = channels.emplace_back(Channel{.errors = {.white = prior_weight * prior_weight}});
  priors.rows.resize(residuals.values.size() - residuals.channels.size());
  std::iota(priors.rows.begin(), priors.rows.end(), residuals.channels.size());
  evidence.white = disturbance(columns, n, channels, false);
  evidence.persistent = disturbance(columns, n, channels, true);
  return evidence;
}

}  // namespace saltus::inline jobs
