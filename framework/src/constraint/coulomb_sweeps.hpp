// Solves a Coulomb problem that is too large to factor, approximately and in linear time.
//
// Projected Gauss-Seidel iterates p = project(p - mass * y), contact by contact, on the bodies' velocities. Nonlinear
// conjugate gradients over the sweeps speed that up (Silcowitz-Hansen, Niebe and Erleben).
#pragma once

#include <saltus/plugin/coulomb.hpp>

#include "constraint/delassus_factors.hpp"

namespace saltus::inline constraint {

class CoulombSweeps {
 public:
  /// One contact's conditions, as in Term.
  struct Condition {
    Vec3<double> velocity;
    Vec3<double> mass;  ///< The step of each row: a little less than its inverse mobility.
    double friction = 0, limit = 0;
    bool bounded = false;
    std::uint8_t carrier_offset = 0;
  };

  static constexpr const char* warning =
      "too many contacts are coupled to solve them exactly, so impulses and gradients are approximate; more "
      "`iterations` in the law's table bring them closer";

  Cone cone = Cone::exact;
  DelassusFactors factors;
  std::vector<Vec3<double>> impulses;

  /// After `factors` are written: the most that one coupled set of contacts costs to factor, in the unit of
  /// CoulombProblem::Connectivity::envelope.
  double envelope();
  /// After `factors` are written: reads the contacts' numbers.
  template <class T>
  void pose(const ContactProblem<T>& problem);
  /// Improves `impulses`. Returns whether the second half of the sweeps left each contact open, stuck or sliding.
  bool solve(int most_sweeps);
  /// Logs `impulses` and copies them to `out`. A replay reads them back, and gives them the derivative that so many
  /// sweeps find for the problem linearised there.
  template <class T>
  void conclude(ContactProblem<T>& problem, FactoredProblem& factored, int sweeps, std::span<T> out);

 private:
  /// Returns the squared change of the impulses, in the metric of kinetic energy.
  double sweep();
  void extrapolate(double share);
  void classify(std::vector<char>& modes) const;

  std::vector<Condition> conditions_;
  std::vector<Vec3<double>> changes_, directions_;
  std::vector<double> response_, response_before_, response_direction_;  ///< M^-1 J^T p, and the same of the others.
  double energy_ = 0;                                                    ///< The impulses' size in that metric.
  std::vector<char> modes_before_, modes_;
  std::vector<std::size_t> first_on_block_, on_block_, order_;
  std::vector<char> reached_, expanded_;
};

/// The projection onto a contact's cone, or for a bounded one onto the ball of radius `bound`.
template <class T>
[[gnu::always_inline]] inline Vec3<T> project_impulse(Cone cone, const CoulombSweeps::Condition& condition,
                                                      const Vec3<T>& trial, const T& friction, const T& bound) {
  if (condition.bounded) {
    const double size = norm(value(trial));
    return size < value(bound) ? trial : size > 0.0 ? (bound / norm(trial)) * trial : Vec3<T>{};
  }
  if (cone == Cone::exact && !(value(trial.x) > 0.0)) return {};
  const T squared = trial.y * trial.y + trial.z * trial.z;
  const double limit = value(friction) * value(trial.x);
  if (value(trial.x) > 0.0 && value(squared) < limit * limit) return trial;
  if (!(value(squared) > 0.0)) return value(trial.x) > 0.0 ? Vec3<T>{trial.x} : Vec3<T>{};
  const T drag = sqrt(squared);
  T load = trial.x;
  if (cone == Cone::relaxed) {
    const T lift = friction * (condition.mass.x / condition.mass.y);
    load = (load + lift * drag) / (1.0 + lift * friction);
    if (!(value(load) > 0.0)) return {};
  }
  const T share = friction * load / drag;
  return {load, share * trial.y, share * trial.z};
}

template <class T>
Vec3<T> scaled_by(const Vec3<double>& factors, const Vec3<T>& v) {
  return {factors.x * v.x, factors.y * v.y, factors.z * v.z};
}

}  // namespace saltus::inline constraint
