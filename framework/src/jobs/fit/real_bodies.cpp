#include "jobs/fit/real_bodies.hpp"

#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "scene/inspect.hpp"

namespace saltus::inline jobs {
namespace {

using Eigen::Matrix3d;
using Numbers = std::vector<double>;

/// The least eigenvalue of S, as a share of the body's size. It keeps rounding from making a thin body impossible.
constexpr double margin = 1e-6;
/// m: stands for the extent of a body that has no inertia.
constexpr double typical_radius = 0.05;

/// Where xx, yy, zz, xy, xz and yz are in a lower triangle.
constexpr std::array<int, 6> row_of{0, 1, 2, 1, 2, 2}, column_of{0, 1, 2, 0, 0, 1};

Matrix3d triangle_of(const Numbers& numbers) {
  Matrix3d lower = Matrix3d::Zero();
  for (std::size_t i = 0; i < numbers.size(); ++i) lower(row_of[i], column_of[i]) = numbers[i];
  return lower;
}

Numbers numbers_of(const Matrix3d& matrix, std::size_t count) {
  Numbers numbers(count);
  for (std::size_t i = 0; i < count; ++i) numbers[i] = matrix(row_of[i], column_of[i]);
  return numbers;
}

Matrix3d moments_of(const Numbers& inertia) {
  const Matrix3d matrix = triangle_of(inertia).selfadjointView<Eigen::Lower>();
  return 0.5 * matrix.trace() * Matrix3d::Identity() - matrix;
}

Numbers inertia_of(const Matrix3d& moments, std::size_t count) {
  return numbers_of(moments.trace() * Matrix3d::Identity() - moments, count);
}

double least_moment(const Numbers& inertia) {
  return Eigen::SelfAdjointEigenSolver<Matrix3d>(moments_of(inertia)).eigenvalues()[0];
}

bool is_real(const Numbers& inertia, double size) { return least_moment(inertia) >= -1e-12 * size; }

/// Raises the eigenvalues of S that are too low, which is the least change of S. They end just inside the bounds of
/// the factor.
Numbers nearest_real(const Numbers& inertia, double size) {
  const double least = 3 * margin * size;
  const Eigen::SelfAdjointEigenSolver<Matrix3d> eigen(moments_of(inertia));
  if (eigen.eigenvalues()[0] >= least) return inertia;
  const Matrix3d& axes = eigen.eigenvectors();
  return inertia_of(axes * eigen.eigenvalues().cwiseMax(least).asDiagonal() * axes.transpose(), inertia.size());
}

/// What gives scale to a body's ten numbers.
struct Body {
  double mass = 0, inertia = 0;  ///< The inertia is the mean of the principal moments.

