#include "engine/soft_search.hpp"

#include "base/root.hpp"

namespace saltus::inline engine {
namespace {

/// The most that a segment times a frequency may be, to follow a swing and to stay stable. None of these is round, or
/// a scene of round numbers would sit just where its steps are split.
constexpr double accurate_angle = 0.0517, stable_angle = 0.517;
/// The same for a damping rate. Smoothed friction reaches the latter in a whole step.
constexpr double accurate_decay = 0.1034, stable_decay = 1.01;
/// Of the depth, and of the speeds at hand: the spacing of the differences that find a stiffness and a damping.
constexpr double probed_share = 1e-6;
/// Of a contact's size: how far past its edge a feature is left, so that it is no longer found.
constexpr double past_the_edge = 5e-8;
/// Of its fall in the segment: how far past its root a law's guard is left, so that the state tells its side.
constexpr double past_the_root = 1e-9;

}  // namespace

/// At another depth and velocity.
SoftSearch::Answers SoftSearch::ask(std::size_t contact, double deeper, const Vec3<double>& faster) const {
  ForcePoint<double> point = island_.soft().point(contact);
  ContactMemory<double>::Numbers state = island_.mechanics().memory.read(point.id);
  detail::LawGuards<double> guards = *point.guards;
  point.gap -= deeper;
  point.velocity += faster;
  point.state = state;
  point.guards = &guards;
  const Law<double>& law = island_.assembly().law_of(point.id);
  Answers answers;
  for (std::size_t call = 0; call < (law.remembers ? 2 : 1); ++call) {
    const ContactMemory<double>::Numbers before = state;
    answers.forces[1] = answers.forces[call] = law.soft->force(point);
    std::ranges::transform(state, before, answers.changes[call].begin(), std::minus<>());
  }
  return answers;
}

/// Along the normal, and along the surface. There a stiffness comes from memory, as a damping that grows by the step,
/// and memory that relaxes counts as a damping.
std::array<SoftSearch::Rates, 2> SoftSearch::rates_of(std::size_t contact) const {
  const ForcePoint<double>& point = island_.soft().point(contact);
  // A whole bounce may lie between a segment's ends, so the normal is probed at the deepest of its stages.
  const double least_gap = island_.soft().least_gap(contact), sunk = point.gap - least_gap;
  const double depth = std::max(island_.assembly().law_of(point.id).soft->reach() - least_gap, gap_noise * point.size);
  const double deeper = probed_share * depth, faster = probed_share * (norm(point.velocity) + depth / point.step);
  const Answers now = ask(contact, 0.0, {});
  const double push = ask(contact, sunk, {}).forces[0].x;
  const Rates normal{std::sqrt(std::abs(ask(contact, sunk + deeper, {}).forces[0].x - push) / (deeper * point.mass)),
                     std::abs(ask(contact, sunk, {faster}).forces[0].x - push) / (faster * point.mass)};
  Rates surface;
  double relaxation = 0, response = 0;
  for (std::size_t axis = 1; axis < point.rows; ++axis) {
    Vec3<double> change;
    change[axis] = faster;
    const Answers then = ask(contact, 0.0, change);
    const double damping = (then.forces[0] - now.forces[0])[axis] / faster;
    const double stiffness = ((then.forces[1] - now.forces[1])[axis] / faster - damping) / point.step;
    surface.damping = std::max(surface.damping, std::abs(damping) * point.slip_mobility);
    surface.frequency = std::max(surface.frequency, std::sqrt(std::abs(stiffness) * point.slip_mobility));
    for (std::size_t k = 0; k < contact_state_size; ++k) {
      const double first = then.changes[0][k] - now.changes[0][k];
      response += std::abs(first);
      relaxation += std::abs(then.changes[1][k] - now.changes[1][k] - first);
    }
  }
  if (response > 0.0) surface.damping = std::max(surface.damping, 2.0 * relaxation / (response * point.step));
  return {normal, surface};
}

double SoftSearch::longest_segment(bool accurate) {
  double fastest = 0;
  for (std::size_t i = 0; i < island_.soft().active().size(); ++i) {
    const auto [normal, surface] = rates_of(i);
    fastest = std::max({fastest, normal.frequency / (accurate ? accurate_angle : stable_angle),
                        normal.damping / (accurate ? accurate_decay : stable_decay), surface.frequency / stable_angle,
                        surface.damping / stable_decay});
  }
  return 1.0 / fastest;
}

void SoftSearch::list_guards() {
  const SoftContacts<double>& soft = island_.soft();
  watches_.clear();
  const auto watch = [&](const Guard& guard, double noise) { watches_.push_back({guard, soft.guard(guard), noise}); };
  for (std::size_t i = 0; i < soft.active().size(); ++i) {
    const double noise = gap_noise * soft.point(i).size;
    watch({Guard::Kind::depth, i}, noise);
    if (soft.point(i).extent < 0.5 * boundless) watch({Guard::Kind::soft_extent, i}, noise);
    for (std::size_t k = 0; (soft.active()[i].fixed >> k) != 0; ++k) {
      if ((soft.active()[i].fixed >> k & 1U) != 0) watch({.kind = Guard::Kind::law, .contact = i, .index = k}, 0.0);
    }
  }
}

double SoftSearch::read_at(const Watch& watch, double time) {
  move_to_(time);
  if (std::exchange(read_time_, time) != time) island_.soft().evaluate();
  return island_.soft().guard(watch.guard);
}

bool SoftSearch::end_at_guard(Segment& segment) {
  bool ended = false;
  read_time_ = std::numeric_limits<double>::quiet_NaN();
  for (const Watch& watch : watches_) {
    const double now = read_at(watch, segment.length);
    double level = 0, tolerance = 1e-4 * watch.noise;
    bool timed = true;
    if (watch.guard.kind == Guard::Kind::law) {
      level = -past_the_root * (watch.at_start - now);
      tolerance = -0.5 * level;
      if (watch.at_start < 0.0 || !(now < 0.0)) continue;
    } else if (watch.guard.kind == Guard::Kind::soft_extent) {
      level = -past_the_edge / gap_noise * watch.noise;
      if (watch.at_start <= level || !(now < level)) continue;
    } else {
      // One that rests at its reach leaves with no speed, and its time has no derivative.
      timed = watch.at_start > watch.noise;
      level = timed ? 0.0 : -2.0 * watch.noise;
      if (watch.at_start <= level || !(now < (timed ? watch.noise : level))) continue;
    }
    const double root = bracketed_root([&](double time) { return read_at(watch, time) - level; }, 0.0, segment.length,
                                       watch.at_start - level, now - level, tolerance);
    if (ended && root == segment.length) continue;
    segment = {.kind = Segment::Kind::mode_change, .length = root, .timed = timed, .guard = watch.guard};
    ended = true;
  }
  return ended;
}

}  // namespace saltus::inline engine
