#include "constraint/coulomb_newton.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace saltus::inline constraint {
namespace {

using Vec = Vec3<double>;

/// It biases velocities by about this share, and lets rounding reach the redundant impulses as 1e-16 over it.
constexpr double relative_softness = 1e-9;
// Errors are velocities, over the problem's scale.
constexpr double exact_error = 1e-14;
constexpr double stalled_error = 1e-11;
constexpr double swept_error = 1e-6;
constexpr double rounding = 2e-15;
/// Slower slip than this is rounding or softness, and has no direction.
constexpr double least_slip = 1e-12;

/// With more unknowns than this, Newton steps are rationed by their cost, and sweeps take over.
constexpr double large_problem = 300;

double largest(const Vec& v) { return std::max({std::abs(v.x), std::abs(v.y), std::abs(v.z)}); }
double tangent_norm(const Vec& v) { return std::sqrt(v.y * v.y + v.z * v.z); }

}  // namespace

void CoulombNewton::pose(const SparseRows& matrix) {
  read_blocks(matrix);
  choose_softness();
  damping_ = 0;
}

void CoulombNewton::read_blocks(const SparseRows& matrix) {
  contact_of_row_.clear();
  first_rows_.clear();
  for (std::size_t i = 0; i < terms.size(); ++i) {
    first_rows_.push_back(contact_of_row_.size());
    for (int row = 0; row < terms[i].rows; ++row) contact_of_row_.push_back(i);
  }
  couplings_.clear();
  starts_.assign(1, 0);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    // All rows of a contact have the same columns, in whole contacts.
    const int first = matrix.starts[first_rows_[i]];
    const int length = matrix.starts[first_rows_[i] + 1] - first;
    const int rows = terms[i].rows;
    if (length == 0) couplings_.push_back({i, {{}, {}, {}}});
    for (int at = first; at < first + length;) {
      const std::size_t other = contact_of_row_[matrix.columns[at]];
      const int columns = terms[other].rows;
      const auto column = [&](int j) -> Vec {
        if (j >= columns) return {};
        const double* entry = &matrix.values[at + j];
        return {entry[0], rows > 1 ? entry[length] : 0.0, rows > 2 ? entry[2 * length] : 0.0};
      };
      const Mat3<double> block{column(0), column(1), column(2)};
      couplings_.push_back({other, block});
      if (other == i) {
        terms[i].mobility = (block.x.x + block.y.y + block.z.z) / rows;
        terms[i].normal_mobility = block.x.x;
        terms[i].surface_mobility = std::max(block.y.y, block.z.z) + std::abs(block.y.z);
      }
      at += columns;
    }
    starts_.push_back(couplings_.size());
  }
}

void CoulombNewton::choose_softness() {
  // Shapes share one softness: weights that moved with the state would have to be differentiated.
  double shared = 0;
  for (const Term& term : terms) shared = std::max(shared, term.rows > 1 ? term.mobility : 0.0);
  for (Term& term : terms) {
    if (!(term.mobility > 1e-12 * shared)) term.mobility = shared > 0.0 ? shared : 1.0;
    term.softness = relative_softness * std::max(term.mobility, term.rows > 1 ? shared : 0.0);
  }
  if (terms.size() != 1) return;
  const double scale = terms[0].mobility;
  const Mat3<double>& w = couplings_[0].block;
  const Vec y = terms[0].rows > 1 ? w.y : Vec{0.0, scale, 0.0};
  const Vec z = terms[0].rows > 2 ? w.z : Vec{0.0, 0.0, scale};
  if (dot(w.x, cross(y, z)) > 1e-6 * scale * scale * scale) terms[0].softness = 0;  // Nothing is redundant.
}

Vec CoulombNewton::velocity_of(std::size_t contact) const {
  const Term& term = terms[contact];
  Vec sum = term.velocity + term.softness * state[contact].impulse;
  if (damping_ > 0.0) sum += (damping_ * term.mobility) * (state[contact].impulse - anchor_[contact].impulse);
  for (std::size_t at = starts_[contact]; at < starts_[contact + 1]; ++at) {
    sum += couplings_[at].block * state[couplings_[at].other].impulse;
  }
  return sum;
}