  double inertia_size() const {
    return inertia > 0 ? inertia : (mass > 0 ? mass : 1.0) * typical_radius * typical_radius;
  }
  double radius() const { return mass > 0 ? std::sqrt(inertia_size() / mass) : typical_radius; }
};

std::map<std::string, Body> bodies_of(const Scene& scene) {
  std::map<std::string, Body> bodies;
  for (const Quantity& quantity : scene.quantities()) {
    if (quantity.role != Quantity::Role::parameter || !quantity.path.ends_with(".inertia")) continue;
    const Array inertia = scene.get(quantity.path);
    const std::size_t count = std::min<std::size_t>(inertia.size(), 3);
    Body& body = bodies[quantity.path.substr(0, quantity.path.rfind('.'))];
    for (std::size_t i = 0; i < count; ++i) body.inertia += std::abs(inertia[i]) / static_cast<double>(count);
  }
  for (const Quantity& quantity : scene.quantities()) {
    const auto body = bodies.find(quantity.path.substr(0, quantity.path.rfind('.')));
    if (body != bodies.end() && quantity.path.ends_with(".mass")) body->second.mass = scene.get(quantity.path)[0];
  }
  return bodies;
}

bool is_bounded(const Axis& axis) {
  return std::isfinite(axis.upper) || (std::isfinite(axis.lower) && !axis.logarithmic);
}

}  // namespace

Numbers RealBodies::Inertia::at(const Point& x) const {
  Numbers values = numbers;
  for (const auto& [own, index] : varied) values[own] = x[index];
  return values;
}

void RealBodies::Inertia::put(const Numbers& values, Point& x) const {
  for (const auto& [own, index] : varied) x[index] = values[own];
}

RealBodies::RealBodies(Scene& scene, const std::vector<std::string>& variables, Space& space,
                       std::vector<std::string>& warnings) {
  const std::map<std::string, Body> bodies = bodies_of(scene);
  std::map<std::string, Inertia> by_path;
  std::size_t first = 0;
  for (const std::string& path : variables) {
    const std::string whole = whole_path(scene, path);
    const auto found = bodies.find(whole.substr(0, whole.rfind('.')));
    const std::size_t offset = std::exchange(first, first + scene.get(path).size());
    if (found == bodies.end()) continue;
    const Body& body = found->second;
    const Numbers numbers = scene.get(whole).data;
    for (const auto& [index, own] : common_numbers(scene, path, whole)) {
      Axis& axis = space[offset + index];
      if (whole.ends_with(".mass") && body.inertia > 0 && !axis.logarithmic) {
        axis.lower = std::max(axis.lower, margin * body.mass);
      } else if (whole.ends_with(".center_of_mass") && !is_bounded(axis)) {
        axis.size = std::max(body.radius(), std::abs(numbers[own]));
      } else if (whole.ends_with(".inertia") && (numbers.size() == 3 || numbers.size() == 6)) {
        Inertia& inertia = by_path.try_emplace(whole, Inertia{numbers, {}, body.inertia_size()}).first->second;
        inertia.varied.emplace_back(own, offset + index);
        if (!is_bounded(axis)) axis.size = inertia.size;
      }
    }
  }

  for (auto& [path, inertia] : by_path) {
    inertia.factored =
        inertia.varied.size() == inertia.numbers.size() &&
        std::ranges::none_of(inertia.varied, [&](const auto& one) { return is_bounded(space[one.second]); });
    const bool real = is_real(inertia.numbers, inertia.size);
    if (!real)
      warnings.push_back(fmt::format("no real body has {}, so the fit starts from the nearest one that can", path));
    if (!real || inertia.factored) {
      inertia.numbers = nearest_real(inertia.numbers, inertia.size);
      for (const auto& [own, index] : inertia.varied) {
        inertia.numbers[own] = std::clamp(inertia.numbers[own], space[index].lower, space[index].upper);
      }
      if (!is_real(inertia.numbers, inertia.size)) {
        throw InputError(fmt::format("the nearest real value of {} is outside its bounds; widen them", path));
      }
      scene.set(path, inertia.numbers);
    }
    inertias_.push_back(std::move(inertia));
  }
}

Point RealBodies::nearest(Point x) const {
  for (const Inertia& inertia : inertias_) {
    if (inertia.factored) inertia.put(nearest_real(inertia.at(x), inertia.size), x);
    if (!is_real(inertia.at(x), inertia.size)) inertia.put(inertia.numbers, x);
  }
  return x;
}

bool RealBodies::are_real(const Point& x) const {
  return std::ranges::all_of(inertias_, [&](const Inertia& inertia) { return is_real(inertia.at(x), inertia.size); });
}

Space RealBodies::search_space(Space space) const {
  for (const Inertia& inertia : inertias_) {
    if (!inertia.factored) continue;
    for (const auto& [own, index] : inertia.varied) {
      space[index] = {.lower = own < 3 ? std::sqrt(margin * inertia.size) : -HUGE_VAL, .size = std::sqrt(inertia.size)};
    }
  }
  return space;
}

Point RealBodies::to_search(Point x) const {
  for (const Inertia& inertia : inertias_) {
    if (!inertia.factored) continue;
    const double least = margin * inertia.size;
    Matrix3d rest = moments_of(inertia.at(x)) - least * Matrix3d::Identity(), factor = Matrix3d::Zero();
    for (int k = 0; k < 3; ++k) {  // Cholesky's, with each pivot held to its bound.
      factor(k, k) = std::sqrt(std::max(rest(k, k), least));
      for (int row = k + 1; row < 3; ++row) factor(row, k) = rest(row, k) / factor(k, k);
      rest -= factor.col(k) * factor.col(k).transpose();
    }
    inertia.put(numbers_of(factor, inertia.numbers.size()), x);
  }
  return x;
}

Point RealBodies::from_search(Point factors) const {
  for (const Inertia& inertia : inertias_) {
    if (!inertia.factored) continue;
    const Matrix3d factor = triangle_of(inertia.at(factors));
    const Matrix3d moments = factor * factor.transpose() + margin * inertia.size * Matrix3d::Identity();
    inertia.put(inertia_of(moments, inertia.numbers.size()), factors);
  }
  return factors;
}

SumOfSquares RealBodies::in_search_numbers(SumOfSquares function) const {
  if (inertias_.empty()) return function;
  // The transpose of I(L): for a gradient G by the numbers of I, that by S is trace(G) - G, and by L (that + its
  // transpose) L.
  const auto pull_back = [](const Numbers& by_inertia, const Matrix3d& factor) {
    const Matrix3d lower = triangle_of(by_inertia), by_moments = lower.trace() * Matrix3d::Identity() - lower;
    return numbers_of((by_moments + by_moments.transpose()) * factor, by_inertia.size());
  };
  function.evaluate = [this, pull_back, evaluate = std::move(function.evaluate)](const Point& factors,
                                                                                 bool derivatives) {
    const Point x = from_search(factors);
    if (!are_real(x)) throw InputError("no real body has this inertia");
    std::vector<Linearization> terms = evaluate(x, derivatives);
    for (Linearization& term : terms) {
      const auto width = static_cast<std::ptrdiff_t>(term.residual.size());
      for (auto start = term.jacobian.begin(); start != term.jacobian.end(); start += width) {
        Point row(start, start + width);
        for (const Inertia& inertia : inertias_) {
          if (inertia.factored) inertia.put(pull_back(inertia.at(row), triangle_of(inertia.at(factors))), row);
        }
        std::ranges::copy(row, start);
      }
    }
    return terms;
  };
  return function;
}

}  // namespace saltus::inline jobs
