#include "engine/stepper.hpp"

#include "engine/realign.hpp"
#include "geometry/overlaps.hpp"

namespace saltus::inline engine {
namespace {

/// The reach grows with each attempt, so only a diverging scene needs this many.
constexpr int most_attempts = 12;
/// Moving shapes apart at the start may push them into others. What is left after so many rounds, the steps remove.
constexpr int most_feasibility_rounds = 4;

/// A body's few numbers cost less to copy than a call does.
void copy(const Vector<double>& from, Vector<double>& to) {
  const std::size_t size = from.size();
  if (size < 3 || size > 8 || to.size() != size) {
    to = from;
    return;
  }
  for (std::size_t i = 0; i < 3; ++i) to.set(i, from[i]);
  for (std::size_t i = 3; i < size; ++i) to.set(i, from[i]);
}

template <class T>
std::unique_ptr<StepControl> make_control(Assembly<T>& assembly, Mechanics<T>& mechanics, Blame& blame, Notes& notes) {
  if constexpr (!is_differentiated<T>) return std::make_unique<StepControl>(assembly, mechanics, blame, notes);
  return nullptr;
}

}  // namespace

template <class T>
Stepper<T>::Stepper(Assembly<T>& assembly, Mechanics<T>& mechanics, Blame& blame, Notes& notes)
    : assembly_(assembly),
      mechanics_(mechanics),
      blame_(blame),
      shapes_(assembly),
      control_(make_control(assembly, mechanics, blame, notes)),
      island_(assembly, mechanics, shapes_, events_, notes, control_.get()),
      feasibility_(island_, notes) {
  for (Part<T>& part : assembly.parts) {
    if (!part.moves()) continue;
    moving_.push_back(&part);
    moving_ids_.push_back(static_cast<std::uint32_t>(part.id));
  }
  in_island_.resize(assembly.parts.size());
  if constexpr (!is_differentiated<T>) broad_phase_.emplace(assembly.topology, shapes_);
}

template <class T>
void Stepper<T>::list_acting_rows() {
  const Topology& topology = assembly_.topology;
  acting_rows_.clear();
  for (std::uint32_t row = 0; row < topology.rows.size(); ++row) {
    const Part<T>& part = assembly_.parts[topology.rows[row].part];
    const RowInfo& info = part.rows[topology.rows[row].local];
    if (info.join_axis || part.model->row_acts(info.index)) acting_rows_.push_back(row);
  }
  const auto may_meet_others = [&](const ShapeInfo& shape) {
    const PartInfo& part = *topology.parts[shape.part];
    return !shape.fixed && (part.shape_frames.size() < topology.shapes.size() || !part.colliding_frames.empty());
  };
  has_contact_ = !acting_rows_.empty() || std::any_of(topology.shapes.begin(), topology.shapes.end(), may_meet_others);
}

template <class T>
void Stepper<T>::start(RolloutLog& log, bool recording, bool keeps_pushes) {
  log_ = &log;
  contact_step_ = 0;
  if constexpr (!is_differentiated<T>) log.cut_at({});
  events_.attach(recording ? &log.events : nullptr, 0);
  island_.keeps_pushes = keeps_pushes;
  splits_ = assembly_.integrator->splits_steps();
  list_acting_rows();
  shapes_.start();
  island_.geometry().start();
  mechanics_.find_damping(moving_);
  if constexpr (!is_differentiated<T>) control_->start(moving_);
  if (has_contact_) make_start_feasible();
  record.clear();
}

template <class T>
void Stepper<T>::make_start_feasible() {
  const Tick tick = assembly_.timeline.first();
  lasting_before_.clear();
  if constexpr (!is_differentiated<T>) {
    refuse_heaps(assembly_, shapes_);
    broad_phase_->start(assembly_.margin());
    control_->start_step(tick);
  }
  bool moved = true;
  for (int round = 0; moved && round < most_feasibility_rounds; ++round) {
    if constexpr (!is_differentiated<T>) {
      broad_phase_->guess_reach(tick.length, norm(assembly_.gravity));
      plan_islands();
    }
    moved = false;
    for_islands(tick, [&](int /*pieces*/) { moved = feasibility_.restore(true) || moved; });
  }
}

template <class T>
void Stepper<T>::step(const Tick& tick) {
  if constexpr (!is_differentiated<T>) control_->start_step(tick);
  if (!has_contact_ && !splits_) return mechanics_.advance(moving_, T(tick.length));
  lasting_before_.swap(record.lasting);
  record.clear();
  is_differentiated<T> ? replay_step(tick) : search_step(tick);
}

template <class T>
bool Stepper<T>::plan_islands() {
  static const std::vector<Candidate> no_pairs;
  const std::vector<Candidate>& pairs = has_contact_ ? broad_phase_->select() : no_pairs;
  plan_.members.clear();
  if (pairs.empty() && acting_rows_.empty() && !control_->any_split()) return false;
  plan_.make(assembly_.topology, moving_ids_, pairs, acting_rows_, control_->pieces());
  return true;
}

/// Takes the step with a guess of what may touch, and again if that was too narrow or the step too long.
template <class T>
void Stepper<T>::search_step(const Tick& tick) {
  if constexpr (!is_differentiated<T>) {
    const auto guess_reach = [&] {
      if (has_contact_) broad_phase_->guess_reach(tick.length, norm(assembly_.gravity));
    };
    guess_reach();
    for (Part<T>* part : moving_) {
      copy(part->q[0], part->saved[Island<T>::step_slot].q);
      copy(part->v[0], part->saved[Island<T>::step_slot].v);
    }
    const std::size_t logged = log_->events.size();
    for (int attempt = 1;; take_back(logged)) {
      const bool has_islands = plan_islands();
      bool too_long = has_islands && step_islands(tick);
      has_islands ? advance_the_rest(tick) : mechanics_.advance(moving_, tick.length);
      if (splits_) too_long = control_->refine_free(has_islands ? &in_island_ : nullptr) || too_long;
      if (too_long) {
        take_back(logged);
        guess_reach();
        continue;
      }
      const bool sufficed = !has_contact_ || broad_phase_->sufficed(tick.length);
      if (!sufficed && ++attempt <= most_attempts) continue;
      if (!sufficed) {
        island_.warn("shapes move too far in one step for every contact to be found; raise world.steps");
        record.approximate = true;
      }
      if (has_islands && events_.recording()) log_->contact_steps.push_back(tick.index);
      return;
    }
  }
}

template <class T>
void Stepper<T>::replay_step(const Tick& tick) {
  if (contact_step_ == log_->contact_steps.size() || log_->contact_steps[contact_step_] != tick.index) {
    return mechanics_.advance(moving_, T(tick.length));
  }
  ++contact_step_;
  step_islands(tick);
  advance_the_rest(tick);
}

template <class T>
template <class Visit>
void Stepper<T>::for_islands(const Tick& tick, Visit visit) {
  events_.decide(plan_.members, [](auto& /*planned*/) {});
  std::fill(in_island_.begin(), in_island_.end(), 0);
  for (auto member = plan_.members.begin(); member != plan_.members.end();) {
    const std::uint32_t island = member->island;
    int pieces = 1;
    island_.parts.clear();
    for (; member != plan_.members.end() && member->island == island; ++member) {
      island_.parts.push_back(&assembly_.parts[member->part]);
      in_island_[member->part] = 1;
      pieces = std::max(pieces, member->pieces);
    }
    if constexpr (!is_differentiated<T>) plan_.contents(island, island_.candidates, island_.rows);
    blame_.enter(&assembly_.contact_label);
    island_.enter(tick, lasting_before_, record);
    visit(pieces);
  }
}

template <class T>
bool Stepper<T>::step_islands(const Tick& tick) {
  bool too_long = false;
  for_islands(tick, [&](int pieces) {
    feasibility_.restore(false);
    island_.step(pieces);
    if (tick.index % realign_period == 0 && events_.recording()) realign(events_, island_.parts);
    if constexpr (!is_differentiated<T>) {
      if (!assembly_.contact->locates_events()) too_long = control_->refine(island_.parts, island_.error()) || too_long;
    }
  });
  const auto by_id = [](const Lasting<T>& a, const Lasting<T>& b) { return a.id < b.id; };
  if (!std::is_sorted(record.lasting.begin(), record.lasting.end(), by_id))
    std::sort(record.lasting.begin(), record.lasting.end(), by_id);
  return too_long;
}

template <class T>
void Stepper<T>::advance_the_rest(const Tick& tick) {
  free_.clear();
  for (Part<T>* part : moving_) {
    if (in_island_[part->id] == 0) free_.push_back(part);
  }
  if (!free_.empty()) mechanics_.advance(free_, T(tick.length));
}

template <class T>
void Stepper<T>::take_back(std::size_t logged) {
  for (Part<T>* part : moving_) part->restore(Island<T>::step_slot);
  record.clear();
  log_->events.resize(logged);
}

template <class T>
LogCursor Stepper<T>::cursor() const {
  if constexpr (is_differentiated<T>) return {events_.cursor(), contact_step_};
  return {log_->events.size(), log_->contact_steps.size()};
}

template <class T>
void Stepper<T>::seek(const LogCursor& cursor) {
  events_.attach(&log_->events, cursor.event);
  contact_step_ = cursor.contact_step;
}

template class Stepper<double>;
template class Stepper<Jet>;
template class Stepper<Var>;

}  // namespace saltus::inline engine
