#include "rollout/stepper.hpp"

#include <fmt/format.h>

namespace saltus {
namespace {

/// m: a shallower overlap at the start is rounding, and the contact model may push it out.
constexpr double least_overlap = 1e-6;
constexpr double most_overlap_share = 0.1;
/// The reach grows with each attempt, so only a diverging scene needs this many.
constexpr int most_attempts = 12;

double width(const Shape<double>& shape, bool planar) {
  if (shape.kind == ShapeKind::plane) return std::numeric_limits<double>::infinity();
  return 2.0 * half_thickness(shape, planar);
}

/// A replay takes its impulses from the log, so they do not answer its own rounding, and a stack would topple from it.
/// Every few steps it gets the values of the pass in doubles back. Large models are nets of particles, which cannot
/// topple, and would fill the log.
constexpr long realign_period = 4;
constexpr std::size_t largest_realigned = 512;

template <class T>
void realign(EventLog<T>& log, const Parts<T>& parts) {
  for (Part<T>* part : parts) {
    if (part->position_count > largest_realigned) continue;
    for (Vector<T>* numbers : {&part->q[0], &part->v[0]}) {
      for (std::size_t i = 0; i < numbers->size(); ++i) {
        const double logged = log.agree(value((*numbers)[i]));
        if (logged == value((*numbers)[i])) continue;
        numbers->set(i, with_value((*numbers)[i], logged));
        ++part->stamp;
      }
    }
  }
}

}  // namespace

template <class T>
Stepper<T>::Stepper(Assembly<T>& assembly, Mechanics<T>& mechanics, Blame& blame, Notes& notes)
    : assembly_(assembly),
      mechanics_(mechanics),
      blame_(blame),
      shapes_(assembly),
      island_(assembly, mechanics, shapes_, events_, notes) {
  for (Part<T>& part : assembly.parts) {
    if (part.moves()) moving_.push_back(&part);
  }
  marked_.resize(assembly.parts.size());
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
    if (has_contact_) find_overlaps();
    if (log.overlaps.empty()) return;
  }
  shapes_.start(log.overlaps);
}

template <class T>
void Stepper<T>::find_overlaps() {
  if constexpr (!is_differentiated<T>) {
    broad_phase_->start(assembly_.contact->range());
    std::vector<std::uint32_t> features;
    for (const Candidate& pair : broad_phase_->select()) {
      const Shape<double>& a = shapes_.placed(pair.a).shape;
      const Shape<double>& b = shapes_.placed(pair.b).shape;
      const bool planar = shapes_.planar();
      const double depth = -separation(a, b, planar);
      if (depth <= least_overlap) continue;
      if (depth > most_overlap_share * std::min(width(a, planar), width(b, planar)) * (1.0 + 1e-9)) {
        const Section& section = *assembly_.parts[assembly_.topology.shapes[pair.a].part].section;
        section.fail("position",
                     fmt::format("{} and {} overlap by {:.4g} m at the start, more than a tenth of the smaller "
                                 "one's width; move them apart, or add a pair with collide = false",
                                 assembly_.topology.shape_name(pair.a), assembly_.topology.shape_name(pair.b), depth));
      }
      features.clear();
      find_features(a, b, planar, -least_overlap, features);
      const auto deepest = std::min_element(features.begin(), features.end(), [&](std::uint32_t f, std::uint32_t g) {
        return proximity(a, b, planar, f).gap < proximity(a, b, planar, g).gap;
      });
      if (deepest != features.end()) log_->overlaps.push_back({{pair.a, pair.b, *deepest}});
    }
  }
}

template <class T>
void Stepper<T>::expire_overlaps(long step) {
  if constexpr (!is_differentiated<T>) {
    for (Overlap& overlap : log_->overlaps) {
      if (step >= overlap.until_step) continue;
      const ContactId& id = overlap.deepest;
      if (separation(shapes_.placed(id.first).shape, shapes_.placed(id.second).shape, shapes_.planar()) > 0.0)
        overlap.until_step = step;
    }
  }
}

template <class T>
void Stepper<T>::step(const Tick& tick) {
  if (!has_contact_) return mechanics_.advance(moving_, T(tick.length));
  lasting_before_.swap(record.lasting);
  record.clear();
  shapes_.set_step(tick.index);
  if constexpr (!is_differentiated<T>) {
    search_step(tick);
  } else if (contact_step_ < log_->contact_steps.size() && log_->contact_steps[contact_step_] == tick.index) {
    ++contact_step_;
    run_islands(tick);
  } else {
    mechanics_.advance(moving_, T(tick.length));
  }
}

