#include "engine/stepper.hpp"

#include "engine/realign.hpp"
#include "geometry/overlaps.hpp"

namespace saltus::inline engine {
namespace {

/// The reach grows with each attempt, so only a diverging scene needs this many.
constexpr int most_attempts = 12;

}  // namespace

template <class T>
Stepper<T>::Stepper(Assembly<T>& assembly, Mechanics<T>& mechanics, Blame& blame, Notes& notes)
    : assembly_(assembly),
      mechanics_(mechanics),
      blame_(blame),
      shapes_(assembly),
      island_(assembly, mechanics, shapes_, events_, notes) {
  for (Part<T>& part : assembly.parts) {
    if (!part.moves()) continue;
    moving_.push_back(&part);
    moving_ids_.push_back(static_cast<std::uint32_t>(part.id));
  }
  in_island_.resize(assembly.parts.size());
  if constexpr (!is_differentiated<T>) broad_phase_.emplace(assembly.topology, shapes_);
}

template <class T>
void Stepper<T>::start(RolloutLog& log, bool recording, bool keeps_pushes) {
  const Topology& topology = assembly_.topology;
  log_ = &log;
  contact_step_ = 0;
  events_.attach(recording ? &log.events : nullptr, 0);
  island_.keeps_pushes = keeps_pushes;
  record.clear();

  acting_rows_.clear();
  for (std::uint32_t row = 0; row < topology.rows.size(); ++row) {
    if (assembly_.parts[topology.rows[row].part].model->row_acts(topology.rows[row].local)) acting_rows_.push_back(row);
  }
  const auto may_meet_others = [&](const ShapeInfo& shape) {
    const PartInfo& part = *topology.parts[shape.part];
    return !shape.fixed && (part.shape_frames.size() < topology.shapes.size() || !part.colliding_frames.empty());
  };
  has_contact_ = !acting_rows_.empty() || std::any_of(topology.shapes.begin(), topology.shapes.end(), may_meet_others);

  if constexpr (!is_differentiated<T>) {
    log.events.clear();
    log.contact_steps.clear();
    log.overlaps.clear();
    std::fill(shapes_.top_speed.begin(), shapes_.top_speed.end(), 0.0);
    shapes_.start(log.overlaps);
    if (has_contact_) {
      refuse_heaps(assembly_, shapes_);
      broad_phase_->start(assembly_.contact->margin());
      find_overlaps(assembly_, shapes_, broad_phase_->select(), log.overlaps);
    }
    if (log.overlaps.empty()) return;
  }
  shapes_.start(log.overlaps);
}

template <class T>
void Stepper<T>::step(const Tick& tick) {
  if (!has_contact_) return mechanics_.advance(moving_, T(tick.length));
  lasting_before_.swap(record.lasting);
  record.clear();
  shapes_.set_step(tick.index);
  if constexpr (is_differentiated<T>) {
    replay_step(tick);
  } else {
    expire_overlaps(shapes_, tick.index, log_->overlaps);
    search_step(tick);
  }
}

/// Takes the step with a guess of what may touch, and again if bodies turn out faster than the guess allowed.
template <class T>
void Stepper<T>::search_step(const Tick& tick) {
  broad_phase_->guess_reach(tick.length);
  for (Part<T>* part : moving_) part->save(Island<T>::step_slot);
  const std::size_t logged = log_->events.size();
  bool has_islands = false;
  for (int attempt = 1;; ++attempt) {
    const std::vector<Candidate>& pairs = broad_phase_->select();
    has_islands = !pairs.empty() || !acting_rows_.empty();
    if (has_islands) {
      plan_.make(assembly_.topology, moving_ids_, pairs, acting_rows_);
      step_islands(tick);
      advance_the_rest(tick);
    } else {
      mechanics_.advance(moving_, T(tick.length));
    }
    if (broad_phase_->sufficed(tick.length)) break;
    if (attempt == most_attempts) {
      island_.warn("shapes move too far in one step for every contact to be found; raise world.steps");
      break;
    }
    take_back(logged);
  }
  if (has_islands && events_.recording()) log_->contact_steps.push_back(tick.index);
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
void Stepper<T>::step_islands(const Tick& tick) {
  events_.decide(plan_.members, [](auto& /*planned*/) {});
  std::fill(in_island_.begin(), in_island_.end(), 0);
  for (auto member = plan_.members.begin(); member != plan_.members.end();) {
    const std::uint32_t island = member->island;
    island_.parts.clear();
    for (; member != plan_.members.end() && member->island == island; ++member) {
      island_.parts.push_back(&assembly_.parts[member->part]);
      in_island_[member->part] = 1;
    }
    if constexpr (!is_differentiated<T>) plan_.contents(island, island_.candidates, island_.rows);
    blame_.enter(&assembly_.contact_label);
    island_.step(tick, lasting_before_, record);
    if (tick.index % realign_period == 0 && events_.recording()) realign(events_, island_.parts);
  }
  const auto by_id = [](const Lasting<T>& a, const Lasting<T>& b) { return a.id < b.id; };
  if (!std::is_sorted(record.lasting.begin(), record.lasting.end(), by_id))
    std::sort(record.lasting.begin(), record.lasting.end(), by_id);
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
