// The derivative of p = project(p - mass * (u + W p)), by Gauss-Seidel sweeps from zero on
//   dp = dr + D (dp - mass * W dp),
// where D is the projection's Jacobian and dr is its change at a constant p. As many sweeps in the opposite order on
// the transposed equations are exactly their transpose, so forward and reverse mode agree.
#include <saltus/plugin/implicit.hpp>

#include "autodiff/each_lane.hpp"
#include "constraint/contact_terms.hpp"
#include "constraint/coulomb_sweeps.hpp"

namespace saltus::inline constraint {
namespace {

using Vec = Vec3<double>;

/// A contact whose projection has a derivative.
struct Linearised {
  std::size_t contact = 0, carrier = 0;  ///< The latter is its own index if it has none.
  Mat3<double> by_trial;                 ///< D
  Vec by_load;                           ///< By its carrier's normal impulse.
  Vec mass;
};

struct LinearisedProblem {
  DelassusFactors factors;
  std::vector<Linearised> loaded;
  int sweeps = 0;

  /// Both vectors go by contact.
  std::vector<Vec> solve(const std::vector<Vec>& given) const {
    std::vector<Vec> x(given.size());
    std::vector<double> response(factors.velocities);
    for (int count = 0; count < sweeps; ++count) {
      for (const auto& [i, carrier, by_trial, by_load, mass] : loaded) {
        const Vec next =
            given[i] + by_trial * (x[i] - scaled_by(mass, factors.rate(i, response.data()))) + x[carrier].x * by_load;
        factors.push(i, next - x[i], response.data());
        x[i] = next;
      }
    }
    return x;
  }

  std::vector<Vec> solve_transposed(const std::vector<Vec>& given) const {
    std::vector<Vec> x(given.size());
    std::vector<double> response(factors.velocities), carried(given.size());
    for (int count = 0; count < sweeps; ++count) {
      for (auto item = loaded.rbegin(); item != loaded.rend(); ++item) {
        const auto& [i, carrier, by_trial, by_load, mass] = *item;
        const Vec next =
            given[i] + by_trial.transposed_times(x[i]) - factors.rate(i, response.data()) + Vec{carried[i]};
        const Vec change = next - x[i];
        factors.push(i, scaled_by(mass, by_trial.transposed_times(change)), response.data());
        carried[carrier] += dot(by_load, change);
        x[i] = next;
      }
    }
    return x;
  }
};

/// What the tape keeps. Each loaded contact has three inputs and three outputs.
struct SavedSweeps {
  const LinearisedProblem* problem = nullptr;
  std::span<const detail::Slot> inputs;
  detail::Slot first_output = 0;

  template <class X>
  void transpose(X* adjoints) const {
    for_each_lane(adjoints, [&](const AdjointOf& adjoint_of) { pull_back(adjoint_of); });
  }

  void pull_back(const AdjointOf& adjoint_of) const {
    std::vector<Vec> seeds(problem->factors.first_side.size() - 1);
    for (std::size_t k = 0; k < inputs.size(); ++k)
      seeds[problem->loaded[k / 3].contact][k % 3] = adjoint_of(first_output + static_cast<detail::Slot>(k));
    const std::vector<Vec> found = problem->solve_transposed(seeds);
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      if (inputs[k] != 0) adjoint_of(inputs[k]) += found[problem->loaded[k / 3].contact][k % 3];
    }
  }
};

/// Turns dr into dp, in place.
void propagate(const std::shared_ptr<LinearisedProblem>& problem, std::vector<Vec3<Jet>>& impulses) {
  std::vector<Vec> given(impulses.size());
  for (int lane = 0; lane < Jet::DIMENSION; ++lane) {
    for (std::size_t k = 0; k < 3 * given.size(); ++k) given[k / 3][k % 3] = impulses[k / 3][k % 3].v[lane];
    if (std::ranges::all_of(given, [](const Vec& change) { return is_nothing(change); })) continue;
    const std::vector<Vec> found = problem->solve(given);
    for (std::size_t k = 0; k < 3 * given.size(); ++k) impulses[k / 3][k % 3].v[lane] = found[k / 3][k % 3];
  }
}

void propagate(const std::shared_ptr<LinearisedProblem>& problem, std::vector<Vec3<Var>>& impulses) {
  Arena& arena = detail::active_tape->arena();
  const std::span<detail::Slot> inputs = arena.allocate<detail::Slot>(3 * problem->loaded.size());
  const SavedSweeps saved{problem.get(), inputs, detail::active_tape->reserve(inputs.size())};
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    Var& number = impulses[problem->loaded[k / 3].contact][k % 3];
    inputs[k] = std::exchange(number.slot, saved.first_output + static_cast<detail::Slot>(k));
  }
  arena.keep(problem, problem->factors.numbers.size() * sizeof(double) + problem->loaded.size() * sizeof(Linearised));
  detail::active_tape->record_block(arena.store(saved));
}

