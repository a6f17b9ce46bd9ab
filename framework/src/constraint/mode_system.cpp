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
/// Terms of y that exceed the velocities by more than this call for a step of iterative refinement.
constexpr double most_cancellation = 1e3;
constexpr std::size_t few_contacts = 6;
/// So small a system is factored as one dense matrix.
constexpr std::size_t few_unknowns = 64;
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

[[gnu::flatten]] void ModeSystem::lay_out(bool with_multipliers) {
  bases_.resize(problem_.terms.size());
  has_redundancy_ = false;
  for (std::size_t i = 0; i < bases_.size(); ++i) {
    const Term& term = problem_.terms[i];
    const ContactMode& mode = problem_.state[i].mode;
    Basis& basis = bases_[i];
    basis.unknowns = term.unknowns(mode);
    basis.multipliers = 0;
    if (basis.unknowns == 0) continue;
    basis.impulse = basis.equation = {};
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
  if (row_.size() < solution_.size()) row_.resize(size);
  for (Taps& known : taps_) known.pattern = bases_.size();
  matrix_.starts.assign(1, 0);
  matrix_.columns.clear();
  matrix_.values.clear();
}

[[gnu::flatten]] std::span<const ModeSystem::Tap> ModeSystem::taps(std::size_t contact, Columns columns) {
  auto& [pattern, list, room] = taps_[static_cast<std::size_t>(columns)];
  if (std::exchange(pattern, problem_.pattern_of(contact)) == problem_.pattern_of(contact)) return list;
  constexpr std::size_t most_of_a_contact = 9;
  if (room.size() < most_of_a_contact * problem_.couplings(contact).size())
    room.resize(most_of_a_contact * problem_.couplings(contact).size());
  Tap* next = room.data();
  for (const auto [other, first_column] : problem_.couplings(contact)) {
    const Term& term = problem_.terms[other];
    const Basis& basis = bases_[other];
    if (basis.unknowns == 0 && term.carrier_offset == 0) continue;
    const auto add = [&, first = first_column](int unknown, const Vec3<double>& along) {
      if (along.x != 0.0) *next++ = {first, unknown, along.x};
      if (term.rows > 1 && along.y != 0.0) *next++ = {first + 1, unknown, along.y};
      if (term.rows > 2 && along.z != 0.0) *next++ = {first + 2, unknown, along.z};
    };
    for (int j = 0, multiplier = basis.first + basis.unknowns; j < basis.unknowns; ++j) {
      if (columns == Columns::impulses) add(basis.first + j, basis.impulse.column(j));
      if (columns == Columns::equations) add(basis.first + j, basis.equation.column(j) / std::sqrt(term.mobility));
      if (columns == Columns::multipliers && role(other, j) == ContactMode::independent)
        add(multiplier++, -basis.equation.column(j));
    }
    // Rolling and spinning friction that slide follow their carrier's normal impulse.
    if (term.carrier_offset == 0 || columns != Columns::impulses) continue;
    const ContactMode& mode = problem_.state[other].mode;
    if (const Basis& carrier = bases_[other - term.carrier_offset];
        mode.kind == ContactMode::sliding && carrier.unknowns > 0)
      add(carrier.first, term.friction * mode.direction);
  }
  return list = {room.data(), next};
}

void ModeSystem::add_row_of(std::size_t contact, int unknown, Columns columns, double* out) {
  const double* const row = problem_.row_along(contact, bases_[contact].equation.column(unknown));
  for (const auto& [column, to, weight] : taps(contact, columns)) out[to] += weight * row[column];
}

void ModeSystem::end_sparse_row(std::size_t contact, double scale, bool keeps_zeros) {
  for (const CoulombProblem::Coupling& coupling : problem_.couplings(contact)) {
    const Basis& theirs = bases_[coupling.other];
    for (int column = theirs.first; column < theirs.first + theirs.unknowns + theirs.multipliers; ++column) {
      if (row_[column] == 0.0 && !keeps_zeros) continue;
      matrix_.columns.push_back(column);
      matrix_.values.push_back(scale * std::exchange(row_[column], 0.0));
    }
  }
  matrix_.starts.push_back(static_cast<int>(matrix_.columns.size()));
}

void ModeSystem::find_roles() {
  lay_out(false);
  rigid_rows_.clear();
  turning_rows_.clear();
  const double scale = problem_.scale();
  for (const std::size_t i : order_) {
    const ContactMode& mode = problem_.state[i].mode;
    for (int k = 0; k < bases_[i].unknowns; ++k) {
      if (mode.turns && k + 1 == bases_[i].unknowns && !(mode.slip < least_turning_slip * scale)) {
        matrix_.starts.push_back(matrix_.starts.back());
        continue;
      }
      add_row_of(i, k, Columns::equations, row_.data());
      end_sparse_row(i, 1.0 / std::sqrt(problem_.terms[i].mobility), true);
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

void ModeSystem::write_velocity_equation(std::size_t contact, int unknown, double* out) {
  const Term& term = problem_.terms[contact];
  const Basis& basis = bases_[contact];
  add_row_of(contact, unknown, Columns::impulses, out);
  const double compliance = problem_.softness * term.weight + problem_.damping * term.mobility;
  for (int j = 0; compliance > 0.0 && j < basis.unknowns; ++j)
    out[basis.first + j] += compliance * dot(basis.equation.column(unknown), basis.impulse.column(j));
  if (role(contact, unknown) != ContactMode::turning) return;
  const double slip = problem_.state[contact].mode.slip;
  out[basis.first + unknown] += std::abs(slip) > least_slip_ ? slip : least_slip_;
}

void ModeSystem::write_least_norm_equation(std::size_t contact, int unknown, double* out) {
  add_row_of(contact, unknown, Columns::multipliers, out);
  out[bases_[contact].first + unknown] += problem_.terms[contact].weight;
}

bool ModeSystem::factor() {
  lay_out(true);
  const bool any_turns =
      std::ranges::any_of(problem_.state, [](const SolvedContact& solved) { return solved.mode.turns; });
  least_slip_ = problem_.softness > 0.0 || !any_turns ? 0.0 : slip_floor * problem_.scale();
  const std::size_t size = solution_.size();
  const bool is_small = size <= few_unknowns;
  double* out = is_small ? factors_.entries(size) : row_.data();
  const auto end_row = [&](std::size_t contact) {
    if (!is_small) return end_sparse_row(contact, 1.0, false);
    out += LinearSystem::stride(size);
  };
  for (const std::size_t i : order_) {
    for (int k = 0; k < bases_[i].unknowns; ++k) {
      if (role(i, k) == ContactMode::redundant) {
        write_least_norm_equation(i, k, out);
      } else if (role(i, k) == ContactMode::idle) {
        out[bases_[i].first + k] = problem_.terms[i].mobility * problem_.state[i].mode.radius;
      } else {
        write_velocity_equation(i, k, out);
      }
      end_row(i);
    }
    for (int k = 0; has_redundancy_ && k < bases_[i].unknowns; ++k) {
      if (role(i, k) != ContactMode::independent) continue;
      write_least_norm_equation(i, k, out);
      end_row(i);
    }
  }
  return is_small ? factors_.factor() : factors_.factor(matrix_);
}

void ModeSystem::solve() {
  std::vector<SolvedContact>& state = problem_.state;
  // Without the unknowns, only bounded rows at their bound give an impulse.
  bool any_given = problem_.damping > 0.0;
  for (std::size_t i = 0; i < state.size(); ++i) {
    const Term& term = problem_.terms[i];
    const bool given =
        term.bounded && term.carrier_offset == 0 && state[i].mode.kind == ContactMode::sliding && term.limit > 0.0;
    state[i].impulse = given ? term.limit * state[i].mode.direction : Vec3<double>{};
    any_given = any_given || given;
  }
  const double largest_velocity = add_solution(any_given, solution_);
  // A light body under a heavy one moves by the difference of large impulses, and would creep by their rounding.
  if (!has_redundancy_ || problem_.scale() <= most_cancellation * largest_velocity) return;
  correction_.resize(solution_.size());
  add_solution(true, correction_);
  for (std::size_t k = 0; k < solution_.size(); ++k) solution_[k] += correction_[k];
}

[[gnu::flatten]] double ModeSystem::add_solution(bool has_impulses, std::vector<double>& x) {
  std::vector<SolvedContact>& state = problem_.state;
  if (has_impulses) problem_.gather_impulses();
  std::ranges::fill(x, 0.0);
  double most = 0;
  for (std::size_t i = 0; i < state.size(); ++i) {
    const Basis& basis = bases_[i];
    if (basis.unknowns == 0) continue;
    const Vec3<double> rest = has_impulses ? problem_.velocity_of(i) : problem_.terms[i].velocity;
    most = std::max(most, largest(rest));
    for (int k = 0; k < basis.unknowns; ++k) {
      const ContactMode::Role own = role(i, k);
      if (own == ContactMode::independent || (own == ContactMode::turning && &x == &solution_))
        x[basis.first + k] = -dot(basis.equation.column(k), rest);
    }
  }
  factors_.solve(x);
  for (std::size_t i = 0; i < state.size(); ++i) {
    const Term& term = problem_.terms[i];
    const Basis& basis = bases_[i];
    auto& [mode, impulse] = state[i];
    if (const Basis& carrier = bases_[i - term.carrier_offset];
        term.carrier_offset > 0 && mode.kind == ContactMode::sliding && carrier.unknowns > 0)
      impulse += (term.friction * x[carrier.first]) * mode.direction;
    for (int k = 0; k < basis.unknowns; ++k) impulse += x[basis.first + k] * basis.impulse.column(k);
  }
  return most;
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
