#include "engine/mode_choice.hpp"

namespace saltus::inline engine {
namespace {

using Vec = Vec3<double>;

constexpr int most_newton_steps = 500;
/// With more contacts than this, a wrong guess of their modes costs more than a right one saves.
constexpr std::size_t most_guessed = 64;
/// So few are solved as quickly without a start.
constexpr std::size_t few_contacts = 12;
/// A smaller share of the forces at hand is rounding, and holds nothing.
constexpr double least_load = 1e-10;
/// An acceleration that gives less than this share of the resting speed in a step is rounding.
constexpr double least_onset = 1e-4;
/// After an event, a slip in space has no direction to speak of below this share of the speed that the forces at hand
/// give in a step. That ends the ever smaller turns and stops of several contacts.
constexpr double leftover_slip = 1e-3;
/// A contact that leaves its mode smoothly has far less than this share of the accelerations at hand.
constexpr double least_jump = 1e-2;
/// A segment may be this share of the time in which a slip turns.
constexpr double followed_share = 0.7;
/// Of a step: the shortest segments that follow a slip throughout, that follow an event, and that lead up to a stop.
constexpr double shortest_followed = 0.25, shortest_graded = 1.0 / 64, last_approach = 1.0 / 16;
/// In a segment, a point of contact may travel this share of its size over both shapes.
constexpr double travelled_share = 0.2;
/// It races if it is so many times faster than both shapes, and would travel its size within so many steps.
constexpr double racing_speed = 30, racing_steps = 100;
/// A segment may be this many times the time in which a slip would stop.
constexpr double overshoot = 1.25;
/// Within so many segments of a stop, friction also leans on the slip at the start, by this weight. Then it keeps its
/// sense through the stop.
constexpr double segments_near_stop = 4, anchor_weight = 1.5;
/// Of a step. A shorter lead would turn the rounding of a slip that starts into a direction.
constexpr double shortest_lead = 1e-3;

bool between_shapes(const Contact<double>& contact) { return !contact.bounded && contact.rows > 1; }

/// Keeps the contacts that pass, and the rolling and spinning friction of those.
template <class Test>
void keep_if(const std::vector<Contact<double>>& contacts, std::vector<ContactId>& ids, Test passes) {
  ids.clear();
  bool kept = false;
  for (std::size_t i = 0; i < contacts.size(); ++i) {
    if (contacts[i].carrier_offset == 0) kept = contacts[i].bounded || passes(i);
    if (kept) ids.push_back(contacts[i].id);
  }
}

}  // namespace

void ModeChoice::pose(ImpulseLaw<double>& law) {
  problem_ = &island_.pose(ids_, {.with_rates = true, .follows_acceleration = true});
  pose_accelerations(island_, *problem_, law, velocities_);
}

void ModeChoice::take_out_sliding_joints() {
  joints_.rows.clear();
  std::erase_if(ids_, [&](const ContactId& id) {
    if (id.second != ContactId::no_shape) return false;
    const Limit& row = island_.geometry().limit(id.first);
    if (row.is_one_sided ||
        std::abs(row.rate) <= Contact<double>{.size = row.size}.resting_speed(island_.step_length()))
      return false;
    joints_.rows.push_back({id.first, row.rate > 0.0 ? -1.0 : 1.0});
    return true;
  });
}

void ModeChoice::add_sliding_joints() {
  for (const SlidingJoints<double>::Row& joint : joints_.rows) {
    const ContactId id{joint.index, ContactId::no_shape};
    const Limit& row = island_.geometry().limit(joint.index);
    const auto place = position_of(held_, id) - held_.begin();
    held_.insert(
        held_.begin() + place,
        {.id = id, .mode = {.kind = ContactMode::sliding, .direction = {joint.direction}}, .is_sliding_joint = true});
    loads_.insert(loads_.begin() + place,
                  {.friction = joint.bound,
                   .resting_speed = Contact<double>{.size = row.size}.resting_speed(island_.step_length()),
                   .size = row.size,
                   .friction_rows = 1,
                   .slip = std::abs(row.rate)});
  }
}

/// A contact rests if it touches, and its rebound would not take it out of touch.
void ModeChoice::keep_resting(ImpulseLaw<double>& law, const Hints& hints, double shortest_rebound) {
  const double h = island_.step_length();
  island_.find_touching(ids_);
  take_out_sliding_joints();
  if (ids_.empty() && joints_.rows.empty()) return;
  island_.mechanics().accelerate_now(island_.parts, nullptr, joints_.if_any());
  if (ids_.empty()) return;
  pose(law);

  // Stacked bodies fall together when left alone, so the contact that is pressed hardest stands for all.
  const std::vector<Contact<double>>& contacts = problem_->contacts;
  pressing_ = norm(island_.assembly().gravity);
  for (const Contact<double>& contact : contacts) {
    if (between_shapes(contact) && contact.gap <= contact.touching_gap())
      pressing_ = std::max(pressing_, -contact.velocity.x);
  }
  double fastest = 0;
  keep_if(contacts, ids_, [&](std::size_t i) {
    const Contact<double>& contact = contacts[i];
    if (contact.gap > contact.touching_gap()) return false;
    const double pressing = between_shapes(contact) ? pressing_ : std::abs(contact.velocity.x);
    const double slowest = std::max({contact.resting_speed(h), std::sqrt(2.0 * pressing * contact.touching_gap()),
                                     0.5 * pressing * std::min(shortest_rebound, h)});
    const double approach = -velocities_[i].x;
    if (approach > slowest && approach / contact.size > fastest) {
      fastest = approach / contact.size;
      arriving_ = contact.id;
    }
    return approach <= slowest && -approach <= std::max(slowest, 2.0 * hints.sinking_speed);
  });
  if (!ids_.empty() && ids_.size() < contacts.size()) pose(law);
}

void ModeChoice::find_directions(const Hints& hints) {
  const double h = island_.step_length();
  directions_.assign(ids_.size(), {});
  std::size_t before = 0;
  for (std::size_t i = 0; i < ids_.size(); ++i) {
    const Contact<double>& contact = problem_->contacts[i];
    if (friction_rows(contact) == 0) continue;
    while (before < held_.size() && held_[before].id < contact.id) ++before;
    const bool was_held = before < held_.size() && held_[before].id == contact.id;
    const Vec slip = along_surface(contact, velocities_[i]);
    double slowest = contact.resting_speed(h);
    if ((hints.follows_event || (hints.follows_split && was_held && loads_[before].slip == 0.0)) &&
        friction_rows(contact) == 2 && contact.friction > 0.0) {
      const double lever = contact.bounded ? problem_->contacts[i - contact.carrier_offset].size : 1.0;
      const double agility = was_held && hints.stopped ? loads_[before].agility : 0.0;
      slowest = std::max(slowest, leftover_slip * h * std::max(agility, pressing_ / lever));
    }
    if (norm(slip) <= slowest) {
      const bool slid = was_held && loads_[before].slip > 0.0 && loads_[before].friction > 0.0;
      const bool is_other = hints.stopped && !hints.stopped->same_pair(contact.id);
      if (slid && is_other && norm(slip) <= contact.resting_speed(h)) stopped_.push_back(held_[before]);
      continue;
    }
    const bool is_known =
        was_held && hints.directions != nullptr && held_[before].direction == HeldContact::Direction::implicit;
    directions_[i] = is_known ? hints.directions->mode(before).direction : slip / -norm(slip);
  }
}

/// A solve costs about the number of its contacts times that of the most that are coupled. Returns what the rest of
/// the step is likely to cost.
double ModeChoice::count_cost() {
  const auto moves = [&](std::uint32_t shape, double speed) { return island_.shapes().placed(shape).speed > speed; };
  double moving = 0, pairs = 0;
  ContactId latest{ContactId::no_shape};
  for (std::size_t i = 0; i < ids_.size(); ++i) {
    const Contact<double>& contact = problem_->contacts[i];
    const double speed = contact.resting_speed(island_.step_length());
    if (between_shapes(contact) && !std::exchange(latest, contact.id).same_pair(contact.id)) ++pairs;
    if (between_shapes(contact) && (moves(contact.id.first, speed) || moves(contact.id.second, speed))) ++moving;
  }
  const double solve =
      moving == 0.0 ? 0.0 : moving * std::min(moving, static_cast<double>(solver_.plain.connectivity().largest)) / 4.0;
  cost_ += solve;
  // Each pair that is near and does not rest is likely to bring an event.
  const double events = std::max(static_cast<double>(island_.candidates.size()) - pairs, 0.0);
  return cost_ + events * (solve + 0.5 * static_cast<double>(island_.parts.size()));
}

void ModeChoice::measure_scales() {
  const CoulombProblem& plain = solver_.plain;
  double shared = std::numeric_limits<double>::min();
  scales_.clear();
  for (std::size_t i = 0; i < ids_.size(); ++i) {
    const Term& term = plain.terms[i];
    scales_.push_back(std::max({largest(term.velocity), term.mobility * largest(plain.state[i].impulse),
                                std::isfinite(term.limit) ? term.mobility * term.limit : 0.0}));
    if (between_shapes(problem_->contacts[i])) shared = std::max(shared, scales_[i]);
  }
  for (std::size_t i = 0; i < ids_.size(); ++i) {
    const Term& term = plain.terms[i];
    if (between_shapes(problem_->contacts[i])) scales_[i] = shared;
    if (term.carrier_offset > 0)
      scales_[i] = term.friction * shared * term.mobility / plain.terms[i - term.carrier_offset].mobility;
  }
}

void ModeChoice::keep_closed(bool has_roles) {
  CoulombProblem& plain = solver_.plain;
  for (std::size_t i = 0; i < ids_.size(); ++i) {
    const Term& term = plain.terms[i];
    const std::size_t carrier = i - term.carrier_offset;
    const bool is_idle =
        !plain.terms[carrier].bounded &&
        plain.terms[carrier].mobility * plain.state[carrier].impulse.x <= least_load * scales_[carrier];
    if (!is_idle || plain.state[i].mode.kind == ContactMode::open) continue;
    plain.state[i] = {};
    has_roles = false;
  }
  if (!has_roles) solver_.system.find_roles();
  plain.gather_impulses();

  for (std::size_t i = 0; i < ids_.size(); ++i) {
    const auto& [mode, force] = plain.state[i];
    if (mode.kind == ContactMode::open) continue;
    const Contact<double>& contact = problem_->contacts[i];
    const Term& term = plain.terms[i];
    const Vec acceleration = term.along_surface(plain.velocity_of(i));
    const double friction = norm(term.along_surface(force));
    const double h = island_.step_length(), resting_speed = contact.resting_speed(h);
    held_.push_back({contact.id, mode});
    // A friction of zero has a derivative along its direction, and a joint that stays at rest has no direction.
    if (contact.id.second == ContactId::no_shape && mode.kind == ContactMode::sliding && !term.directed &&
        std::max(scales_[i], norm(acceleration)) * h <= least_onset * resting_speed)
      held_.back().mode.direction = {};
    loads_.push_back({.force_scale = scales_[i] / term.mobility,
                      .friction = friction,
                      .resting_speed = resting_speed,
                      .size = contact.size,
                      .friction_rows = friction_rows(contact),
                      .has_normal = !contact.bounded,
                      .has_extent = contact.extent < 0.5 * boundless,
                      .slip = term.directed ? std::max(norm(term.along_surface(velocities_[i])), resting_speed) : 0.0,
                      .deceleration = dot(mode.direction, acceleration),
                      .agility = norm(acceleration) + friction * term.surface_mobility,
                      .travel_time = travel_time(i)});
  }
}

/// Between nearly parallel edges the point of contact moves far faster than the bodies do.
double ModeChoice::travel_time(std::size_t index) const {
  const Contact<double>& contact = problem_->contacts[index];
  if (!between_shapes(contact) || contact.id.second == ContactId::no_shape) return boundless;
  const auto& end = problem_->frame(index).ends[0];
  const auto speed_over = [&](std::uint32_t shape) {
    return norm(end.point_rate - island_.shapes().placed(shape).velocity_at(end.point));
  };
  const double speed = std::min(speed_over(contact.id.first), speed_over(contact.id.second));
  const auto speed_of = [&](std::uint32_t shape) { return island_.shapes().placed(shape).speed; };
  if (speed > racing_speed * (speed_of(contact.id.first) + speed_of(contact.id.second)) &&
      racing_steps * island_.step_length() * speed > contact.size) {
    island_.warn(
        "a point of contact races along edges that are nearly parallel, so the motion and its gradient are "
        "ill-conditioned; check them with `saltus audit`");
  }
  return contact.size / speed;
}

bool ModeChoice::choose(ImpulseLaw<double>& law, const Hints& hints, double shortest_rebound, double affordable) {
  arriving_.reset();
  reversing_.reset();
  stopped_.clear();
  if (!hints.follows_event && !hints.follows_split) forces_.clear();
  if (!choose_resting(law, hints, shortest_rebound, affordable)) return false;
  add_sliding_joints();
  if (stopped_.empty()) return true;
  const auto first = std::ranges::find(held_, stopped_.front().id, &HeldContact::id);
  if (first != held_.end()) reversing_ = first - held_.begin();
  return true;
}

bool ModeChoice::choose_resting(ImpulseLaw<double>& law, const Hints& hints, double shortest_rebound,
                                double affordable) {
  cost_ = 1.0 + static_cast<double>(island_.candidates.size()) / 16.0;
  keep_resting(law, hints, shortest_rebound);
  if (!ids_.empty()) find_directions(hints);
  held_.clear();
  loads_.clear();
  if (!ids_.empty()) solver_.pose(*problem_, directions_);
  if (count_cost() > affordable) return false;
  if (ids_.empty()) return true;

  if (!solve()) return false;
  if (!postpone_reversals()) return true;
  solver_.pose(*problem_, directions_);
  return solve();
}

bool ModeChoice::solve() {
  held_.clear();
  loads_.clear();
  Accuracy accuracy = Accuracy::exact;
  std::vector<SolvedContact>& state = solver_.plain.state;
  if (!forces_.empty() || ids_.size() > most_guessed || !solver_.newton.solve_from_closed()) {
    state.assign(ids_.size(), {});
    for (const auto& [id, force] : forces_) {
      const auto place = std::ranges::lower_bound(ids_, id);
      if (place != ids_.end() && *place == id) state[place - ids_.begin()].impulse = force;
    }
    accuracy = solver_.newton.solve(most_newton_steps, !forces_.empty());
    forces_.clear();
    for (std::size_t i = 0; ids_.size() > few_contacts && i < ids_.size(); ++i)
      forces_.emplace_back(ids_[i], state[i].impulse);
  }
  if (accuracy == Accuracy::failed) return false;
  solver_.plain.softness = 0;
  measure_scales();
  keep_closed(accuracy == Accuracy::exact);
  return true;
}

/// One that sticks needs no time of its own: the projection onto its rows does the same.
bool ModeChoice::postpone_reversals() {
  std::erase_if(stopped_, [&](const HeldContact& before) {
    const auto now = std::ranges::lower_bound(held_, before.id, {}, &HeldContact::id);
    return now == held_.end() || now->id != before.id || now->mode.kind != ContactMode::sliding ||
           !accelerates(before.id);
  });
  for (const HeldContact& before : stopped_)
    directions_[std::ranges::lower_bound(ids_, before.id) - ids_.begin()] = before.mode.direction;
  return !stopped_.empty();
}

bool ModeChoice::accelerates(const ContactId& id) const {
  const auto found = std::ranges::lower_bound(ids_, id);
  if (found == ids_.end() || *found != id) return false;
  const auto i = static_cast<std::size_t>(found - ids_.begin());
  const Vec acceleration = solver_.plain.velocity_of(i);
  const bool slips_already = solver_.plain.terms[i].directed;
  return (slips_already ? std::abs(acceleration.x) : largest(acceleration)) > least_jump * scales_[i];
}

/// Lengths come from a ladder of quarter octaves, so that they have no derivative.
double ModeChoice::rung_below(double time) const {
  const double h = island_.step_length();
  return h * std::exp2(std::floor(4.0 * std::log2(time / h) + 1e-6) / 4.0);
}

/// A slip turns in about slip / agility. Segments follow that if it is not far below a step. Otherwise they grow from
/// the latest event, which is what knocks a slip off its course, and they shrink toward a stop.
double ModeChoice::longest_segment(double since_event) const {
  const double h = island_.step_length();
  double longest = std::numeric_limits<double>::infinity();
  for (const Load& load : loads_) {
    longest = std::min(longest, std::max(travelled_share * load.travel_time, shortest_graded * h));
    if (load.friction_rows != 2 || !(load.friction > 0.0 && load.slip > 0.0)) continue;
    const double turning = followed_share * load.slip / load.agility;
    longest = std::min(
        longest, turning >= shortest_followed * h ? turning : std::max({turning, since_event, shortest_graded * h}));
    if (!(load.deceleration > 0.0)) continue;
    const double stop = load.slip / load.deceleration;
    longest = std::min(longest, (stop > last_approach * h ? 0.5 : overshoot) * stop);
  }
  return longest < h ? rung_below(longest) : longest;
}

void ModeChoice::plan(double length) {
  const double h = island_.step_length();
  for (std::size_t i = 0; i < held_.size(); ++i) {
    HeldContact& contact = held_[i];
    const Load& load = loads_[i];
    if (contact.mode.kind != ContactMode::sliding || load.friction_rows != 2) continue;
    const bool is_stiff = load.agility * length >= load.slip;
    contact.anchor = 0;
    contact.mode.turns = is_stiff && load.friction > 0.0;
    contact.direction = contact.mode.turns ? HeldContact::Direction::implicit
                        : is_stiff         ? HeldContact::Direction::constant
                                           : HeldContact::Direction::followed;
    if (!contact.mode.turns) continue;
    contact.lead = rung_below(std::max(length, (load.slip > 0.0 ? 1e-9 : shortest_lead) * h));
    if (load.agility * length < 2.0 * load.slip) contact.lead *= 0.5;
    if (load.slip == 0.0) continue;
    if (load.slip < segments_near_stop * length * load.deceleration) contact.anchor = anchor_weight;
    const double slip = (1.0 + contact.anchor) * load.slip / contact.lead;
    contact.mode.radius = load.friction;
    contact.mode.slip = std::max(slip - load.deceleration, 0.25 * slip);
  }
}

}  // namespace saltus::inline engine
