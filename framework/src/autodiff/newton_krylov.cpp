#include "autodiff/newton_krylov.hpp"

#include <Eigen/Core>

#include "autodiff/each_lane.hpp"
#include "autodiff/gmres.hpp"

namespace saltus::inline autodiff {
namespace {

using detail::Slot;
using detail::Tape;
using Numbers = Eigen::VectorXd;

constexpr int most_newton_steps = 50, most_halvings = 20;
/// Of the size of x: the spacing of a difference, and a correction that is rounding.
constexpr double difference_share = 1e-7, settled_share = 1e-13;
/// Of the right side: how closely a Newton step and a derivative are solved for.
constexpr double step_tolerance = 1e-5, derivative_tolerance = 1e-12;

Eigen::Index size_of(std::size_t count) { return static_cast<Eigen::Index>(count); }

template <class T>
Numbers values_of(const std::vector<T>& numbers) {
  return Numbers::NullaryExpr(size_of(numbers.size()), [&](Eigen::Index i) { return value(numbers[i]); });
}

template <class T>
void set_constants(const Numbers& numbers, std::vector<T>& out) {
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = T(numbers[size_of(i)]);
}

bool newton(const Product& residual_at, double scale, Numbers& x, Numbers residual) {
  for (int step = 0; step < most_newton_steps; ++step) {
    if (!residual.allFinite()) return false;
    if (residual.isZero(0.0)) return true;
    const double size = scale + x.norm() > 0.0 ? scale + x.norm() : residual.norm();
    const Product product = [&](const Numbers& along) -> Numbers {
      if (along.isZero(0.0)) return along;
      const double spacing = difference_share * size / along.norm();
      return (residual_at(x + spacing * along) - residual) / spacing;
    };
    Numbers correction;
    gmres(product, -residual, step_tolerance, correction);
    if (correction.norm() <= settled_share * size) return true;
    Numbers next = residual_at(x + correction);
    for (int halvings = 0; !(next.norm() < residual.norm()); ++halvings) {
      if (halvings == 0 && correction.norm() <= 0.1 * difference_share * size) return true;  // Rounding is left.
      if (halvings == most_halvings) return false;
      correction *= 0.5;
      next = residual_at(x + correction);
    }
    x += correction;
    residual = next;
  }
  return false;
}

Numbers solve_for_derivative(const Product& product, const Numbers& right_side) {
  Numbers solution;
  if (gmres(product, right_side, derivative_tolerance, solution) > 1e4 * derivative_tolerance)
    throw JobError("its implicit equation is too ill-conditioned for a derivative; raise world.steps");
  return solution;
}

void differentiate(const Residual<double>& /*residual*/, std::vector<double>& /*x*/) {}

/// All lanes are taken, but a tangent is linear: seeding x changes a lane of the residual by A times the seed.
void differentiate(const Residual<Jet>& residual, std::vector<Jet>& x) {
  std::vector<Jet> at_root, seeded = x, changed;
  residual(x, at_root);
  const auto lane_of = [](const std::vector<Jet>& jets, int lane) -> Numbers {
    return Numbers::NullaryExpr(size_of(jets.size()), [&](Eigen::Index i) { return jets[i].v[lane]; });
  };
  const Numbers first_lane = lane_of(at_root, 0);
  const Product product = [&](const Numbers& along) -> Numbers {
    if (along.isZero(0.0)) return along;
    const double weight = (1.0 + first_lane.norm()) / along.norm();
    for (std::size_t i = 0; i < x.size(); ++i) seeded[i].v[0] = weight * along[size_of(i)];
    residual(seeded, changed);
    return (lane_of(changed, 0) - first_lane) / weight;
  };
  for (int lane = 0; lane < Jet::DIMENSION; ++lane) {
    const Numbers tangent = solve_for_derivative(product, -lane_of(at_root, lane));
    for (std::size_t i = 0; i < x.size(); ++i) x[i].v[lane] = tangent[size_of(i)];
  }
}

/// A block node after the residual's part of the tape, whose sweeps are products with A^T.
struct ImplicitRoot {
  const Tape* tape = nullptr;
  Tape::Mark from, to;
  Slot unknowns = 0, root = 0;  ///< The first slot of each.
  std::span<const Slot> residual;

  template <class X>
  void transpose(X* adjoints) const {
    for_each_lane(adjoints, [&](const AdjointOf& adjoint_of) { pull_back(adjoint_of); });
  }

  void pull_back(const AdjointOf& adjoint_of) const {
    const Eigen::Index size = size_of(residual.size());
    // What a sweep leaves in earlier slots is never read.
    thread_local std::vector<double> scratch;
    scratch.resize(std::max<std::size_t>(scratch.size(), to.slots));
    const Product product = [&](const Numbers& along) -> Numbers {
      std::fill(scratch.begin() + unknowns, scratch.begin() + to.slots, 0.0);
      for (Eigen::Index i = 0; i < size; ++i) scratch[residual[i]] += along[i];
      tape->transpose(from, to, scratch.data());
      return Eigen::Map<const Numbers>(&scratch[unknowns], size);
    };
    Numbers by_root(size);
    for (Eigen::Index i = 0; i < size; ++i) by_root[i] = adjoint_of(root + static_cast<Slot>(i));
    const Numbers weights = solve_for_derivative(product, by_root);
    for (Eigen::Index i = 0; i < size; ++i) adjoint_of(residual[i]) -= weights[i];
  }
};

void differentiate(const Residual<Var>& residual, std::vector<Var>& x) {
  Tape& tape = *detail::active_tape;
  const auto give_slots = [&] {
    const Slot first = tape.reserve(x.size());
    for (std::size_t i = 0; i < x.size(); ++i) x[i].slot = first + static_cast<Slot>(i);
    return first;
  };
  ImplicitRoot node{.tape = &tape, .unknowns = give_slots()};
  node.from = tape.mark();
  std::vector<Var> at_root;
  residual(x, at_root);
  node.to = tape.mark();
  const std::span<Slot> slots = tape.arena().allocate<Slot>(x.size());
  std::ranges::transform(at_root, slots.begin(), &Var::slot);
  node.residual = slots;
  node.root = give_slots();
  tape.record_block(tape.arena().store(node));
}

}  // namespace

template <class T>
bool solve_for_root(const Residual<T>& residual, double scale, std::vector<T>& x) {
  std::vector<T> result;
  residual(x, result);  // Whatever it derives once and keeps is now on the tape for good.
  Numbers root = values_of(x);
  const Product residual_at = [&](const Numbers& trial) -> Numbers {
    set_constants(trial, x);
    if constexpr (std::is_same_v<T, Var>) {
      const Tape::Mark mark = detail::active_tape->mark();
      residual(x, result);
      detail::active_tape->rewind(mark);
    } else {
      residual(x, result);
    }
    return values_of(result);
  };
  if (!newton(residual_at, scale, root, values_of(result))) return false;
  set_constants(root, x);
  differentiate(residual, x);
  residual(x, result);
  return true;
}

template bool solve_for_root(const Residual<double>&, double, std::vector<double>&);
template bool solve_for_root(const Residual<Jet>&, double, std::vector<Jet>&);
template bool solve_for_root(const Residual<Var>&, double, std::vector<Var>&);

}  // namespace saltus::inline autodiff
