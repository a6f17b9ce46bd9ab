#include "events.hpp"

#include <algorithm>
#include <utility>

namespace saltus::toi {
namespace {

/// An approach at less than this share of the relative speed is grazing.
constexpr double grazing_share = 1e-3;
/// Stops and lost supports located in one step. More are resolved by the law, to the step's accuracy.
constexpr int most_force_events = 8;
/// m: a support is lost this far past its edge, where the collision code no longer finds it.
constexpr double past_the_edge = 5e-9;
/// A force at least this share of the friction's limit is one of slipping.
constexpr double slipping_force = 0.999;
/// Of the time left: the moment in which a contact that has just stuck sheds the derivative of its slip.
constexpr double settling_share = 1e-6;
/// The probes for a slip's end shrink by this factor, down to this share of a step.
constexpr double probe_factor = 0.125, shortest_probe = 1e-4;
/// The forces of slipping are held for at most this many times the span that they were solved for.
constexpr double overrun = 1.5;

bool contains(const std::vector<ContactId>& sorted, const ContactId& id) {
  return std::binary_search(sorted.begin(), sorted.end(), id);
}

/// The part of a vector of the contact that friction acts on.
Vec3<double> along_surface(const Contact<double>& contact, const Vec3<double>& vector) {
  return contact.bounded ? vector : Vec3<double>{0.0, vector.y, vector.z};
}

double friction_limit(const Contact<double>& contact) {
  return contact.bounded ? contact.bound : contact.friction * contact.last_force.x;
}

}  // namespace

void EventFinder::start_step(World<double>& world, double h, double shortest_rebound, int most_events) {
  most_events_ = most_events;
  world_ = &world;
  step_ = h;
  shortest_rebound_ = std::min(shortest_rebound, h);
  work_ = stalled_ = force_events_ = 0;
  settled_ = false;
  struck_.clear();
}

bool EventFinder::rests(const Contact<double>& contact) const {
  if (contact.bounded) return true;
  const bool touches = contact.gap <= (contact.last_force.x > 0.0 ? lasting_gap : touching_gap);
  if (contains(struck_, contact.id)) return contact.velocity.x <= leaving_speed_;
  return touches && (contact.lasting || std::abs(contact.velocity.x) <= resting_speed);
}

void EventFinder::find_resting(std::vector<ContactId>& resting) {
  world_->find_contacts(lasting_gap, ids_);
  world_->measure(ids_, measured_);
  resting_ids_.clear();
  resting_.clear();
  slips_.clear();
  horizon_share_ = 0;
  arriving_.reset();
  double fastest = 0;
  for (const Contact<double>& contact : measured_) {
    if (rests(contact)) {
      resting_ids_.push_back(contact.id);
      resting_.push_back(contact);
    } else if (contact.gap <= touching_gap && approaches(contact) && -contact.velocity.x > fastest) {
      fastest = -contact.velocity.x;
      arriving_ = contact.id;
    }
  }
  resting = resting_ids_;
  work_ += solve_cost();
}

/// A solve over many contacts costs about their number squared.
double EventFinder::solve_cost() const {
  const auto count = static_cast<double>(resting_.size());
  return 1.0 + count * count / 4.0;
}

/// The least share of its slip that a slipping contact keeps by the end of the span that is held; zero if one ends.
double EventFinder::slip_kept(const Resolver<double>& resolver) const {
  double least = 1;
  auto slip = slips_.begin();
  for (const Contact<double>& held : resolver.held()) {
    if (slip == slips_.end() || slip->id != held.id) continue;
    const double speed = dot(slip->direction, held.velocity);
    least = std::min(least, speed > 0.5 * resting_speed ? speed / slip->speed : 0.0);
    ++slip;
  }
  return least;
}

/// Lists the resting contacts that slip. Returns whether one is about to stick.
bool EventFinder::list_slips(const Resolver<double>& resolver) {
  bool settles = false;
  for (std::size_t i = 0; i < resting_.size(); ++i) {
    const Contact<double>& contact = resting_[i];
    const Vec3<double> slip = along_surface(contact, contact.velocity);
    const bool struck = contains(struck_, contact.id);
    // A contact that stuck keeps a slip as small as the integrator's error, which is none.
    const bool stuck =
        !struck && norm(along_surface(contact, contact.last_force)) < slipping_force * friction_limit(contact);
    if (stuck || !(friction_limit(resolver.held()[i]) > 0.0)) continue;
    if (norm(slip) > resting_speed) {
      slips_.push_back({contact.id, slip / norm(slip), norm(slip)});
    } else {
      settles = settles || !struck;
    }
  }
  return settles;
}

double EventFinder::slipping_share(Resolver<double>& resolver, ImpulseLaw<double>& law, double span) {
  if (arriving_ || force_events_ >= most_force_events || work_ + 4.0 * solve_cost() > most_events_) return 0.0;
  const bool settles = list_slips(resolver);
  if (slip_kept(resolver) > 0.0) {
    // Friction removes an infinitesimal slip at once. A force held for the whole interval would take that long.
    if (!settles || std::exchange(settled_, true)) return 0.0;
    slips_.clear();
    return horizon_share_ = settling_share;
  }
  return probe_share(resolver, law, span);
}

/// A share of the span that every slip outlasts; or all of it, if one ends too soon to be worth an event.
double EventFinder::probe_share(Resolver<double>& resolver, ImpulseLaw<double>& law, double span) {
  const auto kept_after = [&](double share) {
    work_ += solve_cost();
    resolver.hold(*world_, law, resting_ids_, share * span);
    return slip_kept(resolver);
  };
  double share = 0.5;
  double kept = 0;
  while ((kept = kept_after(share)) == 0.0) {
    if (share * span < shortest_probe * step_) return 1.0;
    share *= probe_factor;
  }
  // The forces also cancel what error the velocities start with, so they are right only for about the span solved for.
  // Shares come from a ladder, so that they have no derivative.
  const double stop = std::min(share / (1.0 - kept), 1.0);
  const double rung = std::exp2(std::floor(4.0 * std::log2(0.95 * stop)) / 4.0);
  if (rung > share && kept_after(rung) > 0.0) share = rung;
  horizon_share_ = overrun * share;
  return share;
}

void EventFinder::move_to(double time) {
  if (time == now_) return;
  world_->restore(interval_slot);
  world_->advance(time);
  now_ = time;
}

double EventFinder::guard_now(const Event& event, std::span<const ContactId> ids) {
  world_->measure(ids, measured_);
  return event.guard(measured_);
}

/// If the candidate's guard has fallen from `at_start` to `level` by the event's time, makes that crossing the event.
void EventFinder::take_if_earlier(Event candidate, const ContactId& id, double at_start, double level, Event& event) {
  double early = 0;
  double late = event.time;
  double above = at_start - level;
  double below = guard_now(candidate, {&id, 1}) - level;
  const double tolerance = candidate.kind == Event::Kind::stop ? 1e-12 : 1e-3 * past_the_edge;
  if (above <= 0.0 ||
      below > (event.kind == Event::Kind::none && candidate.kind == Event::Kind::stop ? resting_speed : -tolerance))
    return;
  // Regula falsi, with the Illinois rule.
  double guard = below;
  for (int iteration = 0, last_side = 0; iteration < 40 && below < 0.0 && std::abs(guard) > tolerance; ++iteration) {
    move_to(early + (late - early) * above / (above - below));
    guard = guard_now(candidate, {&id, 1}) - level;
    const int side = guard > 0.0 ? 1 : -1;
    (side > 0 ? early : late) = now_;
    (side > 0 ? above : below) = guard;
    if (side == last_side) (side > 0 ? below : above) *= 0.5;
    last_side = side;
  }
  event = candidate;
  event.time = now_;
  guarded_.assign(1, id);
}

void EventFinder::find_stops(Event& event) {
  auto slip = slips_.begin();
  for (const Contact<double>& contact : resting_) {
    if (slip == slips_.end() || slip->id != contact.id) continue;
    take_if_earlier({.kind = Event::Kind::stop, .direction = slip->direction}, contact.id,
                    dot(slip->direction, contact.velocity), 0.0, event);
    ++slip;
  }
}

void EventFinder::find_lost_supports(const Resolver<double>& resolver, Event& event) {
  for (std::size_t i = 0; i < resting_.size(); ++i) {
    const Contact<double>& contact = resting_[i];
    if (contact.extent >= 0.5 * boundless || resolver.held()[i].last_force.x <= 0.0) continue;
    const Event candidate{.kind = Event::Kind::support};
    const bool moves =
        contact.extent - guard_now(candidate, {&contact.id, 1}) > resting_speed * event.time + touching_gap;
    if (moves) take_if_earlier(candidate, contact.id, contact.extent, -past_the_edge, event);
  }
}

Event EventFinder::advance_to_event(const Resolver<double>& resolver, double left) {
  world_->save(interval_slot);
  const bool cut_short = horizon_share_ > 0.0 && horizon_share_ < 1.0;
  if (cut_short) left *= horizon_share_;
  const std::optional<Touch> touch = arriving_ ? Touch{0.0, *arriving_} : world_->advance_to_touch(left, resting_ids_);
  Event event{.kind = touch ? Event::Kind::impact : Event::Kind::none, .time = touch ? touch->time : left};
  now_ = event.time;
  if (!touch && left <= 0.0) world_->advance(left);
  if (event.time > 0.0 && force_events_ < most_force_events) {
    if (horizon_share_ > 0.0) find_stops(event);
    find_lost_supports(resolver, event);
  }
  struck_.clear();
  if (event.kind == Event::Kind::none) {
    if (!cut_short) return event;
    event = {.kind = Event::Kind::pause, .time = left, .share = horizon_share_};
    guarded_.clear();
  }
  stalled_ = event.time > 0.0 ? 0 : stalled_ + 1;
  if (event.kind == Event::Kind::impact) {
    describe_impact(touch->contact, event.time);
  } else {
    ++force_events_;
  }
  if (world_->log().recording() && !guarded_.empty()) event.slope = slope_of(event);
  move_to(event.time);
  return event;
}

/// Sets the guard, which is the gaps of the lead's pair that close at once, and the slowest rebound that leaves.
void EventFinder::describe_impact(const ContactId& lead, double time) {
  // A box that pivots on an edge lands its far corners together, though drift at the pivot parts them by a hair.
  pivots_ = std::ranges::any_of(resting_ids_, [&](const ContactId& id) { return id.same_pair(lead); });
  world_->find_contacts(pivots_ ? lasting_gap : touching_gap, ids_);
  std::erase_if(ids_,
                [&](const ContactId& id) { return !id.same_pair(lead) || id == lead || contains(resting_ids_, id); });
  ids_.insert(ids_.begin(), lead);
  world_->measure(ids_, measured_);
  const Contact<double> first = measured_.front();
  guarded_.clear();
  for (const Contact<double>& contact : measured_) {
    if (approaches(contact)) guarded_.push_back(contact.id);
  }
  struck_.assign(1, lead);

  const double moment = 1e-3 * shortest_rebound_;
  move_to(time + moment);
  world_->measure(struck_, measured_);
  const double pressing = (first.velocity.x - measured_.front().velocity.x) / moment;
  leaving_speed_ = std::max(resting_speed, 0.5 * pressing * shortest_rebound_);
  // A body that is pressed onto another as it slides settles on it; only one that could miss it grazes.
  grazing_ = pressing <= 0.0 && approaches(first) && -first.velocity.x < grazing_share * norm(first.velocity);
}

/// A central difference of fourth order, so exact for the polynomials of constant forces.
double EventFinder::slope_of(const Event& event) {
  move_to(event.time);
  world_->measure(guarded_, measured_);
  const double speed = norm(measured_.front().velocity);
  const double spacing = event.kind == Event::Kind::stop ? 1e-3 * step_ : std::min(1e-2 * step_, 1e-5 / speed);
  double sum = 0;
  for (const auto& [offset, weight] : {std::pair{-2.0, 1.0}, {-1.0, -8.0}, {1.0, 8.0}, {2.0, -1.0}}) {
    move_to(event.time + offset * spacing);
    sum += weight * guard_now(event, guarded_);
  }
  const double slope = sum / (12.0 * spacing);
  return slope < -1e-3 * resting_speed ? slope : 0.0;
}

ImpactTraits EventFinder::find_struck(std::vector<ContactId>& struck) {
  const ContactId lead = struck_.front();
  world_->find_contacts(lasting_gap, ids_);
  if (!contains(ids_, lead)) ids_.insert(std::lower_bound(ids_.begin(), ids_.end(), lead), lead);
  world_->measure(ids_, measured_);
  ids_.clear();
  for (const Contact<double>& contact : measured_) {
    const bool touches = contact.gap <= touching_gap || contact.last_force.x > 0.0 || contact.id == lead ||
                         std::ranges::count(guarded_, contact.id) > 0;
    if (touches && !contact.bounded) ids_.push_back(contact.id);
  }
  ImpactTraits traits{.grazing = grazing_, .flat = guarded_.size() > 1 && !pivots_};
  if (ids_.size() > 1) traits.simultaneous = reach_.keep_reached(world_->problem(ids_), lead, ids_);
  struck = struck_ = ids_;
  return traits;
}

}  // namespace saltus::toi
