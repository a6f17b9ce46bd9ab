#include "constraint/mode_system.hpp"

#include <algorithm>
#include <numeric>

namespace saltus::inline constraint {
namespace {

/// A contact that slides slower than this share of the problem's scale may be held by others.
constexpr double least_turning_slip = 1e-5;
/// Of that scale: the least slip that turning counts with, so that it is never singular.
constexpr double slip_floor = 1e-10;
/// rad. Where contacts are all but redundant, rounding keeps the directions from the first, and the second must do.
constexpr double settled_angle = 1e-7, tolerable_angle = 1e-3;
constexpr std::size_t few_contacts = 6;
constexpr int quick_turns = 5, most_turns = 20;

}  // namespace

ContactMode::Role ModeSystem::role(std::size_t contact, int unknown) const {
  const ContactMode& mode = problem_.state[contact].mode;
  const bool regularised = problem_.softness > 0.0;
  if (mode.turns && unknown + 1 == bases_[contact].unknowns) {
    return !regularised && mode.roles[unknown] == ContactMode::idle ? ContactMode::idle : ContactMode::turning;
  }
  return regularised ? ContactMode::independent : mode.roles[unknown];
}

void ModeSystem::lay_out(bool with_multipliers) {
  bases_.resize(problem_.terms.size());
  has_redundancy_ = false;
  for (std::size_t i = 0; i < bases_.size(); ++i) {
    const Term& term = problem_.terms[i];
    const ContactMode& mode = problem_.state[i].mode;
    Basis& basis = bases_[i] = {.unknowns = term.unknowns(mode)};
    for (int k = 0; with_multipliers && k < basis.unknowns; ++k) {
      has_redundancy_ = has_redundancy_ || role(i, k) == ContactMode::redundant;
    }
    if (mode.kind != ContactMode::sliding) continue;
    const Vec3<double> across = term.across(mode.direction);
    (term.bounded ? basis.equation.x : basis.equation.y) = across;
    (term.bounded ? basis.impulse.x : basis.impulse.y) = mode.radius * across;
    if (term.bounded) continue;
    basis.impulse.x += term.friction * mode.direction;
    if (problem_.cone == Cone::relaxed) basis.equation.x = basis.impulse.x;
  }
  // Set by set, the matrix is block diagonal.
  if (bases_.size() > few_contacts) {
    problem_.list_components(true, order_, ends_);
  } else {
    order_.resize(bases_.size());
    std::iota(order_.begin(), order_.end(), 0);
  }
  int size = 0;
  for (const std::size_t i : order_) {
    Basis& basis = bases_[i];
    basis.first = size;
    for (int k = 0; has_redundancy_ && k < basis.unknowns; ++k) {
      if (role(i, k) == ContactMode::independent) ++basis.multipliers;
    }
    size += basis.unknowns + basis.multipliers;
  }
  solution_.resize(size);
  matrix_.starts.assign(1, 0);
  matrix_.columns.clear();
  matrix_.values.clear();
}

inline void ModeSystem::add_entry(int column, double number) {
  matrix_.columns.push_back(column);
  matrix_.values.push_back(number);
}

void ModeSystem::find_roles() {
  lay_out(false);
  rigid_rows_.clear();
  turning_rows_.clear();
  const double scale = problem_.scale();
  for (const std::size_t i : order_) {
    const Term& term = problem_.terms[i];
    const ContactMode& mode = problem_.state[i].mode;
    for (int k = 0; k < bases_[i].unknowns; ++k) {
      const bool turns = mode.turns && k + 1 == bases_[i].unknowns;
      const bool offered = !turns || mode.slip < least_turning_slip * scale;
      const double* whole_row = problem_.row_along(i, bases_[i].equation.column(k));
      for (const CoulombProblem::Coupling& coupling : problem_.couplings(i)) {
        const std::size_t other = coupling.other;
        if (!offered || bases_[other].unknowns == 0) continue;
        const Vec3<double> row =
            CoulombProblem::part_of(whole_row, coupling) / std::sqrt(term.mobility * problem_.terms[other].mobility);
        for (int j = 0; j < bases_[other].unknowns; ++j)
          add_entry(bases_[other].first + j, dot(row, bases_[other].equation.column(j)));
      }
      matrix_.starts.push_back(static_cast<int>(matrix_.columns.size()));
    }
  }
  for (const std::size_t i : problem_.connectivity().order) {
    for (int k = 0, row = bases_[i].first; k < bases_[i].unknowns; ++k, ++row) {
      const bool turns = problem_.state[i].mode.turns && k + 1 == bases_[i].unknowns;
      if (matrix_.starts[row + 1] > matrix_.starts[row]) (turns ? turning_rows_ : rigid_rows_).push_back(row);
    }
  }
  independent_.start(matrix_);
  independent_.offer(rigid_rows_);
  independent_.offer(turning_rows_);

  for (std::size_t i = 0; i < bases_.size(); ++i) {
    ContactMode& mode = problem_.state[i].mode;
    for (int k = 0; k < bases_[i].unknowns; ++k) {
      const int row = bases_[i].first + k;
      const bool dropped = !independent_.kept(row) && matrix_.starts[row + 1] > matrix_.starts[row];
      const bool turns = mode.turns && k + 1 == bases_[i].unknowns;
      mode.roles[k] = turns ? (dropped ? ContactMode::idle : ContactMode::turning)
                            : (dropped ? ContactMode::redundant : ContactMode::independent);
    }
  }
}

void ModeSystem::add_velocity_equation(std::size_t contact, int unknown) {
  const Term& term = problem_.terms[contact];
  const Vec3<double>& equation = bases_[contact].equation.column(unknown);
  std::size_t normal_entry = 0;  // Of the latest contact with a normal, which carries those that follow it.
  const double* whole_row = problem_.row_along(contact, equation);
  for (const CoulombProblem::Coupling& coupling : problem_.couplings(contact)) {
    const std::size_t other = coupling.other;
    const Term& theirs = problem_.terms[other];
    if (bases_[other].unknowns == 0 && theirs.carrier_offset == 0) continue;
    const ContactMode& mode = problem_.state[other].mode;
    Vec3<double> row = CoulombProblem::part_of(whole_row, coupling);
    if (other == contact) row += (problem_.softness * term.weight + problem_.damping * term.mobility) * equation;
    if (!theirs.bounded) normal_entry = matrix_.values.size();
    if (theirs.carrier_offset > 0 && mode.kind == ContactMode::sliding &&
        bases_[other - theirs.carrier_offset].unknowns > 0) {
      matrix_.values[normal_entry] += theirs.friction * dot(row, mode.direction);
    }
    for (int j = 0; j < bases_[other].unknowns; ++j)
      add_entry(bases_[other].first + j, dot(row, bases_[other].impulse.column(j)));
    if (other == contact && role(contact, unknown) == ContactMode::turning)
      matrix_.values.back() += std::abs(mode.slip) > least_slip_ ? mode.slip : least_slip_;
  }
}

void ModeSystem::add_least_norm_equation(std::size_t contact, int unknown) {
  const double* whole_row = problem_.row_along(contact, bases_[contact].equation.column(unknown));
  for (const CoulombProblem::Coupling& coupling : problem_.couplings(contact)) {
    const std::size_t other = coupling.other;
    const Basis& theirs = bases_[other];
    if (other == contact) add_entry(theirs.first + unknown, problem_.terms[contact].weight);
    const Vec3<double> row = CoulombProblem::part_of(whole_row, coupling);
    for (int j = 0, column = theirs.first + theirs.unknowns; j < theirs.unknowns; ++j) {
      if (role(other, j) == ContactMode::independent) add_entry(column++, -dot(row, theirs.equation.column(j)));
    }
  }
}

bool ModeSystem::factor() {
  lay_out(true);
  least_slip_ = problem_.softness > 0.0 ? 0.0 : slip_floor * problem_.scale();
  const auto end_row = [&] { matrix_.starts.push_back(static_cast<int>(matrix_.columns.size())); };
  for (const std::size_t i : order_) {
    for (int k = 0; k < bases_[i].unknowns; ++k) {
      if (role(i, k) == ContactMode::redundant) {
        add_least_norm_equation(i, k);
      } else if (role(i, k) == ContactMode::idle) {
        add_entry(bases_[i].first + k, problem_.terms[i].mobility * problem_.state[i].mode.radius);
      } else {
        add_velocity_equation(i, k);
      }
      end_row();
    }
    for (int k = 0; has_redundancy_ && k < bases_[i].unknowns; ++k) {
      if (role(i, k) != ContactMode::independent) continue;
      add_least_norm_equation(i, k);
      end_row();
    }
  }
  return factors_.factor(matrix_);
}

void ModeSystem::solve() {
  std::vector<SolvedContact>& state = problem_.state;
  // Without the unknowns, only bounded rows at their bound give an impulse.
  bool any_given = problem_.damping > 0.0;
  for (std::size_t i = 0; i < state.size(); ++i) {
    const Term& term = problem_.terms[i];
    const bool given = term.bounded && term.carrier_offset == 0 && state[i].mode.kind == ContactMode::sliding;
    state[i].impulse = given ? term.limit * state[i].mode.direction : Vec3<double>{};
    any_given = any_given || given;
  }
  if (any_given) problem_.gather_impulses();
  std::fill(solution_.begin(), solution_.end(), 0.0);
  for (std::size_t i = 0; i < state.size(); ++i) {
    if (bases_[i].unknowns == 0) continue;
    const Vec3<double> rest = any_given ? problem_.velocity_of(i) : problem_.terms[i].velocity;
    for (int k = 0; k < bases_[i].unknowns; ++k) {
      const bool has_velocity = role(i, k) == ContactMode::independent || role(i, k) == ContactMode::turning;
      if (has_velocity) solution_[bases_[i].first + k] = -dot(bases_[i].equation.column(k), rest);
    }
  }
  factors_.solve(solution_);
  for (std::size_t i = 0; i < state.size(); ++i) {
    if (problem_.terms[i].carrier_offset > 0 && state[i].mode.kind == ContactMode::sliding) {
      state[i].impulse = problem_.friction_limit(i) * state[i].mode.direction;
    }
    for (int k = 0; k < bases_[i].unknowns; ++k)
      state[i].impulse += solution_[bases_[i].first + k] * bases_[i].impulse.column(k);
  }
}

double ModeSystem::turn_directions() {
  double largest = 0;
  problem_.gather_impulses();
  for (std::size_t i = 0; i < bases_.size(); ++i) {
    ContactMode& mode = problem_.state[i].mode;
    if (!mode.turns || role(i, bases_[i].unknowns - 1) == ContactMode::idle) continue;
    double& angle = solution_[bases_[i].first + bases_[i].unknowns - 1];
    const Vec3<double> turned = mode.direction + angle * problem_.terms[i].across(mode.direction);
    largest = std::isnan(angle) ? 1.0 : std::max(largest, std::abs(angle));
    angle = 0;
    mode.direction = turned / norm(turned);
    mode.radius = problem_.friction_limit(i);
    mode.slip = -dot(mode.direction, problem_.velocity_of(i));
  }
  return largest;
}

ModeSystem::Outcome ModeSystem::settle() {
  for (int turns = 0; turns < most_turns; ++turns) {
    if (!factor()) return Outcome::singular;
    solve();
    if (turn_directions() < (turns < quick_turns ? settled_angle : tolerable_angle)) return Outcome::settled;
  }
  return Outcome::unsettled;
}

}  // namespace saltus::inline constraint