Linearised linearise(Cone cone, const CoulombSweeps::Condition& condition, std::size_t contact, const Vec& trial,
                     double bound) {
  const Vec3<Jet> projected =
      project_impulse(cone, condition, Vec3<Jet>{Jet(trial.x, 0), Jet(trial.y, 1), Jet(trial.z, 2)},
                      Jet(condition.friction), Jet(bound, 3));
  const auto lane = [&](int k) { return Vec{projected.x.v[k], projected.y.v[k], projected.z.v[k]}; };
  return {contact,
          contact - condition.carrier_offset,
          {lane(0), lane(1), lane(2)},
          condition.carrier_offset > 0 ? condition.friction * lane(3) : Vec{},
          condition.mass};
}

}  // namespace

template <class T>
void CoulombSweeps::conclude(ContactProblem<T>& problem, FactoredProblem& factored, int sweeps, std::span<T> out) {
  problem.log().decide(impulses, [](auto& /*found*/) {});
  const auto each_row = [&](auto visit) {
    for (std::size_t i = 0; i < impulses.size(); ++i) {
      for (std::size_t k = 0; k < problem.contacts[i].rows; ++k) visit(i, k, out[problem.contacts[i].first_row + k]);
    }
  };
  each_row([&](std::size_t i, std::size_t k, T& impulse) { impulse = T(impulses[i][k]); });
  if constexpr (is_differentiated<T>) {
    factored.write_factors(factors);
    pose(problem);
    std::vector<T> response(problem.rows);
    problem.respond(out, response);
    const auto linearised = std::make_shared<LinearisedProblem>(LinearisedProblem{factors, {}, sweeps});
    std::vector<Vec3<T>> projected(impulses.size());
    for (std::size_t i = 0; i < impulses.size(); ++i) {
      const Contact<T>& contact = problem.contacts[i];
      const std::size_t carrier = i - contact.carrier_offset;
      if (!problem.contacts[carrier].bounded && is_nothing(impulses[carrier])) continue;
      const Condition& condition = conditions_[i];
      Vec3<T> velocity = with_rebound(contact);
      for (std::size_t k = 0; k < contact.rows; ++k) velocity[k] += response[contact.first_row + k];
      const Vec3<T> trial = Vec3<T>::constant(impulses[i]) - scaled_by(condition.mass, velocity);
      const T bound = contact.carrier_offset > 0 ? contact.friction * impulses[carrier].x
                      : contact.equality         ? T(condition.limit)
                                                 : contact.bound * problem.duration;
      projected[i] = project_impulse(cone, condition, trial, contact.friction, bound);
      linearised->loaded.push_back(linearise(cone, condition, i, value(trial), value(bound)));
    }
    propagate(linearised, projected);
    each_row([&](std::size_t i, std::size_t k, T& impulse) { impulse = with_value(projected[i][k], impulses[i][k]); });
  }
}

template void CoulombSweeps::conclude(ContactProblem<double>&, FactoredProblem&, int, std::span<double>);
template void CoulombSweeps::conclude(ContactProblem<Jet>&, FactoredProblem&, int, std::span<Jet>);
template void CoulombSweeps::conclude(ContactProblem<Var>&, FactoredProblem&, int, std::span<Var>);

}  // namespace saltus::inline constraint