Vec CoulombNewton::project(std::size_t contact, const Vec& velocity, double normal_mass, double surface_mass,
                           ContactMode& mode) const {
  const Term& term = terms[contact];
  const Vec trial =
      state[contact].impulse - Vec{normal_mass * velocity.x, surface_mass * velocity.y, surface_mass * velocity.z};
  const double noise = speed_ * surface_mass;
  if (term.bounded) {
    const double side = term.limit > 0.0 || std::abs(trial.x) > least_slip * noise ? std::copysign(1.0, trial.x) : 0.0;
    mode = std::abs(trial.x) < term.limit ? ContactMode{ContactMode::stuck, 1}
                                          : ContactMode{ContactMode::saturated, 0, {side, 0.0, 0.0}};
    return {std::clamp(trial.x, -term.limit, term.limit), 0.0, 0.0};
  }
  const double friction = term.rows > 1 ? term.friction : 0.0;
  const double drag = tangent_norm(trial);
  if (trial.x > rounding * noise && drag < friction * trial.x) {
    mode = {ContactMode::stuck, term.rows};
    return trial;
  }
  double load = trial.x;
  if (cone_ == Cone::relaxed) {
    const double lift = friction * normal_mass / surface_mass;
    load = (load + lift * drag) / (1.0 + lift * friction);
  }
  if (!(load > rounding * noise)) {
    mode = {};
    return {};
  }
  mode = {ContactMode::sliding, 1};
  const double radius = friction * load;
  if (drag > (radius > 0.0 ? 0.0 : least_slip * noise)) mode.direction = Vec{0.0, trial.y, trial.z} / drag;
  if (term.rows == 3 && radius > 1e-30 * drag) {
    mode.kind = ContactMode::veering;
    mode.unknowns = 2;
    // The two agree at a solution. Away from it, the first overrates a slip as slow as the softness allows.
    mode.give = std::min((drag - radius) * term.mobility, tangent_norm(velocity)) / radius;
  }
  return Vec{load, 0.0, 0.0} + radius * mode.direction;
}

/// Sets the modes from the impulses, and returns the error.
double CoulombNewton::classify() {
  speed_ = std::numeric_limits<double>::min();
  for (std::size_t i = 0; i < terms.size(); ++i) {
    speed_ = std::max({speed_, largest(terms[i].velocity), terms[i].mobility * largest(state[i].impulse)});
  }
  double error = 0;
  double sum = 0;  // Unlike a maximum, it keeps a NaN.
  modes_changed_ = false;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const ContactMode::Kind before = state[i].mode.kind;
    const Vec velocity = velocity_of(i);
    const double mass = 1.0 / terms[i].mobility;
    const Vec miss = project(i, velocity, mass, mass, state[i].mode) - state[i].impulse;
    error = std::max(error, terms[i].mobility * largest(miss));
    sum += velocity.x + miss.y + miss.z;
    modes_changed_ = modes_changed_ || state[i].mode.kind != before;
  }
  return std::isfinite(sum) ? error / speed_ : std::numeric_limits<double>::infinity();
}

const LinearSystem* CoulombNewton::linearize(Accuracy accuracy) {
  // Redundant contacts would amplify the error of an inexact solution by 1 / softness.
  damping_ = accuracy == Accuracy::exact ? 0.0 : 10.0 * swept_error;
  return factor() ? &system_ : nullptr;
}

bool CoulombNewton::factor() {
  bases_.resize(terms.size());
  int size = 0;
  std::size_t most_entries = 0;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const ContactMode& mode = state[i].mode;
    Basis& basis = bases_[i] = {.first = size};
    size += mode.unknowns;
    most_entries += 3 * mode.unknowns * (starts_[i + 1] - starts_[i]);
    if (mode.kind != ContactMode::sliding && mode.kind != ContactMode::veering) continue;
    basis.impulse.x += terms[i].friction * mode.direction;
    basis.impulse.y = basis.equation.y = mode.across();
    if (cone_ == Cone::relaxed) basis.equation.x = basis.impulse.x;
  }
  reduced_.starts.resize(size + 1);
  reduced_.columns.resize(most_entries);
  reduced_.values.resize(most_entries);
  int count = 0;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const double own = terms[i].softness + damping_ * terms[i].mobility;
    for (int k = 0; k < state[i].mode.unknowns; ++k) {
      const Vec& equation = bases_[i].equation.column(k);
      reduced_.starts[bases_[i].first + k] = count;
      for (std::size_t at = starts_[i]; at < starts_[i + 1]; ++at) {
        const auto& [other, block] = couplings_[at];
        const int unknowns = state[other].mode.unknowns;
        if (unknowns == 0) continue;
        Vec row = block.transposed_times(equation);
        if (other == i) row += (k == 1 ? own + state[i].mode.give : own) * equation;
        for (int j = 0; j < unknowns; ++j, ++count) {
          reduced_.columns[count] = bases_[other].first + j;
          reduced_.values[count] = dot(row, bases_[other].impulse.column(j));
        }
      }
    }
  }
  reduced_.starts[size] = count;
  unknowns_.resize(size);
  return system_.factor(reduced_);
}

