#include "engine/island.hpp"

#include "engine/contact_finder.hpp"
#include "engine/events.hpp"
#include "engine/soft_contacts.hpp"
#include "engine/step_control.hpp"

namespace saltus::inline engine {
namespace {

template <class T>
Vector<T>& held_force(Part<T>& part) {
  if (part.held.empty()) part.held.reset(part.velocity_count);
  return part.held;
}

}  // namespace

template <class T>
Island<T>::Island(Assembly<T>& assembly, Mechanics<T>& mechanics, Shapes<T>& shapes, EventLog<T>& log, Notes& notes,
                  StepControl* control)
    : assembly_(assembly),
      mechanics_(mechanics),
      shapes_(shapes),
      log_(log),
      notes_(notes),
      control_(control),
      geometry_(assembly, shapes),
      problem_(assembly, geometry_, log, notes),
      soft_(std::make_unique<SoftContacts<T>>(*this, notes)),
      events_(std::make_unique<Events<T>>(*this)),
      remembers_(assembly.contact->locates_events() && std::ranges::any_of(assembly.laws, &Law<T>::remembers)) {
  problem_.state_of = [this](const ContactId& id) { return state_for_law(id); };
  if constexpr (!is_differentiated<T>) finder_ = std::make_unique<ContactFinder>(*this);
}

template <class T>
Island<T>::~Island() = default;

template <class T>
void Island<T>::enter(const Tick& tick, const std::vector<Lasting<T>>& before, StepRecord<T>& record) {
  clock_ = T(tick.time);
  step_length_ = tick.length;
  record_ = &record;
  first_loaded_ = record.contacts.size();
  problem_.approximate = &record.approximate;
  problem_.is_approximate = false;
  problem_.contacts.clear();
  inherited_ = remembered_ = &before;
  impact_reported_ = false;
  touching_stamp_ = 0;
  error_ = 0;
  lasting_.clear();
  held_forces_.clear();
  soft_->start_step();
}

template <class T>
void Island<T>::step_with_events(int pieces) {
  events_->start_step(pieces);
  if (remembers_) mechanics_.memory.open(*remembered_);
  if (assembly_.has_soft_laws) mechanics_.stage_forces = soft_.get();
  assembly_.contact->step(*this, step_length_);
  if (keeps_pushes && !is_differentiated<T>) soft_->list_loaded();
  if (remembers_) mechanics_.memory.close(record_->lasting);
  if (std::exchange(mechanics_.stage_forces, nullptr) == nullptr) return;
  for (Part<T>* part : parts) part->force.resize(0);
}

template <class T>
void Island<T>::step(int pieces) {
  if (assembly_.contact->locates_events()) step_with_events(std::exchange(pieces, 0));
  step_length_ /= std::max(pieces, 1);
  for (int piece = 0; piece < pieces; ++piece) {
    if (piece > 0) {
      piece_before_.swap(lasting_);
      release();
      inherited_ = remembered_ = &piece_before_;
    }
    assembly_.contact->step(*this, step_length_);
  }
  if (inherited_ == nullptr) record_->lasting.insert(record_->lasting.end(), lasting_.begin(), lasting_.end());
  for (Part<T>* part : parts) part->held.resize(0);
}

template <class T>
void Island<T>::integrate(const T& h, StageConstraint* constraint, StageForces* friction) {
  soft_->start_advance();
  mechanics_.advance(parts, h, constraint, friction);
  soft_->push(h);
  clock_ += h;
}

template <class T>
void Island<T>::shift(const T& time) {
  mechanics_.shift(parts, time);
  soft_->push(time);
  clock_ += time;
}

template <class T>
void Island<T>::advance(const T& h) {
  integrate(h, nullptr);
  if constexpr (!is_differentiated<T>) error_ = std::max(error_, control_->error(parts));
  for (const auto& held : held_forces_) record_->pushes.push_back({held.id, h * held.impulse});
}

template <class T>
Event<T> Island<T>::advance_to_event(ImpulseLaw<T>& law, const T& left, const EventLimits& limits) {
  if (!assembly_.contact->locates_events())
    throw JobError("it calls advance_to_event(), but locates_events() is false");
  return events_->advance_to_event(law, left, limits);
}

template <class T>
void Island<T>::save(std::size_t slot) {
  Bookmark& bookmark = bookmarks_.at(slot);
  bookmark.clock = clock_;
  bookmark.split_loss = record_->split_loss;
  bookmark.hits = record_->hits.size();
  bookmark.pushes = record_->pushes.size();
  if (remembers_) mechanics_.memory.save(bookmark.memory);
  bookmark.stamp = stamp();
  for (Part<T>* part : parts) part->save(slot);
}

template <class T>
void Island<T>::restore(std::size_t slot) {
  Bookmark& bookmark = bookmarks_.at(slot);
  clock_ = bookmark.clock;
  record_->split_loss = bookmark.split_loss;
  record_->hits.resize(std::min(record_->hits.size(), bookmark.hits));
  record_->pushes.resize(std::min(record_->pushes.size(), bookmark.pushes));
  if (remembers_) mechanics_.memory.restore(bookmark.memory);
  if (stamp() == bookmark.stamp) return;  // All that was derived from the state is still good.
  for (Part<T>* part : parts) part->restore(slot);
  bookmark.stamp = stamp();
}

template <class T>
void Island<T>::find_contacts(double margin, std::vector<ContactId>& out) {
  log_.decide(out, [&](std::vector<ContactId>& found) { finder_->find_hard(margin, 0.0, found); });
}

template <class T>
void Island<T>::find_touching(std::vector<ContactId>& out) {
  log_.decide(out, [&](std::vector<ContactId>& found) {
    if (const std::uint64_t now = stamp(); std::exchange(touching_stamp_, now) != now)
      finder_->find_hard(0.0, lasting_share, touching_);
    found = touching_;
  });
}

template <class T>
void Island<T>::find_soft(double share, std::vector<ContactId>& out) {
  touching_stamp_ = 0;
  if (finder_) finder_->find_soft(share, out);
}

template <class T>
void Island<T>::identify(std::span<const ContactId> ids, std::vector<Contact<T>>& out) const {
  const std::vector<Lasting<T>>& before = inherited_ != nullptr ? *inherited_ : lasting_;
  out.clear();
  for (const ContactId& id : ids) {
    Contact<T>& contact = out.emplace_back();
    contact.id = id;
    if (const Lasting<T>* known = before.empty() ? nullptr : find_in(before, id)) {
      contact.lasting = inherited_ == nullptr;
      contact.last_force = known->force;
    }
    if (id.part == ContactId::Part::point) continue;
    for (std::uint8_t back = 1; back <= 2 && back < out.size(); ++back) {
      if (out[out.size() - 1 - back].id == ContactId{id.first, id.second, id.feature}) contact.carrier_offset = back;
    }
  }
}

template <class T>
bool Island<T>::has_measured(std::span<const ContactId> ids) const {
  return !problem_.measured().empty() && posed_stamp_ == stamp() && posed_parts_ == parts &&
         std::ranges::equal(ids, problem_.measured(), {}, {}, &Contact<T>::id);
}

template <class T>
void Island<T>::measure(std::span<const ContactId> ids, std::vector<Contact<T>>& out) {
  // Velocities of the problem's own contacts must be comparable with its rows, so their tangents may not twist.
  const bool posed = std::equal(ids.begin(), ids.end(), problem_.contacts.begin(), problem_.contacts.end(),
                                [](const ContactId& id, const Contact<T>& contact) { return id == contact.id; });
  if (posed && has_measured(ids)) {
    out = problem_.measured();
    return;
  }
  identify(ids, out);
  std::size_t row = 0;
  for (Contact<T>& contact : out) {
    geometry_.measure(contact, frame_, false, posed ? &problem_.frame(&contact - out.data()).axes : nullptr);
    contact.first_row = row;
    row += contact.rows;
  }
}

template <class T>
Problem<T>& Island<T>::pose(std::span<const ContactId> ids, const ProblemOptions& options) {
  if (options.follows_acceleration && has_measured(ids)) {
    problem_.build_again();
  } else {
    identify(ids, problem_.contacts);
    problem_.build(options);
    posed_stamp_ = stamp();
    if (!problem_.measured().empty()) posed_parts_ = parts;
  }
  if (options.with_rates) bound_by_soft_loads(true);
  return problem_;
}

template <class T>
ContactProblem<T>& Island<T>::problem(std::span<const ContactId> ids) {
  pose(ids, {});
  bound_by_soft_loads(false);
  return problem_;
}

/// Rolling and spinning friction whose contact is soft.
template <class T>
void Island<T>::bound_by_soft_loads(bool are_current) {
  if (soft_->active().empty()) return;
  for (Contact<T>& contact : problem_.contacts) {
    if (contact.id.part == ContactId::Part::point || contact.carrier_offset > 0) continue;
    if (!std::exchange(are_current, true)) soft_->evaluate();
    contact.bound = contact.friction * soft_->normal_force({contact.id.first, contact.id.second, contact.id.feature});
  }
}

template <class T>
void Island<T>::list_loaded(std::span<const T> forces) {
  record_->contacts.resize(first_loaded_);
  add_loaded(problem_, forces);
}

template <class T>
void Island<T>::add_loaded(const Problem<T>& problem, std::span<const T> forces) {
  for (std::size_t index = 0; index < problem.contacts.size(); ++index) {
    const Contact<T>& contact = problem.contacts[index];
    Vec3<double> own;
    for (std::size_t k = 0; k < contact.rows; ++k) own[k] = value(forces[contact.first_row + k]);
    if (contact.bounded || contact.id.second == ContactId::no_shape || !(own.x > 0.0)) continue;
    const bool sticks = std::hypot(own.y, own.z) < (1.0 - 1e-6) * own.x * value(contact.friction);
    record_->contacts.push_back(
        {contact.id, value(problem.frame(index).ends[0].point), value(problem.in_world(index, forces)), sticks});
  }
}

template <class T>
void Island<T>::apply_impulses(std::span<const T> impulses) {
  const bool splits = std::exchange(impact_reported_, false) && trapezoid_shift;
  if (splits) record_->split_loss += trapezoid_shift(clock_);
  const std::vector<T>& change = problem_.response(impulses);
  for (const auto& mover : problem_.movers()) {
    for (std::size_t i = 0; i < mover.block.count; ++i)
      mover.part->v[0].add(mover.block.first + i, change[mover.offset + i]);
    ++mover.part->stamp;
  }
  if (splits) record_->split_loss -= trapezoid_shift(clock_);
  for (std::size_t index = 0; index < problem_.contacts.size(); ++index) {
    const Contact<T>& contact = problem_.contacts[index];
    record_->touched = record_->touched || value(impulses[contact.first_row]) != 0.0;
    if (keeps_pushes) record_->pushes.push_back({contact.id, problem_.in_world(index, impulses)});
  }
}

template <class T>
void Island<T>::apply_displacement(std::span<const T> amounts) {
  const std::vector<T>& shift = problem_.response(amounts);
  // The integrator's first scratch rate is free between advances.
  for (const auto& mover : problem_.movers()) mover.part->v[1].resize(0);
  for (const auto& mover : problem_.movers()) {
    Vector<T>& direction = mover.part->v[1];
    if (direction.empty()) direction.reset(mover.part->velocity_count);
    for (std::size_t i = 0; i < mover.block.count; ++i) direction.set(mover.block.first + i, shift[mover.offset + i]);
  }
  for (const auto& mover : problem_.movers()) {
    Part<T>& part = *mover.part;
    if (part.v[1].empty()) continue;
    part.model->displace(part.q[0], part.q[0], T(1.0), part.v[1]);
    part.v[1].resize(0);
    ++part.stamp;
  }
}

template <class T>
void Island<T>::hold(std::span<const T> forces) {
  problem_.generalized(forces);
  next_lasting_.clear();
  for (const Contact<T>& contact : problem_.contacts) {
    const Lasting<T>* known = find_in(lasting_, contact.id);
    if (known == nullptr && inherited_ != nullptr) known = find_in(*inherited_, contact.id);
    Lasting<T>& kept = next_lasting_.emplace_back(known != nullptr ? *known : Lasting<T>{contact.id});
    for (std::size_t axis = 0; axis < contact.rows; ++axis) kept.force[axis] = value(forces[contact.first_row + axis]);
    record_->touched = record_->touched || kept.force.x != 0.0;
  }
  const auto by_id = [](const Lasting<T>& a, const Lasting<T>& b) { return a.id < b.id; };
  if (!std::is_sorted(next_lasting_.begin(), next_lasting_.end(), by_id))
    std::sort(next_lasting_.begin(), next_lasting_.end(), by_id);
  release();
  lasting_.swap(next_lasting_);

  problem_.add_generalized(held_force<T>);
  for (std::size_t index = 0; keeps_pushes && index < problem_.contacts.size(); ++index) {
    held_forces_.push_back({problem_.contacts[index].id, problem_.in_world(index, forces)});
  }
  if (keeps_pushes && !is_differentiated<T>) list_loaded(forces);
}

template <class T>
void Island<T>::hold_torque(std::size_t contact, const Vec3<T>& torque) {
  problem_.generalized(std::vector<T>(problem_.rows));
  problem_.add_torque(contact, problem_.point(contact).axes * torque);
  problem_.add_generalized(held_force<T>);
}

template <class T>
void Island<T>::release() {
  for (Part<T>* part : parts) part->held.resize(0);
  held_forces_.clear();
  lasting_.clear();
  inherited_ = nullptr;
}

template <class T>
void Island<T>::report_impact(std::span<const T> impulses, ImpactTraits traits) {
  impact_reported_ = true;
  const std::vector<Contact<T>>& contacts = problem_.contacts;
  for (std::size_t first = 0, end = 0; first < contacts.size(); first = end) {
    T impulse(0.0);
    double speed = 0;
    const double slowest = contacts[first].resting_speed(step_length_);
    for (end = first; end < contacts.size() && contacts[end].id.same_pair(contacts[first].id); ++end) {
      if (contacts[end].bounded) continue;
      impulse += impulses[contacts[end].first_row];
      if (!contacts[end].lasting) speed = std::max(speed, -value(contacts[end].velocity.x));
    }
    if (log_.agree(speed > slowest && value(impulse) > 0.0))
      record_->hits.push_back({contacts[first].id, clock_, impulse, speed, traits});
  }
}

template <class T>
std::span<T, World<T>::contact_state_size> Island<T>::contact_state(ContactId id) {
  auto place = position_of(lasting_, id);
  if (place == lasting_.end() || place->id != id) {
    const Lasting<T>* known = find_in(*remembered_, id);
    place = lasting_.insert(place, known != nullptr ? *known : Lasting<T>{id});
  }
  return place->state;
}

/// A law that steps by itself advances its memory in place. Otherwise it gets a copy, and stages advance that.
template <class T>
std::span<T> Island<T>::state_for_law(const ContactId& id) {
  const bool has_memory = assembly_.law_of(id).remembers;
  if (has_memory && !remembers_ && value(problem_.duration) > 0.0) return contact_state(id);
  const Lasting<T>* known = has_memory && !remembers_ ? find_in(lasting_, id) : nullptr;
  return copied_state_ = known != nullptr ? known->state : mechanics_.memory.read(id);
}

template <class T>
T Island<T>::ask_friction(const ContactId& id, ImpulseLaw<T>& law) {
  ContactPoint<T> point;
  geometry_.describe(id, point);
  const double trace = 1e-3 * point.resting_speed(step_length_);
  point.velocity.x = T(0.0);
  if (norm(value(point.velocity)) < trace) point.velocity = {T(0.0), T(trace)};
  typename ContactMemory<T>::Numbers state = mechanics_.memory.read(id);
  point.state = state;
  point.step = assembly_.step_length();
  const T friction = law.lasting_friction(point);
  mechanics_.memory.note(id, state, point.step);
  return friction;
}

template <class T>
void Island<T>::keep_memory(std::span<const ContactId> held) {
  if (!remembers_) return;
  kept_.clear();
  for (const ContactId& id : held) {
    const bool has_friction = id.part == ContactId::Part::point && id.second != ContactId::no_shape;
    if (has_friction && assembly_.law_of(id).remembers) kept_.push_back(id);
  }
  for (const SoftContact& contact : soft_->active()) {
    if (assembly_.law_of(contact.id).remembers) kept_.push_back(contact.id);
  }
  std::ranges::sort(kept_);
  mechanics_.memory.keep(kept_);
}

template class Island<double>;
template class Island<Jet>;
template class Island<Var>;

}  // namespace saltus::inline engine
