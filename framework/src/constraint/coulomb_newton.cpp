#include "constraint/coulomb_newton.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace saltus::inline constraint {
namespace {

using Vec = Vec3<double>;

/// It biases velocities by about this share, and lets rounding reach the redundant impulses as 1e-16 over it.
constexpr double search_softness = 1e-9;
// Errors are velocities, over the problem's scale.
constexpr double exact_error = 1e-14;
constexpr double stalled_error = 1e-11;
constexpr double swept_error = 1e-6;
constexpr double rounding = 2e-15;
/// Modes that the softness chose may miss their conditions by this much without it.
constexpr double softness_error = 3e-6;
/// Slower slip than this is rounding or softness, and has no direction.
constexpr double least_slip = 1e-12;
/// With more contacts than this, and a factorisation that costs more than this, Newton steps are rationed.
constexpr std::size_t many_contacts = 100;
constexpr double costly_factors = 5e4;

}  // namespace

struct CoulombNewton::Part {
  CoulombProblem problem;
  ModeSystem system{problem};
  CoulombNewton newton{problem, system};
};

/// Sets the contact's mode.
Vec CoulombNewton::project(std::size_t contact, const Vec& velocity, double normal_mass, double surface_mass) {
  const Term& term = problem_.terms[contact];
  auto& [mode, impulse] = problem_.state[contact];
  const Vec slip = term.along_surface(velocity);
  const Vec trial = term.along_surface(impulse) - surface_mass * slip;
  const double drag = norm(trial);
  const double noise = speed_ * surface_mass;

  double radius = term.carrier_offset > 0 ? term.friction * load_ : term.limit;
  Vec normal;
  if (!term.bounded) {
    const double friction = term.rows > 1 ? term.friction : 0.0;
    load_ = impulse.x - normal_mass * velocity.x;
    if (problem_.cone == Cone::relaxed && !(drag < friction * load_)) {
      const double lift = friction * normal_mass / surface_mass;
      load_ = (load_ + lift * drag) / (1.0 + lift * friction);
    }
    if (!(load_ > rounding * noise)) load_ = 0;
    radius = friction * load_;
    normal.x = load_;
  }
  if (load_ == 0.0 && (!term.bounded || term.carrier_offset > 0)) {
    mode = {};
    return {};
  }
  if (drag < radius && !term.directed) {
    mode = {ContactMode::stuck};
    return normal + trial;
  }
  mode = {ContactMode::sliding};
  if (term.directed) {
    mode.direction = term.direction;
  } else if (drag > (radius > 0.0 ? 0.0 : least_slip * noise)) {
    mode.direction = trial / drag;
    mode.turns = term.friction_rows() == 2 && radius > 1e-30 * drag;
    mode.radius = radius;
    // The two agree at a solution. Away from it, the first overrates a slip as slow as the softness allows.
    mode.slip = std::min((drag - radius) * term.mobility, norm(slip));
  }
  return normal + radius * mode.direction;
}

/// Sets the modes from the impulses, and returns the error.
double CoulombNewton::classify() {
  const std::vector<Term>& terms = problem_.terms;
  const std::vector<SolvedContact>& state = problem_.state;
  speed_ = problem_.scale();
  problem_.gather_impulses();
  double error = 0;
  double sum = 0;  // Unlike a maximum, it keeps a NaN.
  modes_changed_ = false;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const ContactMode::Kind before = state[i].mode.kind;
    const Vec velocity = problem_.velocity_of(i);
    const double mass = 1.0 / terms[i].mobility;
    const Vec miss = project(i, velocity, mass, mass) - state[i].impulse;
    error = std::max(error, terms[i].mobility * largest(miss));
    sum += velocity.x + miss.y + miss.z;
    modes_changed_ = modes_changed_ || state[i].mode.kind != before;
  }
  return std::isfinite(sum) ? error / speed_ : std::numeric_limits<double>::infinity();
}

bool CoulombNewton::converge(int most_steps, double tolerance) {
  double error = classify();
  for (int taken = 0; error > tolerance; ++taken) {
    if (taken == most_steps || steps_left_ <= 0) return false;
    --steps_left_;
    if (!system_.factor()) return false;
    system_.solve();
    const double before = std::exchange(error, classify());
    if (!modes_changed_ && error <= stalled_error && error > 0.9 * before) break;
  }
  return true;
}

