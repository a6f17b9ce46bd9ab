#include "engine/event_search.hpp"

#include "base/root.hpp"
#include "engine/event_work.hpp"
#include "engine/step_control.hpp"

namespace saltus::inline engine {
namespace {

using Kind = Segment::Kind;

/// Of the forces at hand: how far a force must pass its bound before the choice of mode is sure to see it.
constexpr double force_tolerance = 1e-5;
/// Of a contact's size. A support is lost five of these past its edge, where it is no longer found.
constexpr double extent_tolerance = 1e-8, past_the_edge = 5;
/// Of a guard's tolerance: how closely its root is found.
constexpr double root_tolerance = 1e-4;
/// A guard that starts at zero and falls by fewer tolerances than this only drifts, and its root has no derivative.
constexpr double least_fall = 1e3;
/// In tolerances: a guard that the stages leave this far from zero, and half its change besides, has not crossed.
constexpr double safe_distance = 1e3;
/// An approach at less than this share of the relative speed is grazing.
constexpr double grazing_share = 1e-3;
/// So often in a row the mode is chosen anew without time passing. After that it is taken as it is.
constexpr int most_stalls = 4;
/// Of a step: a shorter segment does not count as time passing there, or a projection and a stop could take turns.
constexpr double stalled = 1e-3;
/// Of a step: in contact, a segment this short need not be accurate, only stable.
constexpr double short_segment = 1.0 / 64, stable_error = 20;
/// In a short segment, only a jam takes a normal force to so many times the forces at hand.
constexpr double jamming_force = 2.5;
/// However short a segment is to begin with, it is halved so often before its mode is given up.
constexpr int fewest_halvings = 4;
/// Of a step: nothing happens in less.
constexpr double instant = 1e-12;

bool holds_alike(const HeldContact& a, const HeldContact& b) { return a.id == b.id && a.mode.kind == b.mode.kind; }

bool watches_force(const Guard& guard) { return guard.kind == Guard::Kind::force || guard.kind == Guard::Kind::cone; }

}  // namespace

EventSearch::EventSearch(Island<double>& island, ModeDynamics<double>& dynamics, SegmentContacts& lists)
    : island_(island),
      dynamics_(dynamics),
      lists_(lists),
      choice_(island),
      impact_set_(island),
      sweep_(island, [this](double time) { move_to(time); }),
      soft_search_(island, [this](double time) { move_to(time); }) {}

void EventSearch::start_step(int pieces) {
  longest_ = island_.step_length() / pieces;
  dynamics_.after_stage = nullptr;
  stable_ = island_.step_length() / island_.control().stable_pieces(island_.parts);
  since_event_ = island_.step_length();
  hints_ = {};
  is_chosen_ = false;
  work_ = stalls_ = 0;
  impact_set_.forget();
}

bool EventSearch::choose(const ModeChoice::Hints& hints) {
  return choice_.choose(*law_, hints, limits_.shortest_rebound, std::max(limits_.most_events - work_, 0.0));
}

Segment EventSearch::next(ImpulseLaw<double>& law, double left, const EventLimits& limits) {
  law_ = &law;
  limits_ = limits;
  for (std::vector<ContactId>* list : {&lists_.closing, &lists_.struck, &lists_.concurrent}) list->clear();
  if (work_ == 0.0 && likely_event_work(island_) > limits.most_events) return {.kind = Kind::no_mode};
  island_.save(0);
  std::optional<Segment> segment = search(left);
  if (!segment) {
    island_.restore(0);
    return {.kind = Kind::no_mode};
  }
  if (segment->kind != Kind::split || segment->length < longest_) work_ += choice_.cost();
  if (segment->length > stalled * island_.step_length()) stalls_ = 0;
  hints_.follows_split = segment->kind == Kind::split;
  hints_.follows_event = !hints_.follows_split;
  since_event_ = hints_.follows_event ? 0.0 : since_event_ + segment->length;
  if (segment->length > 0.0 && segment->kind != Kind::impact) impact_set_.forget();
  segment->projects = projects_;
  segment->oscillates = oscillates_;
  left_in_ = lists_.held;
  left_at_ = island_.stamp();
  left_part_ = island_.parts.front();
  return *segment;
}

std::optional<Segment> EventSearch::search(double left) {
  const bool is_untouched = island_.stamp() == left_at_ && island_.parts.front() == left_part_;
  const bool is_inherited = std::exchange(is_chosen_, false);
  if (!is_inherited && !choose(std::exchange(hints_, {}))) return std::nullopt;
  lists_.held = choice_.held();
  dynamics_.enter(*law_, lists_.held);
  const std::uint64_t stamp = island_.stamp();
  if (!dynamics_.project()) return std::nullopt;
  projects_ = !is_untouched || island_.stamp() != stamp || !std::ranges::equal(lists_.held, left_in_, holds_alike);
  // Ending a rebound takes an impulse, which may change what slips.
  if (!is_inherited && dynamics_.correction() > 1.0 && ++stalls_ <= most_stalls)
    return Segment{.kind = Kind::mode_change, .advances = false};

  const double h = island_.step_length();
  error_before_ = std::numeric_limits<double>::infinity();
  double length = std::min(longest_, choice_.longest_segment(since_event_));
  if (lists_.held.empty() && island_.control().oscillates(island_.parts)) length = std::min(length, 0.5 * h);
  oscillates_ = false;
  if (is_soft()) {
    length = std::min(length, longest_soft_segment());
    oscillates_ = island_.assembly().integrator->splits_steps() && island_.soft().oscillates();
    soft_search_.list_guards();
  }
  for (int halvings = 0;; ++halvings) {
    const bool is_last = left <= length + 1e-6 * h;
    if (is_last) length = left;
    choice_.plan(length);
    lists_.held = choice_.held();
    dynamics_.enter(*law_, lists_.held);
    dynamics_.start_segment();
    now_ = std::numeric_limits<double>::quiet_NaN();
    failed_ = has_starts_ = false;
    if (!is_inherited && choice_.arriving()) {
      Segment segment;
      move_to(0.0);
      end_at_impact({0.0, *choice_.arriving()}, segment);
      return failed_ ? std::nullopt : std::optional(segment);
    }
    if (const std::optional<ContactId>& arriving = island_.soft().arriving()) {
      move_to(0.0);
      return failed_ ? std::nullopt : std::optional(end_at_touchdown({0.0, *arriving}));
    }
    if (const std::optional<std::size_t> reversing = choice_.reversing()) {
      const HeldContact& contact = lists_.held[*reversing];
      hints_.stopped = contact.id;
      move_to(0.0);
      const Segment stop{
          .kind = Kind::mode_change, .timed = true, .guard = {Guard::Kind::slip, *reversing, -contact.mode.direction}};
      return failed_ ? std::nullopt : std::optional(stop);
    }
    if (std::optional<Segment> segment = attempt(length)) {
      if (segment->kind == Kind::end && !is_last) segment->kind = Kind::split;
      return segment;
    }
    if (jams(length)) return std::nullopt;
    island_.restore(Island<double>::segment_slot);
    if (!(length * StepControl::most_pieces > h) && (lists_.held.empty() || halvings >= fewest_halvings)) {
      if (lists_.held.empty()) island_.control().fail(island_.parts);
      return std::nullopt;
    }
    length = longest_ = h * std::exp2(std::ceil(std::log2(0.5 * length / h) - 1e-6));
  }
}

void EventSearch::move_to(double time) {
  if (time == now_) return;
  if (time == 0.0) dynamics_.rewind();
  failed_ = (time != 0.0 && !dynamics_.advance(time)) || failed_;
  now_ = time;
}

bool EventSearch::is_accurate(double length) {
  const double error = dynamics_.error();
  if (error < StepControl::room_to_double && length >= longest_) longest_ = std::min(2.0 * longest_, stable_);
  if (!lists_.held.empty() && length <= short_segment * island_.step_length()) return error < stable_error;
  return !island_.control().would_gain(island_.parts, error, std::exchange(error_before_, error));
}

/// At the current state: the longest of the step's halves, quarters and so on that the soft contacts allow.
double EventSearch::longest_soft_segment() {
  const double h = island_.step_length();
  const Integrator<double>& integrator = *island_.assembly().integrator;
  dynamics_.evaluate();
  if (integrator.is_unconditionally_stable()) return h;
  const double longest = soft_search_.longest_segment(integrator.splits_steps() && island_.soft().oscillates());
  if (longest >= h) return h;
  if (longest * StepControl::most_pieces < 0.25 * h || (!integrator.splits_steps() && longest < 0.5 * h))
    island_.warn("the step is too long for the contact's force law; raise world.steps, or lower the law's stiffness");
  if (!integrator.splits_steps()) return h;
  return std::max(h * std::exp2(std::floor(std::log2(longest / h))), h / StepControl::most_pieces);
}

/// Painleve's paradox: as a slip turns, its normal force may have a pole, which no segment can cross.
bool EventSearch::jams(double length) const {
  if (length > short_segment * island_.step_length()) return false;
  for (std::size_t i = 0; i < lists_.held.size(); ++i) {
    const ModeChoice::Load& load = choice_.loads()[i];
    const bool slides = load.has_normal && load.friction > 0.0 && lists_.held[i].mode.kind == ContactMode::sliding;
    if (slides && dynamics_.peak_force(i) > jamming_force * load.force_scale) return true;
  }
  return false;
}

std::optional<Segment> EventSearch::attempt(double length) {
  Segment segment{.length = length};
  closed_ids_.clear();
  for (const HeldContact& contact : lists_.held) closed_ids_.push_back(contact.id);
  for (const SoftContact& contact : island_.soft().active()) closed_ids_.push_back(contact.id);
  if (is_soft()) std::ranges::sort(closed_ids_);
  sweep_.start(closed_ids_);
  list_guards();
  advance_watching(length);
  if (failed_ || jams(length) || !is_accurate(length)) return std::nullopt;
  if (is_soft() && length > 2.5 * longest_soft_segment()) return std::nullopt;  // It has stiffened.
  if (length <= instant * island_.step_length()) return segment;

  const std::optional<Touch> touch = sweep_.advance_to_touch(length);
  if (touch) segment.length = touch->time;
  const Watch* ending = nullptr;
  double latest = 0;
  drop_far_guards();
  for (std::size_t round = 0; round <= 2 * watches_.size() && !failed_; ++round) {
    const Watch* crossed = first_crossed(segment.length, round == 0 && !touch);
    if (crossed == nullptr || crossed == ending) break;
    ending = crossed;
    latest = segment.length;
    end_at_guard(*ending, segment);
  }
  const bool ends_softly = is_soft() && !failed_ && soft_search_.end_at_guard(segment);
  if (ending != nullptr && !ends_softly && !failed_) look_past(*ending, latest, segment);
  move_to(segment.length);
  if (failed_) return std::nullopt;
  if (ending != nullptr || ends_softly || !touch) return segment;
  if (island_.assembly().law_of(touch->contact).soft != nullptr) return end_at_touchdown(*touch);
  end_at_impact(*touch, segment);
  return segment;
}

Segment EventSearch::end_at_touchdown(const Touch& touch) {
  island_.soft().touch_down(touch.contact);
  lists_.closing.assign(1, touch.contact);
  return {.kind = Kind::mode_change,
          .length = touch.time,
          .timed = !touch.sank || touch.entered,
          .guard = {touch.entered ? Guard::Kind::entry : Guard::Kind::gap}};
}

void EventSearch::advance_watching(double length) {
  has_stages_ = false;
  dynamics_.after_stage = [this] {
    for (Watch& watch : watches_) {
      watch.last_stage = read(watch);
      if (!has_stages_) watch.first_stage = watch.last_stage;
    }
    has_stages_ = true;
  };
  move_to(length);
  dynamics_.after_stage = nullptr;
}

/// The last stage is all but the end, which spares finding the forces there. Where some force is near its bound, all
/// guards are read anyway.
void EventSearch::drop_far_guards() {
  if (!has_stages_ || !island_.assembly().integrator->splits_steps()) return;
  const auto is_far = [](const Watch& watch) {
    return watch.last_stage - 0.5 * std::abs(watch.last_stage - watch.first_stage) > safe_distance;
  };
  if (std::ranges::any_of(watches_, [&](const Watch& watch) { return watches_force(watch.guard) && !is_far(watch); }))
    return;
  std::erase_if(watches_, is_far);
  for (Watch& watch : watches_) watch.at_start = watch.first_stage;
  has_starts_ = true;
}

void EventSearch::list_guards() {
  watches_.clear();
  for (std::size_t i = 0; i < lists_.held.size(); ++i) {
    const ContactMode& mode = lists_.held[i].mode;
    const ModeChoice::Load& load = choice_.loads()[i];
    const double force = force_tolerance * load.force_scale;
    if (load.has_normal) watches_.push_back({{Guard::Kind::force, i}, force});
    if (load.has_extent) watches_.push_back({{Guard::Kind::extent, i}, extent_tolerance * load.size, past_the_edge});
    if (load.friction_rows == 0) continue;
    if (mode.kind == ContactMode::stuck) {
      watches_.push_back({{Guard::Kind::cone, i}, force});
    } else if (load.friction > 0.0) {
      watches_.push_back({{Guard::Kind::slip, i, -mode.direction}, load.resting_speed});
    }
  }
}

void EventSearch::evaluate_at(double time) {
  move_to(time);
  failed_ = failed_ || !dynamics_.evaluate();
}

double EventSearch::read_at(const Watch& watch, double time) {
  watch.guard.is_kinematic() ? move_to(time) : evaluate_at(time);
  if (failed_) return 0.0;
  return watch.guard.is_kinematic() ? dynamics_.measure_guard(watch.guard) / watch.unit + watch.offset : read(watch);
}

/// Of the guards that have crossed by `time`, the one that a straight line has cross first.
const EventSearch::Watch* EventSearch::first_crossed(double time, bool is_last) {
  if (watches_.empty()) return nullptr;
  const bool needs_forces = !std::ranges::all_of(watches_, &Guard::is_kinematic, &Watch::guard);
  needs_forces ? evaluate_at(time) : move_to(time);
  if (failed_) return nullptr;
  // A slip that ends with the segment would be at rest in the next, and its stop would lose its derivative.
  const auto threshold = [&](const Watch& watch) {
    return is_last && watch.guard.kind == Guard::Kind::slip && choice_.loads()[watch.guard.contact].slip > 0.0 ? 1.0
                                                                                                               : -1.0;
  };
  bool any = false;
  for (Watch& watch : watches_) {
    watch.now = needs_forces ? read(watch) : read_at(watch, time);
    any = any || watch.now < threshold(watch);
  }
  if (!any) return nullptr;
  if (!std::exchange(has_starts_, true)) {
    evaluate_at(0.0);
    if (failed_) return nullptr;
    for (Watch& watch : watches_) watch.at_start = read(watch);
  }

  const Watch* first = nullptr;
  double earliest = std::numeric_limits<double>::infinity();
  for (const Watch& watch : watches_) {
    const bool is_stale = watches_force(watch.guard) && watch.at_start < -2.0 && stalls_ < most_stalls;
    const double level = watch.at_start > 1.0 ? threshold(watch)
                         : is_stale           ? -1.0
                                              : 4.0 * std::min(watch.at_start, 0.0) - 2.0;
    if (!(watch.now < level)) continue;
    const double share = is_stale ? 0.0 : (std::max(watch.at_start, 0.0) + 1.0) / (watch.at_start - watch.now + 1.0);
    if (share < earliest) first = &watch;
    earliest = std::min(earliest, share);
  }
  return first;
}

/// A guard that starts at zero, as that of a slip which has just begun, must first pass its tolerance.
void EventSearch::end_at_guard(const Watch& watch, Segment& segment) {
  const bool is_force = watches_force(watch.guard);
  const double late = segment.length;
  const double level = watch.at_start > 1.0 ? 0.0 : 4.0 * std::min(watch.at_start, 0.0) - (is_force ? 1.5 : 0.5);
  segment = {.kind = Kind::mode_change, .guard = watch.guard};
  if (is_force && watch.at_start < -2.0 && stalls_ < most_stalls) {
    ++stalls_;  // The implicit directions of friction have changed the forces that chose this mode.
    return;
  }
  segment.length = bracketed_root([&](double time) { return read_at(watch, time) - level; }, 0.0, late,
                                  watch.at_start - level, watch.now - level, root_tolerance);
  segment.timed = !is_force && (watch.at_start > 1.0 || watch.now < -least_fall);
}

/// At the root of a force both modes hold, so the next one is chosen a moment later. Its acceleration is the same
/// there, unless friction jams; only then does the root's time matter to a derivative.
void EventSearch::look_past(const Watch& watch, double latest, Segment& segment) {
  const ContactId id = lists_.held[watch.guard.contact].id;
  if (watch.guard.kind == Guard::Kind::slip) hints_.stopped = id;
  if (!watches_force(watch.guard)) return;
  double later = segment.length;
  for (double wait = 2.0 * (latest - later) / std::max(-watch.now, 2.0);
       read_at(watch, later) > -1.0 && later < latest && !failed_; wait *= 4.0) {
    later = std::min(segment.length + wait, latest);
  }
  if (failed_) return;
  const bool is_chosen = choose({.follows_event = true, .directions = &dynamics_});
  segment.timed = is_chosen && later > segment.length && choice_.accelerates(id);
  if (!is_chosen) segment.length = later;
  move_to(segment.length);
  is_chosen_ = is_chosen && !failed_;
}

void EventSearch::end_at_impact(const Touch& touch, Segment& segment) {
  if (touch.time > 0.0) impact_set_.forget();
  segment = {.kind = Kind::impact, .length = touch.time, .timed = !touch.sank};
  segment.traits = impact_set_.find(touch.contact, lists_);
  const Vec3<double>& velocity = impact_set_.lead_velocity();
  // A body that is pressed onto another as it slides settles on it; only one that could miss it grazes.
  segment.traits.grazing = !touch.sank && touch.time > 0.0 && velocity.x >= touch.rate_before &&
                           -velocity.x < grazing_share * norm(velocity);
  if (touch.sank) hints_.sinking_speed = std::abs(velocity.x);
}

}  // namespace saltus::inline engine