/// Takes the step with a guess of what may touch, and again if bodies turn out faster than the guess allowed.
template <class T>
void Stepper<T>::search_step(const Tick& tick) {
  expire_overlaps(tick.index);
  broad_phase_->guess_reach(tick.length);
  for (Part<T>* part : moving_) part->save(Island<T>::step_slot);
  const std::size_t logged = log_->events.size();
  bool has_islands = false;
  for (int attempt = 1;; ++attempt) {
    const std::vector<Candidate>& candidates = broad_phase_->select();
    has_islands = !candidates.empty() || !acting_rows_.empty();
    if (has_islands) {
      plan_islands(candidates);
      run_islands(tick);
    } else {
      mechanics_.advance(moving_, T(tick.length));
    }
    if (broad_phase_->sufficed(tick.length) || attempt == most_attempts) break;
    for (Part<T>* part : moving_) part->restore(Island<T>::step_slot);
    record.clear();
    log_->events.resize(logged);
  }
  if (has_islands && events_.recording()) log_->contact_steps.push_back(tick.index);
}

template <class T>
void Stepper<T>::plan_islands(const std::vector<Candidate>& candidates) {
  const Topology& topology = assembly_.topology;
  const auto mover = [&](const Candidate& pair) {
    return topology.shapes[topology.shapes[pair.a].fixed ? pair.b : pair.a].part;
  };
  roots_ = topology.group;
  for (const Candidate& pair : candidates) {
    if (!topology.shapes[pair.b].fixed) unite(roots_, mover(pair), topology.shapes[pair.b].part);
  }
  std::fill(marked_.begin(), marked_.end(), 0);
  candidates_ = &candidates;
  candidate_order_.clear();
  for (std::uint32_t index = 0; index < candidates.size(); ++index) {
    candidate_order_.emplace_back(find_root(roots_, mover(candidates[index])), index);
    marked_[candidate_order_.back().first] = 1;
  }
  for (const std::uint32_t row : acting_rows_) marked_[find_root(roots_, topology.rows[row].part)] = 1;
  plan_.clear();
  for (const Part<T>* part : moving_) {
    const std::size_t root = find_root(roots_, part->id);
    if (marked_[root] != 0) plan_.push_back({static_cast<std::uint32_t>(root), static_cast<std::uint32_t>(part->id)});
  }
  std::sort(candidate_order_.begin(), candidate_order_.end());
  std::sort(plan_.begin(), plan_.end());
}

template <class T>
void Stepper<T>::run_islands(const Tick& tick) {
  events_.decide(plan_, [](auto& /*planned*/) {});
  std::fill(marked_.begin(), marked_.end(), 0);
  std::size_t candidate = 0;
  for (std::size_t member = 0; member < plan_.size();) {
    const std::uint32_t island = plan_[member].island;
    island_.parts.clear();
    for (; member < plan_.size() && plan_[member].island == island; ++member) {
      island_.parts.push_back(&assembly_.parts[plan_[member].part]);
      marked_[plan_[member].part] = 1;
    }
    if constexpr (!is_differentiated<T>) {
      island_.candidates.clear();
      for (; candidate < candidate_order_.size() && candidate_order_[candidate].first == island; ++candidate) {
        island_.candidates.push_back((*candidates_)[candidate_order_[candidate].second]);
      }
      island_.rows.clear();
      for (const std::uint32_t row : acting_rows_) {
        if (find_root(roots_, assembly_.topology.rows[row].part) == island) island_.rows.push_back(row);
      }
    }
    blame_.enter(&assembly_.contact_label);
    island_.step(tick, lasting_before_, record);
    if (tick.index % realign_period == 0 && events_.recording()) realign(events_, island_.parts);
  }
  const auto by_id = [](const Lasting<T>& a, const Lasting<T>& b) { return a.id < b.id; };
  if (!std::is_sorted(record.lasting.begin(), record.lasting.end(), by_id))
    std::sort(record.lasting.begin(), record.lasting.end(), by_id);

  free_.clear();
  for (Part<T>* part : moving_) {
    if (marked_[part->id] == 0) free_.push_back(part);
  }
  if (!free_.empty()) mechanics_.advance(free_, T(tick.length));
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

}  // namespace saltus