/// Projected Gauss-Seidel: slow, but it needs no good start.
void CoulombNewton::sweep(int count) {
  problem_.gather_impulses();
  for (; count > 0; --count) {
    for (std::size_t i = 0; i < problem_.terms.size(); ++i) {
      const Term& term = problem_.terms[i];
      const auto mass = [&](double mobility) { return 0.9 / (mobility + (problem_.damping + 0.01) * term.mobility); };
      const double normal_mass = mass(term.normal_mobility);
      problem_.state[i].impulse =
          project(i, problem_.velocity_of(i), normal_mass, term.rows > 1 ? mass(term.surface_mobility) : normal_mass);
      problem_.gather_impulse(i);
    }
  }
}

void CoulombNewton::remember_if_best() {
  const double damping = std::exchange(problem_.damping, 0.0);
  const double error = classify() * speed_;
  problem_.damping = damping;
  if (error < best_error_) {
    best_error_ = error;
    best_ = problem_.state;
  }
}

/// Solves damped problems, ever less damped. With `follow`, each is anchored at the solution of the one before,
/// which is the proximal point method. Otherwise all are anchored at zero, which is a homotopy from soft contact.
bool CoulombNewton::relax(bool follow, int most_steps) {
  const int reserve = std::max(steps_left_ - most_steps, 0);
  reached_ = problem_.state;
  problem_.anchor.assign(reached_.size(), {});
  double damping = follow ? 1e-2 : 1.0;
  double reached_damping = 10.0 * damping;
  while (steps_left_ > reserve) {
    if (follow) problem_.anchor = reached_;
    problem_.damping = damping < 0.1 * search_softness ? 0.0 : damping;
    const int before = --steps_left_;
    if (damping >= 0.1) sweep(4);
    if (converge(8, std::max(1e-3 * std::min(problem_.damping, 1e-2), exact_error))) {
      if (problem_.damping == 0.0) return true;
      remember_if_best();
      reached_ = problem_.state;
      reached_damping = damping;
      damping *= before - steps_left_ <= 2 ? 0.02 : 0.2;
    } else {
      problem_.state = reached_;
      if (!follow && damping > 0.7 * reached_damping) return false;  // The path folds back.
      damping = follow ? 4.0 * damping : std::sqrt(damping * reached_damping);
    }
  }
  return false;
}

/// From no impulses, a load passes one contact further in each Newton step. This start has all closed, as in a stack.
bool CoulombNewton::start_closed() {
  for (std::size_t i = 0; i < problem_.terms.size(); ++i) {
    const Term& term = problem_.terms[i];
    ContactMode& mode = problem_.state[i].mode;
    if (mode.kind != ContactMode::open) continue;
    const bool sticks = !term.directed && term.friction > 0.0 && (term.rows > 1 || term.bounded);
    mode = {.kind = sticks ? ContactMode::stuck : ContactMode::sliding, .direction = term.direction};
  }
  if (--steps_left_ < 0 || !system_.factor()) return false;
  system_.solve();
  return true;
}

/// Plain Newton steps, and then the slower ways. It leaves the best impulses that it met.
bool CoulombNewton::search() {
  best_ = problem_.state;
  if (converge(2, exact_error)) return true;
  reached_ = problem_.state;
  if (start_closed() && converge(3, exact_error)) return true;
  problem_.state = reached_;
  if (converge(8, exact_error)) return true;

  problem_.state = best_;
  best_error_ = std::numeric_limits<double>::infinity();
  for (int round = 0; steps_left_ > 0; ++round) {
    problem_.damping = 0;
    classify();
    sweep(10 << std::min(2 * round, 8));
    remember_if_best();
    if (relax(true, 100)) return true;
    problem_.state.assign(best_.size(), {});
    if (round == 0 && relax(false, 100)) return true;
    problem_.state = best_;
  }
  problem_.damping = 0;
  return false;
}