bool CoulombNewton::step() {
  --steps_left_;
  if (!factor()) return false;
  // Without the unknowns, only saturated rows give an impulse.
  bool any_saturated = false;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const bool saturated = state[i].mode.kind == ContactMode::saturated;
    state[i].impulse = saturated ? terms[i].limit * state[i].mode.direction : Vec{};
    any_saturated = any_saturated || saturated;
  }
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Vec rest = any_saturated || damping_ > 0.0 ? velocity_of(i) : terms[i].velocity;
    for (int k = 0; k < state[i].mode.unknowns; ++k) {
      unknowns_[bases_[i].first + k] = -dot(bases_[i].equation.column(k), rest);
    }
  }
  system_.solve(unknowns_);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    for (int k = 0; k < state[i].mode.unknowns; ++k) {
      state[i].impulse += unknowns_[bases_[i].first + k] * bases_[i].impulse.column(k);
    }
  }
  return true;
}

bool CoulombNewton::converge(int most_steps, double tolerance) {
  double error = classify();
  for (int taken = 0; error > tolerance; ++taken) {
    if (taken == most_steps || steps_left_ <= 0 || !step()) return false;
    const double before = std::exchange(error, classify());
    if (!modes_changed_ && error <= stalled_error && error > 0.9 * before) break;
  }
  return true;
}

/// Projected Gauss-Seidel: slow, but it needs no good start.
void CoulombNewton::sweep(int count) {
  for (; count > 0; --count) {
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const Term& term = terms[i];
      const auto mass = [&](double mobility) { return 0.9 / (mobility + (damping_ + 0.01) * term.mobility); };
      const double normal_mass = mass(term.normal_mobility);
      state[i].impulse = project(i, velocity_of(i), normal_mass,
                                 term.rows > 1 ? mass(term.surface_mobility) : normal_mass, state[i].mode);
    }
  }
}

void CoulombNewton::remember_if_best() {
  const double damping = std::exchange(damping_, 0.0);
  const double error = classify() * speed_;
  damping_ = damping;
  if (error < best_error_) {
    best_error_ = error;
    best_ = state;
  }
}

/// Solves damped problems, ever less damped. With `follow`, each is anchored at the solution of the one before,
/// which is the proximal point method. Otherwise all are anchored at zero, which is a homotopy from soft contact.
bool CoulombNewton::relax(bool follow, int most_steps) {
  const int reserve = std::max(steps_left_ - most_steps, 0);
  reached_ = state;
  anchor_.assign(terms.size(), {});
  double damping = follow ? 1e-2 : 1.0;
  double reached_damping = 10.0 * damping;
  while (steps_left_ > reserve) {
    if (follow) anchor_ = reached_;
    damping_ = damping < 0.1 * relative_softness ? 0.0 : damping;
    const int before = --steps_left_;
    if (damping >= 0.1) sweep(4);
    if (converge(8, std::max(1e-3 * std::min(damping_, 1e-2), exact_error))) {
      if (damping_ == 0.0) return true;
      remember_if_best();
      reached_ = state;
      reached_damping = damping;
      damping *= before - steps_left_ <= 2 ? 0.02 : 0.2;
    } else {
      state = reached_;
      if (!follow && damping > 0.7 * reached_damping) return false;  // The path folds back.
      damping = follow ? 4.0 * damping : std::sqrt(damping * reached_damping);
    }
  }
  return false;
}

/// Plain Newton steps, and then the slower ways. It leaves the best impulses that it met.
bool CoulombNewton::search() {
  best_ = state;
  if (converge(10, exact_error)) return true;

  state = best_;
  best_error_ = std::numeric_limits<double>::infinity();
  for (int round = 0; steps_left_ > 0; ++round) {
    damping_ = 0;
    classify();
    sweep(10 << std::min(2 * round, 8));
    remember_if_best();
    if (relax(true, 100)) return true;
    state.assign(terms.size(), {});
    if (round == 0 && relax(false, 100)) return true;
    state = best_;
  }
  damping_ = 0;
  return false;
}

bool CoulombNewton::sweep_to_tolerance(int most_sweeps) {
  for (; classify() > swept_error; most_sweeps -= 10) {
    if (most_sweeps <= 0) return false;
    sweep(10);
  }
  return true;
}

CoulombNewton::Accuracy CoulombNewton::solve(int most_steps) {
  double size = 0;
  for (const Term& term : terms) size += term.friction > 0.0 ? term.rows : 1;
  const bool large = size > large_problem;
  steps_left_ = large ? static_cast<int>(most_steps * std::pow(large_problem / size, 3)) : most_steps;
  if (search()) return Accuracy::exact;
  return sweep_to_tolerance(most_steps) && large ? Accuracy::swept : Accuracy::failed;
}

}  // namespace saltus::inline constraint
