#include "engine/sweep.hpp"

#include "base/root.hpp"
#include "engine/soft_contacts.hpp"

namespace saltus::inline engine {
namespace {

// As shares of a contact's size.
constexpr double tolerated_sinking =
    5e-8;  ///< How far a contact that touches already may sink before that is an event.
constexpr double gap_rounding = 1e-13;
constexpr double least_extent = -1e-8;

constexpr double most_turn = 0.3;     ///< rad between two samples.
constexpr double most_travel = 0.25;  ///< Between two samples, as a share of the shapes' half thicknesses.
constexpr double shortest_share = 1e-9;
/// After so many samples the interval is no longer split, which bounds the work of a step that is far too long.
constexpr int most_samples = 20'000;

double closing_speed(const Placed<double>& a, const Placed<double>& b) {
  return norm(b.velocity - a.velocity) + swing_speed(a) + swing_speed(b);
}

}  // namespace

void Sweep::start(std::span<const ContactId> ignored) {
  ignored_ = ignored;
  involved_.clear();
  for (const Candidate& pair : island_.candidates) {
    if (place_.size() <= pair.b) place_.resize(pair.b + 1);
    for (const std::uint32_t shape : {pair.a, pair.b}) {
      if (place_[shape] < involved_.size() && involved_[place_[shape]] == shape) continue;
      place_[shape] = involved_.size();
      involved_.push_back(shape);
    }
  }
  take(early_, 0.0);
}

std::optional<Touch> Sweep::advance_to_touch(double h) {
  located_.reset();
  shortest_ = shortest_share * h;
  double target = h;
  for (int samples = 0;; ++samples) {
    if (samples == most_samples) {
      island_.warn_approximate("bodies move too far in one step to find every impact; raise world.steps");
      shortest_ = h;
      located_.reset();
      target = h;
    }
    move_to_(target);
    take(late_, target);
    Finding finding;
    for (const Candidate& pair : island_.candidates) examine_pair(pair, finding);
    for (std::size_t i = 0; i < island_.rows.size(); ++i) {
      const ContactId id{island_.rows[i], ContactId::no_shape};
      const Gap &before = early_.rows[i], &after = late_.rows[i];
      const bool is_clear =
          std::min(before.size, after.size) > gap_noise * before.scale && (before.rate >= 0.0 || after.rate <= 0.0);
      if (!is_clear && !std::ranges::binary_search(ignored_, id)) examine_gap(id, before, after, finding);
    }

    if (finding.split_at < target) {
      located_.reset();
      target = finding.split_at;
    } else if (finding.crossing) {
      located_ = finding.crossing;
      const bool is_bracketed = finding.before.size > finding.level && (finding.before.applies || !located_->sank);
      located_->time = target = is_bracketed ? closing_time(finding) : target;
      if (!is_bracketed || samples >= most_samples) return located_;
    } else if (located_ && current_gap(located_->contact).applies) {
      return located_;
    } else if (target == h) {
      return std::nullopt;
    } else {
      located_.reset();
      const double stride = std::max(2.0 * (target - early_.time), shortest_);
      std::swap(early_, late_);
      target = std::min(h, target + stride);
    }
  }
}

void Sweep::take(Sample& sample, double time) {
  sample.time = time;
  sample.shapes.clear();
  sample.rows.resize(island_.rows.size());
  for (const std::uint32_t shape : involved_) sample.shapes.push_back(island_.shapes().placed(shape));
  for (std::size_t i = 0; i < island_.rows.size(); ++i) sample.rows[i] = gap_of(island_.rows[i]);
}

double Sweep::reach_of(const ContactId& id) const {
  const ForceLaw<double>* law = island_.assembly().law_of(id).soft;
  return law != nullptr ? law->reach() : 0.0;
}

Sweep::Gap Sweep::gap_of(const Placed<double>& a, const Placed<double>& b, const ContactId& id) const {
  const Proximity<double> near = proximity(a.shape, b.shape, island_.shapes().planar(), id.feature);
  const double scale = island_.shapes().size(id.first, id.second);
  return {near.gap - reach_of(id), dot(near.normal, b.velocity_at(near.point) - a.velocity_at(near.point)), scale,
          near.extent >= least_extent * scale};
}

inline Sweep::Gap Sweep::gap_of(std::uint32_t row) const {
  const auto& [is_one_sided, gap, rate, size] = island_.geometry().limit(row);
  if (!is_one_sided) return {1.0};
  return {island_.assembly().has_soft_laws ? gap - reach_of({row, ContactId::no_shape}) : gap, rate, size};
}

Sweep::Gap Sweep::current_gap(const ContactId& id) {
  Shapes<double>& shapes = island_.shapes();
  return id.second == ContactId::no_shape ? gap_of(id.first)
                                          : gap_of(shapes.placed(id.first), shapes.placed(id.second), id);
}

void Sweep::examine_pair(const Candidate& pair, Finding& finding) {
  const Placed<double>& a0 = early_.shapes[place_[pair.a]];
  const Placed<double>& b0 = early_.shapes[place_[pair.b]];
  const Placed<double>& a1 = late_.shapes[place_[pair.a]];
  const Placed<double>& b1 = late_.shapes[place_[pair.b]];
  Shapes<double>& shapes = island_.shapes();
  const double span = late_.time - early_.time;
  const double travel = 1.25 * span * std::max(closing_speed(a0, b0), closing_speed(a1, b1));
  const double turn = span * std::max(a0.turn_rate + b0.turn_rate, a1.turn_rate + b1.turn_rate);
  const double thickness = shapes.thickness(pair.a) + shapes.thickness(pair.b);
  const double reach = reach_of({pair.a, pair.b});

  if (span > shortest_ && (turn > most_turn || travel > most_travel * thickness)) {
    const double before = separation(a0.shape, b0.shape, shapes.planar()) - reach;
    const double after = separation(a1.shape, b1.shape, shapes.planar()) - reach;
    if (!(after > 0.0 && before + after > travel))
      finding.split_at = std::min(finding.split_at, early_.time + 0.5 * span);
    return;
  }
  features_.clear();
  find_features(a1.shape, b1.shape, shapes.planar(), travel + reach, features_);
  for (const std::uint32_t feature : features_) {
    const ContactId id{pair.a, pair.b, feature};
    if (!std::ranges::binary_search(ignored_, id)) examine_gap(id, gap_of(a0, b0, id), gap_of(a1, b1, id), finding);
  }
}

void Sweep::examine_gap(const ContactId& id, const Gap& before, const Gap& after, Finding& finding) const {
  if (located_ && id == located_->contact) return;
  const double span = late_.time - early_.time;
  const double noise = gap_noise * before.scale;
  const bool splittable = span > shortest_;
  const auto split = [&](double share) {
    finding.split_at = std::min(finding.split_at, early_.time + std::clamp(share, 1e-3, 0.9) * span);
  };
  const auto cross = [&](double level, bool sank) {
    const double time = early_.time + span * std::max(before.size - level, 0.0) / std::abs(before.size - after.size);
    if (finding.crossing && finding.crossing->time <= time) return;
    finding = {finding.split_at, Touch{time, id, before.rate, sank, sank && !before.applies}, before, after, level};
  };

  if (before.size > noise) {
    if (after.size < -noise) return cross(0.0, false);
    if (!splittable || before.rate >= 0.0 || after.rate <= 0.0) return;
    // It dips between the samples. A convex gap stays above the point where its two tangents meet.
    const double meeting = (before.size - after.size + after.rate * span) / (after.rate - before.rate);
    if (meeting > 0.0 && meeting < span && before.size + before.rate * meeting < -noise)
      split(std::max(meeting / span, 0.1));
    return;
  }

  // It touches at the earlier sample: it has just bounced, or it is a feature that was not there.
  // A soft contact that was within reach and does not act had other features then.
  const bool was_there = before.applies && !(before.size < -noise && island_.assembly().law_of(id).soft != nullptr);
  const double start = was_there ? std::min(before.size, 0.0) : 0.0;
  if (after.size >= start - noise) return;
  // The top of the parabola that leaves at its rate and comes to the later sample.
  const double rise = before.rate * span;
  const double top = 0.5 * rise / (rise + before.size - after.size);
  const bool flies = was_there && rise > 0.0 && before.size + 0.5 * rise * top > 4.0 * noise;
  if (flies && splittable) return split(top);
  const double level = start - tolerated_sinking * before.scale;
  // One that sinks with the located contact is found no more exactly than that, and must not take turns with it.
  if (after.size >= (located_ ? level - 2.0 * noise : level)) return;
  if (splittable && !was_there) return split(0.5);
  cross(level, true);
}

double Sweep::closing_time(const Finding& finding) {
  const ContactId id = finding.crossing->contact;
  const auto above = [&](double time) {
    move_to_(time);
    return current_gap(id).size - finding.level;
  };
  const double place = id.second == ContactId::no_shape
                           ? 0.0
                           : std::min(norm(late_.shapes[place_[id.first]].shape.position),
                                      norm(late_.shapes[place_[id.second]].shape.position));
  const double rounding = (finding.crossing->sank ? gap_noise : gap_rounding) * finding.before.scale + 1e-15 * place;
  return bracketed_root(above, early_.time, late_.time, finding.before.size - finding.level,
                        finding.after.size - finding.level, rounding);
}

}  // namespace saltus::inline engine
