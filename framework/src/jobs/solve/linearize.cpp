#include "jobs/solve/linearize.hpp"

#include <algorithm>
#include <cmath>

#include "autodiff/jet_jacobian.hpp"

namespace saltus::inline jobs {
namespace {

void differentiate(Objective& objective, const Point& x, std::size_t varied, Residuals& out) {
  std::vector<Jet> point(x.begin(), x.end());
  const auto residuals = [&](const Jet* seeded, Jet* values) {
    std::copy_n(seeded, varied, point.begin());
    objective.residuals(point.data(), values);
  };
  std::vector<double> columns(out.values.size() * varied);
  jet_jacobian(std::span(x).first(varied), out.values.size(), residuals, columns);
  for (std::size_t row = 0; row < out.values.size(); ++row) {
    std::copy_n(columns.data() + row * varied, varied, out.jacobian.data() + row * x.size());
  }
}

}  // namespace

void take_secants(Objective& objective, const Space& space, const Point& x, const std::vector<double>& steps,
                  Residuals& out) {
  out.jacobian.resize(out.values.size() * x.size(), 0.0);
  std::vector<double> above(out.values.size()), below(out.values.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    Point high = x, low = x;
    high[i] = space[i].moved(x[i], steps[i]);
    low[i] = space[i].moved(x[i], -steps[i]);
    if (high[i] == low[i]) continue;
    objective.residuals(high.data(), above.data());
    objective.residuals(low.data(), below.data());
    for (std::size_t row = 0; row < above.size(); ++row) {
      out.jacobian[row * x.size() + i] = (above[row] - below[row]) / (high[i] - low[i]);
    }
  }
}

Residuals evaluate_residuals(Objective& objective, const Space& space, const Point& x, Derivatives how,
                             std::size_t varied) {
  Residuals out{std::vector<double>(objective.residual_count()), {}};
  if (out.values.empty()) return out;
  objective.residuals(x.data(), out.values.data());
  if (how == Derivatives::none) return out;
  out.jacobian.assign(out.values.size() * x.size(), 0.0);
  if (how == Derivatives::jets) differentiate(objective, x, varied, out);
  if (how == Derivatives::differences) take_secants(objective, space, x, std::vector(varied, 1e-6), out);
  if (!std::ranges::all_of(out.jacobian, [](double entry) { return std::abs(entry) < 1e150; })) {
    throw JobError("a derivative of the loss is not finite; try a shorter duration or other starting values");
  }
  return out;
}

Linearization reduce(const Residuals& residuals, std::size_t variables) {
  const std::size_t n = variables;
  Linearization out;
  for (const double value : residuals.values) out.loss += value * value;
  if (residuals.jacobian.empty() && !residuals.values.empty()) return out;
  out.residual.assign(n, 0.0);
  out.jacobian.assign(n * n, 0.0);
  // Givens rotations fold each row into the triangle, without the squared condition number of J^T J.
  std::vector<double> row(n);
  for (std::size_t index = 0; index < residuals.values.size(); ++index) {
    std::copy_n(residuals.jacobian.begin() + static_cast<std::ptrdiff_t>(index * n), n, row.begin());
    double value = residuals.values[index];
    for (std::size_t k = 0; k < n; ++k) {
      if (row[k] == 0) continue;
      double* kept = &out.jacobian[k * n];
      const double length = std::hypot(kept[k], row[k]), cosine = kept[k] / length, sine = row[k] / length;
      const auto rotate = [&](double& upper, double& lower) {
        const double sum = cosine * upper + sine * lower;
        lower = cosine * lower - sine * upper;
        upper = sum;
      };
      for (std::size_t column = k; column < n; ++column) rotate(kept[column], row[column]);
      rotate(out.residual[k], value);
    }
  }
  return out;
}

}  // namespace saltus::inline jobs