/// Solves the modes that were found exactly, and keeps that if it still meets the conditions.
bool CoulombNewton::remove_softness() {
  best_ = problem_.state;
  problem_.softness = 0;
  const double soft_error = classify();
  problem_.state = best_;
  system_.find_roles();
  if (system_.settle() == ModeSystem::Outcome::settled) {
    reached_ = problem_.state;
    const double error = classify();
    problem_.state = reached_;
    if (error <= std::max(soft_error, softness_error)) return true;
  }
  problem_.state = best_;
  return false;
}

/// Whether there is one contact alone, and nothing in it is redundant.
bool CoulombNewton::is_regular() const {
  if (problem_.terms.size() != 1) return false;
  const Term& term = problem_.terms[0];
  const double scale = term.mobility;
  const Mat3<double> w = problem_.own_block(0);
  const Vec y = term.rows > 1 ? w.y : Vec{0.0, scale, 0.0};
  const Vec z = term.rows > 2 ? w.z : Vec{0.0, 0.0, scale};
  return dot(w.x, cross(y, z)) > 1e-6 * scale * scale * scale;
}

double CoulombNewton::affordable_share(std::size_t contacts, double envelope) {
  return contacts <= many_contacts ? 1.0 : std::min(std::pow(costly_factors / envelope, 2), 1.0);
}

Accuracy CoulombNewton::solve(int most_steps, bool is_warm) {
  if (problem_.connectivity().largest == problem_.terms.size()) return solve_connected(most_steps, is_warm);
  if (!part_) part_ = std::make_shared<Part>();
  problem_.list_components(false, order_, ends_);
  Accuracy worst = Accuracy::exact;
  for (std::size_t start = 0; const std::size_t end : ends_) {
    const std::span<const std::size_t> contacts(order_.data() + start, end - start);
    part_->problem.pose_part(problem_, contacts);
    worst = std::max(worst, part_->newton.solve_connected(most_steps, is_warm));
    for (std::size_t k = 0; k < contacts.size(); ++k) problem_.state[contacts[k]] = part_->problem.state[k];
    start = end;
  }
  return worst;
}

Accuracy CoulombNewton::solve_connected(int most_steps, bool is_warm) {
  const double share = affordable_share(problem_.terms.size(), problem_.connectivity().envelope);
  if (share == 1.0 && !is_warm) problem_.state.assign(problem_.terms.size(), {});
  const bool regular = is_regular();
  steps_left_ = static_cast<int>(most_steps * share);
  problem_.softness = regular ? 0.0 : search_softness;
  if (search()) return regular || remove_softness() ? Accuracy::exact : Accuracy::soft;
  for (int sweeps = 0; sweeps < most_steps && classify() > swept_error; sweeps += 10) sweep(10);
  classify();
  return Accuracy::failed;
}

bool CoulombNewton::solve_from_closed() {
  constexpr int most_guesses = 3;
  std::vector<SolvedContact>& state = problem_.state;
  state.clear();
  for (const Term& term : problem_.terms) {
    const bool sticks = !term.directed && term.friction_rows() > 0 && (term.friction > 0.0 || term.limit > 0.0);
    state.push_back({{.kind = sticks ? ContactMode::stuck : ContactMode::sliding, .direction = term.direction}});
  }
  problem_.softness = 0;
  for (int guess = 0; guess < most_guesses; ++guess) {
    system_.find_roles();
    if (system_.settle() != ModeSystem::Outcome::settled) return false;
    reached_ = state;
    if (classify() > stalled_error || modes_changed_) {
      if (system_.has_redundancy()) return false;  // Going on could wedge the contacts, where there is a solution too.
      continue;
    }
    for (std::size_t i = 0; i < state.size(); ++i) {
      if (!reached_[i].mode.turns) reached_[i].mode.direction = state[i].mode.direction;
    }
    state = reached_;
    return true;
  }
  return false;
}

void CoulombNewton::regularise_for(Accuracy accuracy) {
  problem_.softness = accuracy == Accuracy::exact ? 0.0 : search_softness;
  // Redundant contacts would amplify the error of an inexact solution by 1 / softness.
  problem_.damping = accuracy == Accuracy::failed ? 10.0 * swept_error : 0.0;
}

}  // namespace saltus::inline constraint
