// The estimate is off by H^-1 g, where H = J^T J + W^2 with the priors' weights W, and g is the gradient that the noise
// gives at the truth. So its covariance is the sandwich H^-1 cov(g) H^-1, which holds for any weights of the losses.
// All is worked out on columns of unit length.
#include "jobs/fit/uncertainty.hpp"

#include <Eigen/SVD>
#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "jobs/fit/median.hpp"

namespace saltus::inline jobs {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
/// Square matrices need no preconditioner, which would double the time that this file takes to compile.
using Svd = Eigen::JacobiSVD<MatrixXd, Eigen::NoQRPreconditioner>;

/// Columns of unit length count as dependent below this singular value.
constexpr double dependence = 1e-6;
/// A number takes part in a direction of unit length if its share is above this.
constexpr double involvement = 1e-4;
/// With fewer recordings than this, their scatter says too little.
constexpr std::size_t enough_recordings = 8;

MatrixXd product(const MatrixXd& a, const MatrixXd& b) { return a.lazyProduct(b); }

/// From row-major numbers.
MatrixXd square_matrix(const std::vector<double>& numbers, Index n) {
  return Eigen::Map<const MatrixXd>(numbers.data(), n, n).transpose();
}

/// One triangle with the same R^T R as all of these together.
MatrixXd stacked(const std::vector<MatrixXd>& blocks) {
  const Index n = blocks.front().cols();
  Residuals rows;
  for (const MatrixXd& block : blocks) {
    const MatrixXd transposed = block.transpose();
    rows.jacobian.insert(rows.jacobian.end(), transposed.data(), transposed.data() + transposed.size());
    rows.values.resize(rows.values.size() + static_cast<std::size_t>(block.rows()));
  }
  return square_matrix(reduce(rows, static_cast<std::size_t>(n)).jacobian, n);
}

/// R^T R, split at a singular value into what it determines and what it does not.
struct Spectrum {
  Spectrum(const MatrixXd& triangle, double least) {
    const Svd svd(triangle, Eigen::ComputeFullV);
    const Index rank = (svd.singularValues().array() >= least).count();
    values = svd.singularValues().head(rank);
    range = svd.matrixV().leftCols(rank);
    const MatrixXd null = svd.matrixV().rightCols(triangle.cols() - rank);
    null_projector = product(null, null.transpose());
  }

  MatrixXd inverse() const { return product(range * values.array().pow(-2).matrix().asDiagonal(), range.transpose()); }
  bool linked(Index i, Index j) const { return std::abs(null_projector(i, j)) > involvement * involvement; }

