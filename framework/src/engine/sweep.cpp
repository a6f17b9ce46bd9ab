#include "engine/sweep.hpp"

namespace saltus::inline engine {
namespace {

/// m: a gap within this of zero has neither closed nor opened.
constexpr double gap_noise = 1e-11;
/// m: how far a contact that touches already may sink before that is an event.
constexpr double tolerated_sinking = 1e-6;
constexpr double most_turn = 0.25;    ///< rad between two samples.
constexpr double most_travel = 0.25;  ///< Between two samples, as a share of the shapes' half thicknesses.
constexpr double shortest_share = 1e-9;
/// After so many samples the interval is no longer split, which bounds the work of a step that is far too long.
constexpr int most_samples = 20'000;

double closing_speed(const Placed<double>& a, const Placed<double>& b) {
  return norm(b.velocity - a.velocity) + swing_speed(a) + swing_speed(b);
}

}  // namespace

std::optional<Touch> Sweep::advance_to_touch(double h, std::span<const ContactId> ignored) {
  ignored_ = ignored;
  located_.reset();
  shortest_ = shortest_share * h;
  now_ = 0;
  list_shapes();
  island_.save(Island<double>::search_slot);
  take(early_, 0.0);
  if (h <= 0.0) return std::nullopt;

  double target = h;
  for (int samples = 0;; ++samples) {
    if (samples == most_samples) {
      island_.warn("bodies move too far in one step to find every impact; raise world.steps");
      shortest_ = h;
      located_.reset();
      target = h;
    }
    advance_to(target);
    take(late_, target);
    Finding finding;
    for (const Candidate& pair : island_.candidates) examine_pair(pair, finding);
    for (std::size_t i = 0; i < island_.rows.size(); ++i) {
      examine_gap({island_.rows[i], ContactId::no_shape}, early_.rows[i], late_.rows[i], finding);
    }

    if (finding.split_at < target) {
      located_.reset();
      target = finding.split_at;
    } else if (finding.crossing) {
      const bool bracketed = finding.before.size > gap_noise;
      target = bracketed ? closing_time(finding) : finding.crossing->time;
      located_ = finding.crossing->contact;
      if (!bracketed || samples >= most_samples) {
        advance_to(target);
        return Touch{target, *located_};
      }
    } else if (located_ && current_gap(*located_).applies) {
      return Touch{target, *located_};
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

void Sweep::list_shapes() {
  involved_.clear();
  for (const Candidate& pair : island_.candidates) {
    if (place_.size() <= pair.b) place_.resize(pair.b + 1);
    for (const std::uint32_t shape : {pair.a, pair.b}) {
      if (place_[shape] < involved_.size() && involved_[place_[shape]] == shape) continue;
      place_[shape] = involved_.size();
      involved_.push_back(shape);
    }
  }
}

void Sweep::advance_to(double time) {
  if (time == now_) return;
  if (now_ != 0.0) island_.restore(Island<double>::search_slot);
  if (time != 0.0) island_.advance(time);
  now_ = time;
}

void Sweep::take(Sample& sample, double time) {
  sample.time = time;
  sample.shapes.clear();
  sample.rows.clear();
  for (const std::uint32_t shape : involved_) sample.shapes.push_back(island_.shapes().placed(shape));
  for (const std::uint32_t row : island_.rows) sample.rows.push_back(current_gap({row, ContactId::no_shape}));
}

Sweep::Gap Sweep::gap_of(const Placed<double>& a, const Placed<double>& b, const ContactId& id) const {
  const Proximity<double> near = proximity(a.shape, b.shape, island_.shapes().planar(), id.feature);
  return {near.gap + island_.shapes().allowance(id),
          dot(near.normal, b.velocity_at(near.point) - a.velocity_at(near.point)), near.extent >= -1e-9};
}

Sweep::Gap Sweep::current_gap(const ContactId& id) {
  Shapes<double>& shapes = island_.shapes();
  if (id.second != ContactId::no_shape) return gap_of(shapes.placed(id.first), shapes.placed(id.second), id);
  Contact<double> row{.id = id};
  shapes.measure_row(row, jacobian_);
  return row.bounded ? Gap{1.0, 0.0} : Gap{row.gap, row.velocity.x};
}

void Sweep::examine_pair(const Candidate& pair, Finding& finding) {
  const Placed<double>& a0 = early_.shapes[place_[pair.a]];
  const Placed<double>& b0 = early_.shapes[place_[pair.b]];
  const Placed<double>& a1 = late_.shapes[place_[pair.a]];
  const Placed<double>& b1 = late_.shapes[place_[pair.b]];
  const bool planar = island_.shapes().planar();
  const double span = late_.time - early_.time;
  const double travel = 1.25 * span * std::max(closing_speed(a0, b0), closing_speed(a1, b1));
  const double turn = span * std::max(a0.turn_rate + b0.turn_rate, a1.turn_rate + b1.turn_rate);
  const bool has_plane = a0.shape.kind == ShapeKind::plane || b0.shape.kind == ShapeKind::plane;
  const double thickness = half_thickness(a0.shape, planar) + half_thickness(b0.shape, planar);

  if (span > shortest_ && (turn > most_turn || (!has_plane && travel > most_travel * thickness))) {
    const double before = separation(a0.shape, b0.shape, planar);
    const double after = separation(a1.shape, b1.shape, planar);
    if (!(after > 0.0 && before + after > travel))
      finding.split_at = std::min(finding.split_at, early_.time + 0.5 * span);
    return;
  }
  features_.clear();
  find_features(a1.shape, b1.shape, planar, travel + gap_noise, features_);
  for (const std::uint32_t feature : features_) {
    const ContactId id{pair.a, pair.b, feature};
    if (!std::binary_search(ignored_.begin(), ignored_.end(), id))
      examine_gap(id, gap_of(a0, b0, id), gap_of(a1, b1, id), finding);
  }
}

void Sweep::examine_gap(const ContactId& id, const Gap& before, const Gap& after, Finding& finding) const {
  if (id == located_ || (id.second == ContactId::no_shape && std::binary_search(ignored_.begin(), ignored_.end(), id)))
    return;
  const double span = late_.time - early_.time;
  const bool splittable = span > shortest_;
  const auto split = [&](double share) {
    finding.split_at = std::min(finding.split_at, early_.time + std::clamp(share, 0.1, 0.9) * span);
  };
  const auto cross = [&](double time) {
    if (finding.crossing && finding.crossing->time <= time) return;
    finding.crossing = Touch{time, id};
    finding.before = before;
    finding.after = after;
  };

  if (before.size > gap_noise) {
    if (after.size < -gap_noise) return cross(early_.time + span * before.size / (before.size - after.size));
    if (!splittable || before.rate >= 0.0 || after.rate <= 0.0) return;
    // It dips between the samples. A convex gap stays above the point where its two tangents meet.
    const double meeting = (before.size - after.size + after.rate * span) / (after.rate - before.rate);
    if (meeting > 0.0 && meeting < span && before.size + before.rate * meeting < -gap_noise) split(meeting / span);
    return;
  }

  // It touches at the earlier sample: it has just bounced, or it is a feature that was not there.
  const double level = before.applies ? std::min(before.size, 0.0) : 0.0;
  const bool leaves = before.applies && before.rate * span > 100 * gap_noise;
  if (after.size >= level - (leaves ? gap_noise : tolerated_sinking)) return;
  if (splittable && (leaves || !before.applies)) return split(0.5);
  cross(before.applies ? early_.time : late_.time);
}

/// Newton's method inside a bracket. The rate is that of the motion, not of the discrete advance, so the secant takes
/// over after the first step.
double Sweep::closing_time(const Finding& finding) {
  double open = early_.time;
  double closed = late_.time;
  double time = finding.crossing->time;
  double last_time = 0;
  double last_size = 0;
  for (int iteration = 0; iteration < 100; ++iteration) {
    advance_to(time);
    const Gap gap = current_gap(finding.crossing->contact);
    if (std::abs(gap.size) < 1e-15 || closed - open < 4e-16 * closed) break;
    if (std::abs(gap.size) < 1e-13 && iteration > 0 && std::abs(gap.size) > 0.25 * std::abs(last_size))
      break;  // Rounding.
    (gap.size > 0.0 ? open : closed) = time;
    const double slope = iteration == 0 ? gap.rate : (gap.size - last_size) / (time - last_time);
    last_time = time;
    last_size = gap.size;
    time -= gap.size / slope;
    if (!(time > open && time < closed) || iteration % 8 == 7) time = 0.5 * (open + closed);
  }
  return now_;
}

}  // namespace saltus::inline engine
