#include "engine/events.hpp"

#include "autodiff/root_derivative.hpp"
#include "engine/event_search.hpp"

namespace saltus::inline engine {
namespace {

void require_solved(bool solved) {
  if (!solved) throw JobError("friction jams the contacts here, so their forces have no derivative");
}

}  // namespace

template <class T>
Events<T>::Events(Island<T>& island) : island_(island), dynamics_(island) {
  if constexpr (!is_differentiated<T>) search_ = std::make_shared<EventSearch>(island, dynamics_, lists_);
}

template <class T>
void Events<T>::start_step(int pieces) {
  delays_.clear();
  has_advanced_ = false;
  if (search_) search_->start_step(pieces);
}

template <class T>
Event<T> Events<T>::advance_to_event(ImpulseLaw<T>& law, const T& left, const EventLimits& limits) {
  using Kind = Segment::Kind;
  if (!delays_.empty()) shift_delayed(-1.0);
  delays_.clear();

  EventLog<T>& log = island_.log();
  if (island_.assembly().has_soft_laws) island_.soft().choose();
  Segment segment;
  log.decide(segment, [&](Segment& found) {
    if constexpr (!is_differentiated<T>) found = search_->next(law, left, limits);
  });
  Event<T> event{.kind = static_cast<typename Event<T>::Kind>(segment.kind), .traits = segment.traits};
  if (segment.kind == Kind::no_mode) {
    island_.keep_memory({});
    return event;
  }
  const auto found_already = [](auto& /*list*/) {};
  log.decide(lists_.held, found_already);
  if (segment.kind == Kind::impact) {
    for (std::vector<ContactId>* list : {&lists_.closing, &lists_.struck, &lists_.concurrent})
      log.decide(*list, found_already);
    event.struck = lists_.struck;
    event.law = &island_.hard_law(lists_.closing.front(), law);
  } else if (segment.timed && (segment.guard.kind == Guard::Kind::gap || segment.guard.kind == Guard::Kind::entry)) {
    log.decide(lists_.closing, found_already);
  }

  if constexpr (is_differentiated<T>) {
    event.time = replay(law, segment, left);
  } else {
    event.time = segment.length;
    if (island_.assembly().has_soft_laws) island_.soft().check_features();
    if (lists_.held.empty()) return event;
    island_.record().touched = true;
    if (segment.kind == Kind::end && island_.keeps_pushes && dynamics_.forces() != nullptr && dynamics_.evaluate())
      island_.list_loaded(*dynamics_.forces());
  }
  return event;
}

template <class T>
T Events<T>::replay(ImpulseLaw<T>& law, const Segment& segment, const T& left) {
  dynamics_.enter(law, lists_.held);
  if (segment.projects) require_solved(dynamics_.project());
  if (!segment.advances) return T(0.0);
  dynamics_.start_segment();
  const T lag = !std::exchange(has_advanced_, true) && segment.oscillates ? take_out_phase() : T(0.0);
  const bool is_last = segment.kind == Segment::Kind::end;
  T length = is_last && !segment.oscillates ? left : T(segment.length);
  const std::function<T(const T&)> guard_after = [&](const T& time) {
    require_solved(dynamics_.advance(time));
    return segment.timed ? read_guard(segment.guard) : T(0.0);
  };
  if constexpr (is_differentiated<T>) {
    segment.timed ? length = differentiated_root(segment.length, guard_after) : guard_after(length);
  }
  if (is_last && segment.oscillates) {
    require_solved(dynamics_.evaluate());
    dynamics_.shift(with_value(left + lag, 0.0));
    return left;
  }
  length -= lag;
  if (segment.kind != Segment::Kind::impact) return length;
  if (segment.traits.flat) note_tilt();
  if (!lists_.concurrent.empty()) list_delays();
  return length;
}

/// The derivative of a stiff swing is mostly a change of its time, which would amplify the integrator's error. That
/// part is taken out of the state and added to the time that is left, and the step's end puts it back exactly.
template <class T>
T Events<T>::take_out_phase() {
  require_solved(dynamics_.evaluate());
  island_.soft().oscillates();
  const T lag = island_.soft().phase();
  dynamics_.shift(-lag);
  dynamics_.start_segment();
  return lag;
}

template <class T>
T Events<T>::read_guard(const Guard& guard) {
  if (guard.is_soft()) {
    island_.soft().evaluate();
    return island_.soft().guard(guard);
  }
  if (guard.is_kinematic()) return dynamics_.measure_guard(guard);
  if (guard.kind != Guard::Kind::gap && guard.kind != Guard::Kind::entry) {
    require_solved(dynamics_.evaluate());
    return dynamics_.guard(guard);
  }
  island_.measure(lists_.closing, measured_);
  T sum(0.0);
  for (const Contact<T>& contact : measured_) sum += guard.kind == Guard::Kind::gap ? contact.gap : -contact.extent;
  return sum;
}

/// At the event's time the closing gaps sum to zero, with their derivatives. Any that is left in one is a tilt.
template <class T>
void Events<T>::note_tilt() {
  if constexpr (std::is_same_v<T, Jet>) {
    island_.measure(lists_.closing, measured_);
    for (const Contact<T>& contact : measured_) {
      double moved = 0;
      for (const std::uint32_t shape : {contact.id.first, contact.id.second}) {
        const Vec3<Jet>& place = island_.shapes().placed(shape).shape.position;
        moved += place.x.v.norm() + place.y.v.norm() + place.z.v.norm();
      }
      if (contact.gap.v.norm() > 1e-9 * (moved + contact.size)) island_.record().tilted = true;
    }
  }
}

/// Each concurrent impact's blocks are moved on to its own time, and after the impulses back again.
template <class T>
void Events<T>::list_delays() {
  const Problem<T>& problem = island_.pose(lists_.concurrent, {});
  for (std::size_t i = 0; i < problem.contacts.size(); ++i) {
    const Contact<T>& contact = problem.contacts[i];
    const T time = with_value(contact.gap / -value(contact.velocity.x), 0.0);
    problem.for_movers(i, [&](const auto& mover) { delays_.push_back({mover.part, mover.block, time}); });
  }
  std::ranges::stable_sort(delays_, {}, [](const Delay& delay) { return delay.part->id; });
  shift_delayed(1.0);
}

template <class T>
void Events<T>::shift_delayed(double sign) {
  require_solved(dynamics_.evaluate());
  for (auto delay = delays_.begin(); delay != delays_.end();) {
    Part<T>& part = *delay->part;
    shift_.reset(part.velocity_count);
    for (; delay != delays_.end() && delay->part == &part; ++delay) {
      for (std::size_t i = delay->block.first; i < delay->block.first + delay->block.count; ++i) {
        shift_.set(i, (sign * value(part.v[0][i])) * delay->time);
        part.v[0].add(i, (sign * value(part.acceleration[i])) * delay->time);
      }
    }
    part.model->displace(part.q[0], part.q[0], T(1.0), shift_);
    ++part.stamp;
  }
}

template class Events<double>;
template class Events<Jet>;
template class Events<Var>;

}  // namespace saltus::inline engine
