#include "constraint/coulomb_sweeps.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "constraint/contact_terms.hpp"

namespace saltus::inline constraint {
namespace {

using Vec = Vec3<double>;

/// A contact's rows are stepped together, so each takes only this share of its own Newton step.
constexpr double relaxation = 0.9;
/// Of the impulses: a sweep that changes them by less has converged.
constexpr double tolerance = 1e-6;

/// An entry of a contact's own block of W.
double mobility(const DelassusFactors& factors, std::size_t contact, std::size_t row, std::size_t column) {
  double sum = 0;
  for (const DelassusFactors::Side& side : factors.sides_of(contact)) {
    if (std::max(row, column) >= side.rows) continue;
    const double* jacobian = factors.jacobian(side) + row * side.velocities;
    for (const DelassusFactors::Side& other : factors.sides_of(contact)) {
      if (other.block != side.block) continue;
      sum += std::inner_product(jacobian, jacobian + side.velocities,
                                factors.response(other) + column * side.velocities, 0.0);
    }
  }
  return sum;
}

/// Friction's rows share one mass, that of their most mobile direction, so that friction ends against the slip.
Vec masses(const DelassusFactors& factors, std::size_t contact, bool bounded) {
  const auto entry = [&](std::size_t row, std::size_t column) { return mobility(factors, contact, row, column); };
  const Vec diagonal{entry(0, 0), entry(1, 1), entry(2, 2)};
  const double surface = bounded ? std::max(diagonal.x, diagonal.y) + std::abs(entry(0, 1))
                                 : std::max(diagonal.y, diagonal.z) + std::abs(entry(1, 2));
  const double sum = diagonal.x + diagonal.y + diagonal.z;
  if (!(sum > 0.0)) return {};  // Nothing moves it.
  const auto mass = [&](double of) { return relaxation / (of + 0.003 * sum); };
  return {mass(bounded ? surface : diagonal.x), mass(surface), mass(surface)};
}

}  // namespace

double CoulombSweeps::envelope() {
  const std::size_t count = factors.first_side.size() - 1;
  first_on_block_.assign(factors.blocks + 2, 0);
  for (const DelassusFactors::Side& side : factors.sides) ++first_on_block_[side.block + 2];
  std::partial_sum(first_on_block_.begin(), first_on_block_.end(), first_on_block_.begin());
  on_block_.resize(factors.sides.size());
  for (std::size_t i = 0; i < count; ++i) {
    for (const DelassusFactors::Side& side : factors.sides_of(i)) on_block_[first_on_block_[side.block + 1]++] = i;
  }

  reached_.assign(count, 0);
  expanded_.assign(factors.blocks, 0);
  const auto reach = [&](std::size_t contact) {
    if (std::exchange(reached_[contact], 1) == 0) order_.push_back(contact);
  };
  double most = 0;
  for (std::size_t first = 0; first < count; ++first) {
    order_.clear();
    reach(first);
    double sum = 0;
    for (std::size_t next = 0; next < order_.size(); ++next) {
      for (const DelassusFactors::Side& side : factors.sides_of(order_[next])) {
        if (std::exchange(expanded_[side.block], 1) != 0) continue;
        for (std::size_t k = first_on_block_[side.block]; k < first_on_block_[side.block + 1]; ++k) reach(on_block_[k]);
      }
      sum += static_cast<double>((order_.size() - next) * (order_.size() - next));
    }
    most = std::max(most, sum);
  }
  return most;
}

template <class T>
void CoulombSweeps::pose(const ContactProblem<T>& problem) {
  conditions_.clear();
  for (const Contact<T>& contact : problem.contacts) {
    conditions_.push_back({.velocity = value(with_rebound(contact)),
                           .mass = masses(factors, conditions_.size(), contact.bounded),
                           .friction = value(contact.friction),
                           .limit = limit_of(problem, contact),
                           .bounded = contact.bounded,
                           .carrier_offset = contact.carrier_offset});
  }
}

template void CoulombSweeps::pose(const ContactProblem<double>&);
template void CoulombSweeps::pose(const ContactProblem<Jet>&);
template void CoulombSweeps::pose(const ContactProblem<Var>&);

[[gnu::flatten]] double CoulombSweeps::sweep() {
  double change = 0, energy = 0;
  double* const response = response_.data();
  for (std::size_t i = 0; i < conditions_.size(); ++i) {
    const Condition& condition = conditions_[i];
    const Vec before = impulses[i];
    const Vec trial = before - scaled_by(condition.mass, condition.velocity + factors.rate(i, response));
    const double bound =
        condition.carrier_offset > 0 ? condition.friction * impulses[i - condition.carrier_offset].x : condition.limit;
    const Vec after = project_impulse(cone, condition, trial, condition.friction, bound);
    const Vec step = changes_[i] = after - before;
    const double squared = dot(step, step);
    if (squared == 0.0) continue;
    impulses[i] = after;
    factors.push(i, step, response);
    const double weight = condition.mass.x > 0.0 ? 1.0 / condition.mass.x : 0.0;
    change += weight * squared;
    energy += weight * dot(after, after);
  }
  energy_ = energy;
  return change;
}

/// Goes on along the direction of the sweeps before, and adds the latest sweep to that.
void CoulombSweeps::extrapolate(double share) {
  for (std::size_t i = 0; i < impulses.size(); ++i) {
    const Vec step = share * directions_[i];
    impulses[i] += step;
    directions_[i] = step + changes_[i];
  }
  for (std::size_t k = 0; k < response_.size(); ++k) {
    const double step = share * response_direction_[k];
    response_direction_[k] = step + (response_[k] - response_before_[k]);
    response_before_[k] = response_[k] += step;
  }
}

void CoulombSweeps::classify(std::vector<char>& modes) const {
  modes.clear();
  for (std::size_t i = 0; i < impulses.size(); ++i) {
    const Vec& p = impulses[i];
    const double limit = conditions_[i].friction * p.x;
    const bool sticks = p.y * p.y + p.z * p.z < (1.0 - 1e-9) * limit * limit;
    modes.push_back(static_cast<char>(conditions_[i].bounded || !(p.x > 0.0) ? 0 : sticks ? 1 : 2));
  }
}

bool CoulombSweeps::solve(int most_sweeps) {
  response_.assign(factors.velocities, 0.0);
  for (std::size_t i = 0; i < impulses.size(); ++i) factors.push(i, impulses[i], response_.data());
  response_before_ = response_;
  response_direction_.assign(factors.velocities, 0.0);
  changes_.resize(impulses.size());
  directions_.assign(impulses.size(), {});
  double before = 0;
  for (int count = 1;; ++count) {
    const double change = sweep();
    if (change <= tolerance * tolerance * energy_) return true;
    if (count == (most_sweeps + 1) / 2) classify(modes_before_);
    if (count >= most_sweeps) break;  // After a sweep the impulses are in their cones.
    extrapolate(change < before ? change / before : 0.0);
    before = change;
  }
  classify(modes_);
  return modes_ == modes_before_;
}

}  // namespace saltus::inline constraint
