#include "engine/mode_dynamics.hpp"

#include "engine/soft_contacts.hpp"
#include "engine/step_control.hpp"

namespace saltus::inline engine {
namespace {

/// Less drift than this is rounding, and is left alone: a gap over the contact's size, a speed over its resting speed.
constexpr double least_gap_drift = 1e-12, least_speed_drift = 1e-4;
/// So many times that may be left by one projection, and waits for the next.
constexpr double leftover = 100;
/// What a projection leaves is about the square of what it finds. Past these, it is repeated.
constexpr double most_gap_drift = 1e-5, most_mixed_drift = 0.1;
/// If it has left more of a gap than this, the same factors correct that first.
constexpr double most_left_gap = 1e-9;
constexpr int most_projections = 5;

template <class T>
bool has_gap(const Contact<T>& contact) {
  return !contact.bounded || contact.equality;
}

template <class T>
Vec3<T> against(const Vec3<T>& slip) {
  const T speed = norm(slip);
  return value(speed) > 0.0 ? slip / -speed : Vec3<T>{};
}

}  // namespace

template <class T>
void pose_accelerations(Island<T>& island, Problem<T>& problem, ImpulseLaw<T>& law, std::vector<Vec3<T>>& velocities) {
  problem.accelerations(velocities);
  problem.duration = T(1.0);
  for (std::size_t i = 0; i < velocities.size(); ++i) {
    Contact<T>& contact = problem.contacts[i];
    contact.restitution = T(0.0);
    if (!contact.bounded && contact.rows > 1) contact.friction = island.lasting_friction(contact, law);
    std::swap(contact.velocity, velocities[i]);
  }
}

template <class T>
void ModeDynamics<T>::enter(ImpulseLaw<T>& law, std::span<const HeldContact> held) {
  law_ = &law;
  all_.assign(held.begin(), held.end());
  held_.clear();
  joints_.rows.clear();
  places_.clear();
  for (const HeldContact& contact : held) {
    if (contact.is_sliding_joint) {
      places_.push_back(joints_.rows.size());
      joints_.rows.push_back({contact.id.first, contact.mode.direction.x});
    } else {
      places_.push_back(held_.size());
      held_.push_back(contact);
    }
  }
  peak_forces_.clear();
  ids_.clear();
  for (const HeldContact& contact : held_) ids_.push_back(contact.id);
  reset_modes();
}

template <class T>
void ModeDynamics<T>::reset_modes() {
  solver_.plain.state.clear();
  for (const HeldContact& contact : held_) solver_.plain.state.push_back({contact.mode});
}

template <class T>
void ModeDynamics<T>::start_segment() {
  island_.keep_memory(ids_);
  island_.save(Island<T>::segment_slot);
  if (std::ranges::none_of(held_, [](const HeldContact& contact) { return contact.anchor > 0.0; })) return;
  const Problem<T>& problem = island_.pose(ids_, {});
  first_slips_.clear();
  for (const Contact<T>& contact : problem.contacts) first_slips_.push_back(along_surface(contact, contact.velocity));
}

template <class T>
void ModeDynamics<T>::constrain() {
  if (held_.empty()) {
    if (after_stage) after_stage();
    return;
  }
  Problem<T>& problem = *(problem_ = &island_.pose(ids_, {.with_rates = true, .follows_acceleration = true}));
  pose_accelerations(island_, problem, *law_, velocities_);
  directions_.assign(held_.size(), {});
  for (std::size_t i = 0; i < held_.size(); ++i) {
    if (held_[i].direction == HeldContact::Direction::constant) continue;
    Contact<T>& contact = problem.contacts[i];
    const Vec3<T> slip = along_surface(contact, velocities_[i]);
    if (held_[i].direction == HeldContact::Direction::implicit) {
      contact.velocity += (held_[i].anchor > 0.0 ? slip + held_[i].anchor * first_slips_[i] : slip) / held_[i].lead;
    } else {
      directions_[i] = against(slip);
    }
  }
  forces_.assign(problem.rows, T(0.0));
  problem.anchor_at_next_response();
  solver_.has_small_impulses = false;
  solved_ = solved_ && solver_.solve_in_modes(problem, directions_, forces_);
  if (!solved_) return;
  for (std::size_t i = 0; i < peak_forces_.size(); ++i)
    peak_forces_[i] = std::max(peak_forces_[i], std::abs(value(forces_[problem.contacts[i].first_row])));

  const std::vector<T>& change = problem.response(forces_);
  for (const auto& mover : problem.movers()) {
    for (std::size_t i = 0; i < mover.block.count; ++i)
      mover.part->acceleration.add(mover.block.first + i, change[mover.offset + i]);
  }
  if (after_stage) after_stage();
  if (!island_.keeps_pushes) return;
  last_forces_.clear();
  for (std::size_t i = 0; i < held_.size(); ++i) last_forces_.push_back(problem.in_world(i, forces_));
  if (first_forces_.empty()) first_forces_ = last_forces_;
}

template <class T>
bool ModeDynamics<T>::evaluate() {
  solved_ = true;
  last_forces_.clear();
  island_.soft().forget_stages();
  island_.mechanics().accelerate_now(island_.parts, if_any(), joints_.if_any());
  return solved_;
}

template <class T>
void ModeDynamics<T>::shift(const T& time) {
  island_.shift(time);
  for (std::size_t i = 0; i < last_forces_.size(); ++i)
    island_.record().pushes.push_back({ids_[i], time * last_forces_[i]});
}

template <class T>
void ModeDynamics<T>::rewind() {
  island_.restore(Island<T>::segment_slot);
  reset_modes();
}

template <class T>
bool ModeDynamics<T>::advance(const T& time) {
  rewind();
  solved_ = true;
  first_forces_.clear();
  if constexpr (!is_differentiated<T>) peak_forces_.assign(held_.size(), 0.0);
  island_.integrate(time, if_any(), joints_.if_any());
  if (!solved_) return false;
  if constexpr (!is_differentiated<T>) error_ = island_.control().error(island_.parts);
  for (std::size_t i = 0; i < first_forces_.size(); ++i)
    island_.record().pushes.push_back({ids_[i], (0.5 * time) * (first_forces_[i] + last_forces_[i])});
  // An integrator that estimates its error has its last stage at the end.
  correction_ = 0;
  if (held_.empty()) return true;
  return island_.assembly().integrator->splits_steps() ? project_from_last_stage() : project();
}

/// In the mode's own linear system, so that sliding friction follows the normal impulse as it would in an impact.
template <class T>
bool ModeDynamics<T>::solve_correction(Problem<T>& problem) {
  amounts_.assign(problem.rows, T(0.0));
  if (factored_ != nullptr) {
    factored_->solve_again(problem, directions_, amounts_);
    return true;
  }
  factored_ = &projector_;
  projector_.plain.state = solver_.plain.state;
  for (SolvedContact& solved : projector_.plain.state) solved.mode.turns = false;
  return projector_.solve_in_modes(problem, directions_, amounts_);
}

template <class T>
double ModeDynamics<T>::gap_drift(const std::vector<Contact<T>>& contacts) const {
  double drift = 0;
  for (const Contact<T>& contact : contacts) {
    if (has_gap(contact)) drift = std::max(drift, std::abs(value(contact.gap)) / contact.size);
  }
  return drift;
}

template <class T>
double ModeDynamics<T>::speed_drift(const std::vector<Contact<T>>& contacts) const {
  double drift = 0;
  for (std::size_t i = 0; i < contacts.size(); ++i) {
    const Vec3<double> velocity = value(contacts[i].velocity);
    const double speed = held_[i].mode.kind == ContactMode::stuck ? norm(velocity)
                         : contacts[i].bounded                    ? 0.0
                                                                  : std::abs(velocity.x);
    drift = std::max(drift, speed / contacts[i].resting_speed(island_.step_length()));
  }
  return drift;
}

/// Unless it `moves`, only the derivative is corrected.
template <class T>
bool ModeDynamics<T>::correct_positions(Problem<T>& problem, bool moves) {
  for (Contact<T>& contact : problem.contacts) {
    contact.velocity = {has_gap(contact) ? with_value(contact.gap, moves ? value(contact.gap) : 0.0) : T(0.0)};
  }
  if (!solve_correction(problem)) return false;
  island_.apply_displacement(amounts_);
  return true;
}

/// A slip is left out, or the correction would turn its friction.
template <class T>
void ModeDynamics<T>::measure_velocities(Problem<T>& problem) {
  island_.measure(ids_, measured_);
  for (std::size_t i = 0; i < ids_.size(); ++i) {
    const Vec3<T>& velocity = measured_[i].velocity;
    problem.contacts[i].velocity = held_[i].mode.kind == ContactMode::stuck ? velocity
                                   : measured_[i].bounded                   ? Vec3<T>{}
                                                                            : Vec3<T>{velocity.x};
  }
}

template <class T>
bool ModeDynamics<T>::correct_velocities(Problem<T>& problem, bool moves) {
  for (Contact<T>& contact : problem.contacts) {
    for (std::size_t k = 0; !moves && k < contact.rows; ++k) contact.velocity[k] = with_value(contact.velocity[k], 0.0);
  }
  if (!solve_correction(problem)) return false;
  island_.apply_impulses(amounts_);
  return true;
}

template <class T>
Problem<T>& ModeDynamics<T>::pose_correction() {
  Problem<T>& problem = island_.pose(ids_, {});
  directions_.assign(held_.size(), {});
  for (std::size_t i = 0; i < held_.size(); ++i) {
    Contact<T>& contact = problem.contacts[i];
    contact.restitution = T(0.0);
    if (held_[i].direction == HeldContact::Direction::followed)
      directions_[i] = against(along_surface(contact, contact.velocity));
    if (contact.bounded || contact.rows == 1) continue;
    if (norm(along_surface(contact, value(contact.velocity))) > contact.resting_speed(island_.step_length()))
      contact.friction = island_.lasting_friction(contact, *law_);
  }
  return problem;
}

/// A derivative is projected even where its value needs nothing: a contact that is closed stays closed.
template <class T>
typename ModeDynamics<T>::Projection ModeDynamics<T>::correct(Problem<T>& problem, bool always, double slack) {
  const double gaps = gap_drift(problem.contacts);
  const bool moves = gaps > slack * least_gap_drift;
  if ((moves || always) && !correct_positions(problem, moves)) return Projection::failed;
  measure_velocities(problem);
  if (moves && gap_drift(measured_) > most_left_gap) {
    for (std::size_t i = 0; i < measured_.size(); ++i) problem.contacts[i].gap = measured_[i].gap;
    if (!correct_positions(problem, true)) return Projection::failed;
    measure_velocities(problem);
  }
  const double speeds = speed_drift(problem.contacts);
  const bool kicks = speeds > (moves ? 1.0 : slack) * least_speed_drift;
  if ((kicks || always) && !correct_velocities(problem, kicks)) return Projection::failed;
  correction_ = std::max(correction_, speeds);
  return gaps < most_gap_drift && gaps * speeds < most_mixed_drift ? Projection::done : Projection::rough;
}

template <class T>
bool ModeDynamics<T>::correct_repeatedly(bool always) {
  for (int pass = 0; pass < most_projections; ++pass) {
    factored_ = nullptr;
    const Projection outcome = correct(pose_correction(), std::exchange(always, false), leftover);
    if (outcome != Projection::rough) return outcome == Projection::done;
  }
  return is_differentiated<T>;
}

template <class T>
bool ModeDynamics<T>::project() {
  correction_ = 0;
  if (held_.empty()) return true;
  if constexpr (!is_differentiated<T>) {
    island_.measure(ids_, measured_);
    if (gap_drift(measured_) <= leftover * least_gap_drift && speed_drift(measured_) <= leftover * least_speed_drift)
      return true;
  }
  return correct_repeatedly(is_differentiated<T>);
}

/// What an advance has drifted is so little that the last stage's J, M and factors serve, as constants.
template <class T>
bool ModeDynamics<T>::project_from_last_stage() {
  Problem<T>& problem = *problem_;
  const Mechanics<T>& mechanics = island_.mechanics();
  if (mechanics.ends_at_last_stage()) {
    amounts_.assign(problem.rows, T(0.0));
    problem.add_plain_rates([&](const Part<T>& part) { return mechanics.damped_shift(part); }, amounts_);
    for (Contact<T>& contact : problem.contacts) contact.gap += amounts_[contact.first_row];
  } else {
    island_.measure(ids_, measured_);
    for (std::size_t i = 0; i < measured_.size(); ++i) problem.contacts[i].gap = measured_[i].gap;
  }
  problem.duration = T(0.0);
  problem.anchor_at_zero();
  factored_ = &solver_;
  solver_.has_small_impulses = true;
  const Projection outcome = correct(problem, is_differentiated<T>, 1.0);
  return outcome == Projection::rough ? correct_repeatedly(false) : outcome == Projection::done;
}

template <class T>
T ModeDynamics<T>::measure_guard(const Guard& guard) {
  Contact<T> contact{.id = all_[guard.contact].id};
  ContactFrame<T> frame;
  island_.geometry().measure(contact, frame);
  return guard.kind == Guard::Kind::extent ? contact.extent : dot(Vec3<T>::constant(guard.direction), contact.velocity);
}

template <class T>
T ModeDynamics<T>::guard(const Guard& guard) const {
  const std::size_t place = places_[guard.contact];
  if (all_[guard.contact].is_sliding_joint) return T(guard.direction.x * joints_.rows[place].rate);
  const Contact<T>& contact = problem_->contacts[place];
  if (guard.kind == Guard::Kind::extent) return contact.extent;
  if (guard.kind == Guard::Kind::slip) return dot(Vec3<T>::constant(guard.direction), velocities_[place]);
  if (guard.kind == Guard::Kind::force) return forces_[contact.first_row];
  Vec3<T> force;
  for (std::size_t k = 0; k < contact.rows; ++k) force[k] = forces_[contact.first_row + k];
  const T limit = contact.bounded && contact.carrier_offset == 0
                      ? contact.bound
                      : contact.friction * forces_[problem_->contacts[place - contact.carrier_offset].first_row];
  return limit - norm(along_surface(contact, force));
}

template void pose_accelerations(Island<double>&, Problem<double>&, ImpulseLaw<double>&, std::vector<Vec3<double>>&);
template class ModeDynamics<double>;
template class ModeDynamics<Jet>;
template class ModeDynamics<Var>;

}  // namespace saltus::inline engine