  VectorXd values;
  MatrixXd range, null_projector;
};

std::vector<std::vector<std::size_t>> groups_of(const Spectrum& spectrum, std::vector<bool> placed) {
  const auto link = [&](std::size_t i, std::size_t j) {
    return spectrum.linked(static_cast<Index>(i), static_cast<Index>(j));
  };
  std::vector<std::vector<std::size_t>> groups;
  for (std::size_t seed = 0; seed < placed.size(); ++seed) {
    if (placed[seed] || !link(seed, seed)) continue;
    std::vector<std::size_t> group{seed};
    placed[seed] = true;
    for (std::size_t next = 0; next < group.size(); ++next) {
      for (std::size_t other = 0; other < placed.size(); ++other) {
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

/// Gauss-Jordan elimination with full pivoting, as for a robot's base parameters: each row keeps one number that no
/// other row has. Gives the rows by that number.
std::map<Index, VectorXd> echelon_rows(MatrixXd rows) {
  std::vector<Index> pivots;
  for (Index k = 0; k < rows.rows(); ++k) {
    Index row = 0, column = 0;
    rows.bottomRows(rows.rows() - k).cwiseAbs().maxCoeff(&row, &column);
    rows.row(k).swap(rows.row(k + row));
    rows.row(k) /= double{rows(k, column)};
    for (Index other = 0; other < rows.rows(); ++other) {
      if (other != k) rows.row(other) -= double{rows(other, column)} * rows.row(k);
    }
    pivots.push_back(column);
  }
  std::map<Index, VectorXd> by_pivot;
  for (Index k = 0; k < rows.rows(); ++k) by_pivot[pivots[static_cast<std::size_t>(k)]] = rows.row(k).transpose();
  return by_pivot;
}

class Sandwich {
 public:
  Sandwich(const std::vector<Evidence>& evidence, const UncertaintySettings& settings)
      : evidence_(evidence), settings_(settings), n_(std::ssize(settings.size)), unit_(n_), acts_(n_) {
    scale_columns();
    std::vector<MatrixXd> triangles;
    for (const Evidence& one : evidence) triangles.push_back(square_matrix(one.triangle, n_) * acts_.asDiagonal());
    data_.emplace(stacked(triangles), dependence);
    // What the data leave open is exactly zero here, so that the faintest prior settles it.
    const MatrixXd settled = data_->values.asDiagonal() * data_->range.transpose();
    const double least = 1e-3 * dependence;
    all_.emplace(weight_.isZero(0) ? *data_ : Spectrum(stacked({settled, MatrixXd(weight_.asDiagonal())}), least));
    inverse_ = all_->inverse();

    // A prior's residual at the truth is its weight times its deviation.
    VectorXd priors = VectorXd::Zero(n_);
    for (Index i = 0; i < n_; ++i) {
      if (weight_[i] > 0) priors[i] = std::pow(weight_[i] * weight_[i] * deviation(i) / unit_[i], 2);
    }
    const MatrixXd from_priors = around(priors.asDiagonal());
    const MatrixXd white = from_noise(&Evidence::white, white_total_) + from_priors;
    modelled_ = white + from_noise(&Evidence::persistent, persistent_total_);
    scattered_ = around(scatter()) + from_priors;
    if (persistent_total_ > 0) as_if_white_ = (white_total_ + persistent_total_) / rows_ * inverse_ + from_priors;
  }

  Uncertainty result() const {
    Uncertainty out{.undetermined = groups_of(*data_, settings_.fixed)};
    add_covariance(out);
    for (const auto& [pivot, row] : echelon_rows(data_->range.transpose())) {
      Uncertainty::Combination& combination = out.determined.emplace_back();
      combination.terms.emplace_back(pivot, 1.0);
      for (Index i = 0; i < n_; ++i) {
        if (i != pivot && std::abs(row[i]) > involvement)
          combination.terms.emplace_back(i, row[i] * unit_[pivot] / unit_[i]);
      }
      combination.standard_error = unit_[pivot] * std::sqrt(variance_along(row));
      if (persistent_total_ == 0) continue;
      out.widening = std::max(out.widening,
                              std::sqrt(row.dot(modelled_.lazyProduct(row)) / row.dot(as_if_white_.lazyProduct(row))));
    }
    if (persistent_total_ > 0) out.persistent_share = persistent_total_ / (white_total_ + persistent_total_);
    return out;
  }

 private:
  double deviation(Index i) const { return settings_.deviation[static_cast<std::size_t>(i)]; }
  bool fixed(Index i) const { return settings_.fixed[static_cast<std::size_t>(i)]; }

  void scale_columns() {
    VectorXd length = VectorXd::Zero(n_);
    for (const Evidence& one : evidence_) {
      length += Eigen::Map<const VectorXd>(one.squares.data(), n_);
      rows_ += static_cast<double>(one.rows);
    }
    length = length.cwiseSqrt();
    const VectorXd effect = length.cwiseProduct(Eigen::Map<const VectorXd>(settings_.size.data(), n_));
    const double least = std::max(settings_.rounding, 1e-9 * effect.maxCoeff());
    std::vector<double> prior_effects;
    for (Index i = 0; i < n_; ++i) {
      acts_[i] = effect[i] > least && !fixed(i) ? 1 / length[i] : 0.0;
      if (acts_[i] > 0 && std::isfinite(deviation(i))) prior_effects.push_back(deviation(i) * length[i]);
    }
    // Exact data would leave the priors a weight below rounding.
    const double weight = std::max({settings_.prior_weight, dependence * median(prior_effects), settings_.rounding});
    weight_ = VectorXd::Zero(n_);
    for (Index i = 0; i < n_; ++i) {
      const bool has_prior = std::isfinite(deviation(i)) && !fixed(i);
      unit_[i] = acts_[i] > 0 ? acts_[i] : has_prior ? deviation(i) / weight : 0.0;
      if (has_prior) weight_[i] = weight * unit_[i] / deviation(i);
    }
  }

  MatrixXd around(const MatrixXd& gradient_covariance) const {
    return product(product(inverse_, gradient_covariance), inverse_);
  }

  /// The fit absorbs some of the noise, so the residuals show too little of it: for white noise, one row's worth for
  /// each unknown. This scales it back, by at most a factor that a handful of independent rows can support.
  MatrixXd from_noise(Disturbance Evidence::*part, double& total) const {
    constexpr double least_left = 0.1;
    MatrixXd sum = MatrixXd::Zero(n_, n_);
    double absorbed = 0;
    for (const Evidence& one : evidence_) {
      sum += square_matrix((one.*part).on_gradient, n_);
      total += (one.*part).total;
      absorbed += (one.*part).absorbed;
    }
    if (total == 0) return sum;
    sum = acts_.asDiagonal() * sum * acts_.asDiagonal();
    absorbed += inverse_.cwiseProduct(sum).sum();
    return around(sum) / std::max(1 - absorbed / total, least_left);
  }

  /// The covariance of the gradient from its scatter between recordings, which assumes nothing within one.
  MatrixXd scatter() const {
    MatrixXd sum = MatrixXd::Zero(n_, n_);
    if (evidence_.size() < enough_recordings) return sum;
    for (const Evidence& one : evidence_) {
      const VectorXd gradient = acts_.cwiseProduct(Eigen::Map<const VectorXd>(one.gradient.data(), n_));
      sum += gradient.lazyProduct(gradient.transpose());
    }
    const auto count = static_cast<double>(evidence_.size());
    return count / (count - 1) * sum;
  }

  /// The search may have stopped anywhere that the valley rises by less than a ripple.
  double variance_along(const VectorXd& direction) const {
    const auto along = [&](const MatrixXd& matrix) {
      return std::max(direction.dot(matrix.lazyProduct(direction)), 0.0);
    };
    double variance = std::max(along(modelled_), along(scattered_)) + settings_.ripple * along(inverse_);
    for (const std::vector<double>& change : settings_.least_errors) {
      double length = 0;
      for (Index i = 0; i < n_; ++i) {
        if (unit_[i] > 0) length += direction[i] * change[static_cast<std::size_t>(i)] / unit_[i];
      }
      variance = std::max(variance, length * length);
    }
    return variance;
  }

  /// The modelled correlations, with each number's own standard error.
  void add_covariance(Uncertainty& out) const {
    const MatrixXd shape = modelled_ + settings_.ripple * inverse_;
    VectorXd scale(n_);
    for (Index i = 0; i < n_; ++i) {
      const bool open = !fixed(i) && all_->linked(i, i);
      const double error = open ? HUGE_VAL : unit_[i] * std::sqrt(variance_along(VectorXd::Unit(n_, i)));
      out.standard_error.push_back(error);
      scale[i] = open ? NAN : shape(i, i) > 0 ? error / std::sqrt(shape(i, i)) : 0.0;
    }
    for (Index i = 0; i < n_; ++i) {
      for (Index j = 0; j < n_; ++j) {
        out.covariance.push_back(i == j ? std::pow(out.standard_error[static_cast<std::size_t>(i)], 2)
                                        : scale[i] * scale[j] * (shape(i, j) + shape(j, i)) / 2);
      }
    }
  }

  const std::vector<Evidence>& evidence_;
  const UncertaintySettings& settings_;
  Index n_;
  VectorXd unit_;                       ///< The change of each number that counts as 1.
  VectorXd acts_;                       ///< The same, but zero for a number that the residuals do not depend on.
  VectorXd weight_;                     ///< Of each prior.
  std::optional<Spectrum> data_, all_;  ///< Without the priors, and with them.
  MatrixXd inverse_, modelled_, scattered_, as_if_white_;
  double rows_ = 0, white_total_ = 0, persistent_total_ = 0;
};

}  // namespace

Uncertainty estimate_uncertainty(const std::vector<Evidence>& evidence, const UncertaintySettings& settings) {
  return Sandwich(evidence, settings).result();
}

}  // namespace saltus::inline jobs
