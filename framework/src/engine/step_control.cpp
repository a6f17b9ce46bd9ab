#include "engine/step_control.hpp"

#include <fmt/format.h>

#include <Eigen/Core>

#include "base/limits.hpp"
#include "base/numbers.hpp"

namespace saltus::inline engine {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
/// The change of the acceleration over a step, times the step, as a share of the velocity. For an oscillation it is
/// (omega h)^2, at any phase.
constexpr double tolerance = 0.06;
/// rad in a step. The phase error of second order is about a thirtieth of its square. The estimate above misses it
/// where other motion is faster, or where only the gradient oscillates.
constexpr double most_phase = 0.1;
/// Motion of less than this share of the coordinates is rounding.
constexpr double least_motion = 1e-9;
/// Inertias from an earlier pose serve where the error is below this. Above, the answer must follow from the state.
constexpr double surely_small = 0.5 * StepControl::room_to_double;
/// Halving the step quarters a smooth error. If it keeps this share, it is a damper's transient, which does no harm.
constexpr double stalled_share = 0.6, most_transient_error = 100;
/// A body's velocities. Larger models are asked for their longest step at the start only.
constexpr std::size_t body_velocities = 6;
/// Without splitting, a turning body is checked on every so many steps.
constexpr long checking_period = 16;

}  // namespace

StepControl::StepControl(Assembly<double>& assembly, Mechanics<double>& mechanics, Blame& blame, Notes& notes)
    : assembly_(assembly), mechanics_(mechanics), blame_(blame), notes_(notes) {
  std::vector<std::size_t> place(assembly.parts.size());
  for (Part<double>& part : assembly.parts) {
    const auto is_particle = [&](const FrameInfo& frame) {
      return frame.block.count <= 3 && frame.block.count < part.velocity_count;
    };
    weighs_by_pose_.push_back(std::ranges::all_of(part.frame_infos, is_particle) ? 0 : 1);
    if (!part.moves()) continue;
    const std::size_t root = assembly.topology.group[part.id];
    if (place[root] == 0) place[root] = (groups_.emplace_back(), groups_.size());
    groups_[place[root] - 1].push_back(&part);
  }
  longest_.resize(assembly.parts.size());
  inertias_.resize(assembly.parts.size());
}

void StepControl::start(const Parts<double>& moving) {
  splits_ = assembly_.integrator->splits_steps();
  step_ = assembly_.step_length();
  advice_.clear();
  any_split_ = true;
  stiff_.clear();
  turning_.clear();
  oscillates_.assign(assembly_.parts.size(), 0);
  any_oscillates_ = false;
  for (Part<double>* part : moving) {
    inertias_[part->id].clear();
    blame_.enter(&part->label);
    if (splits_ && assembly_.integrator->order() == 2 &&
        step_ * part->model->underdamped_frequency(mechanics_.at_current_state()) > most_phase) {
      oscillates_[part->id] = 1;
      any_oscillates_ = true;
    }
    if (assembly_.integrator->is_unconditionally_stable()) continue;
    if (!part->exerts && part->position_count > part->velocity_count && part->velocity_count <= body_velocities) {
      turning_.push_back(part);
      continue;
    }
    longest_[part->id] = longest_step(*part);
    if (!(step_ > longest_[part->id])) continue;
    stiff_.push_back(part);
    if (!splits_) limit(*part, longest_[part->id], step_, 2.0);
  }
}

/// Solves h damping / 2 + (h / longest)^2 = 1.
double StepControl::longest_step(Part<double>& part) {
  blame_.enter(&part.label);
  const double longest = part.model->longest_step(mechanics_.at_current_state());
  if (part.damping.empty() || assembly_.integrator->damps_implicitly()) return longest;
  const double damping = damping_rate(part);
  return 4.0 / (damping + std::sqrt(damping * damping + 16.0 / (longest * longest)));
}

/// The largest eigenvalue of M^-1 diag(damping), by power iteration.
double StepControl::damping_rate(Part<double>& part) {
  constexpr int iterations = 20;
  std::vector<double> x(part.velocity_count);
  for (std::size_t k = 0; k < x.size(); ++k) x[k] = std::cos(2.4 * static_cast<double>(k));  // Misses no mode.
  double rate = 0;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    for (std::size_t k = 0; k < x.size(); ++k) x[k] *= std::sqrt(part.damping[k]);
    part.model->solve_mass({0, x.size()}, part.q[0], {}, x);
    for (std::size_t k = 0; k < x.size(); ++k) x[k] *= std::sqrt(part.damping[k]);
    rate = euclidean_norm(x);
    if (!(rate > 0.0)) return 0.0;
    for (double& number : x) number /= rate;
  }
  return rate;
}

void StepControl::advise(const Part<double>& part, double longest) {
  const double needed = std::ceil(1.1 * assembly_.reading.duration / longest);
  advice_ = fmt::format("a step of {:.3g} s is too long for the stiffness, the damping or the spin of {}; {}", step_,
                        part.name,
                        needed > most_steps ? "no number of steps would do, so lower them"
                                            : fmt::format("set world.steps to {:.0f} or more", needed));
}

/// With splitting, `margin` is how much shorter than `longest` a piece must be. Without, the limit is an estimate from
/// the safe side, and divergence is certain only `margin` times beyond it.
void StepControl::limit(Part<double>& part, double longest, double h, double margin) {
  if (!(h > longest)) return;
  blame_.enter(&part.label);
  const bool diverges = h > (splits_ ? most_pieces / margin : margin) * longest;
  if (diverges || (!splits_ && advice_.empty())) {
    advise(part, longest);
    if (diverges) throw JobError("the motion would diverge: " + advice_);
    notes_.warn(advice_);
  }
  if (!splits_) return;
  pieces_[part.id] = stable_pieces_[part.id] = 1 << static_cast<int>(std::ceil(std::log2(margin * h / longest)));
  any_split_ = true;
}

void StepControl::start_step(const Tick& tick) {
  if (std::exchange(any_split_, false)) {
    pieces_.assign(assembly_.parts.size(), 1);
    stable_pieces_ = pieces_;
    error_before_.assign(pieces_.size(), infinity);
  }
  if (splits_) {
    for (Part<double>* part : stiff_) limit(*part, longest_[part->id], tick.length, 2.0);
  } else if (tick.index % checking_period != 0) {
    return;
  }
  for (Part<double>* part : turning_) limit(*part, longest_step(*part), tick.length, splits_ ? 1.0 : 8.0);
}

int StepControl::stable_pieces(const Parts<double>& parts) const {
  int most = 1;
  for (const Part<double>* part : parts) most = std::max(most, stable_pieces_[part->id]);
  return most;
}

void StepControl::weigh(Part<double>& part) {
  std::vector<double>& inertias = inertias_[part.id];
  inertias.assign(part.velocity_count, 0.0);
  Coupling<double>& state = mechanics_.at_current_state();
  for (const FrameInfo& frame : part.frame_infos) {
    const auto [first, count] = frame.block;
    if (count == 0 || inertias[first] != 0.0) continue;
    inverse_mass_.assign(count * count, 0.0);
    state.inverse_mass(part.id, frame.block, inverse_mass_);
    for (std::size_t k = 0; k < count; ++k) inertias[first + k] = 1.0 / inverse_mass_[k * (count + 1)];
  }
  // A model that nothing can push says nothing of its mass.
  const double unknown = std::ranges::all_of(inertias, [](double x) { return x == 0.0 || std::isinf(x); }) ? 1.0 : 0.0;
  std::ranges::replace_if(
      inertias, [](double x) { return x == 0.0 || std::isinf(x); }, unknown);
}

/// Unless `whole`, the motion is that of the velocity alone, which is less and mostly enough.
StepControl::Energies StepControl::energies(Part<double>& part, bool whole) {
  if (inertias_[part.id].empty()) weigh(part);
  const auto view = [](std::span<const double> numbers) {
    return Eigen::Map<const Eigen::ArrayXd>(numbers.data(), static_cast<Eigen::Index>(numbers.size()));
  };
  const auto [first_handle, last_handle, h] = mechanics_.error_estimate();
  const auto first = view(part.v[first_handle].values()), last = view(part.v[last_handle].values());
  const auto inertia = view(inertias_[part.id]);

  const bool is_damped = !part.damping.empty() && assembly_.integrator->damps_implicitly();
  const double change =
      is_damped
          ? (inertia * ((last - first) / (1.0 + h * view(part.damping.values()) / inertia).square()).square()).sum()
          : (inertia * (last - first).square()).sum();
  Energies sum{h * h * change, (inertia * (view(part.v[0].values()) - 0.5 * h * last).square()).sum()};
  if (!whole) return sum;
  const std::span<const double> free = mechanics_.free_acceleration(part);
  sum.motion += h * h * (inertia * first.square()).sum();
  if (!free.empty()) sum.motion += h * h * (inertia * view(free).square()).sum();
  sum.motion += inertia.sum() * std::pow(least_motion * view(part.q[0].values()).abs().maxCoeff() / h, 2);
  return sum;
}

double StepControl::error(const Parts<double>& parts) {
  const Mechanics<double>::ErrorEstimate& estimate = mechanics_.error_estimate();
  for (const Part<double>* part : parts) {
    const Vector<double>&first = part->v[estimate.first], &last = part->v[estimate.last];
    for (std::size_t i = 0; estimate.h > 0.0 && i < part->velocity_count; ++i) {
      if (first[i] != last[i]) return weighed_error(parts);
    }
  }
  return 0.0;
}

[[gnu::noinline]] double StepControl::weighed_error(const Parts<double>& parts) {
  const auto ratio = [&](bool whole) {
    Energies sum;
    for (Part<double>* part : parts) {
      if (part->velocity_count == 0) continue;
      const Energies own = energies(*part, whole);
      sum = {sum.error + own.error, sum.motion + own.motion};
    }
    return sum.error == 0.0 ? 0.0 : std::sqrt(sum.error / sum.motion) / tolerance;
  };
  if (const double rough = ratio(false); rough < surely_small) return rough;
  for (Part<double>* part : parts) {
    if (weighs_by_pose_[part->id] != 0) inertias_[part->id].clear();
  }
  const double fresh = ratio(true);
  return std::isnan(fresh) ? infinity : fresh;
}

bool StepControl::would_gain(const Parts<double>& parts, double error, double before) const {
  if (error <= 1.0) return false;
  const bool is_damped = assembly_.integrator->damps_implicitly() &&
                         std::ranges::any_of(parts, [](const Part<double>* part) { return !part->damping.empty(); });
  return !(is_damped && error > stalled_share * before && error < most_transient_error);
}

[[gnu::noinline]] bool StepControl::refine(const Parts<double>& parts, double error) {
  if (error <= 1.0) return false;
  if (!would_gain(parts, error, std::exchange(error_before_[parts.front()->id], error))) return false;
  int pieces = 1;
  for (const Part<double>* part : parts) pieces = std::max(pieces, pieces_[part->id]);
  if (pieces >= most_pieces) fail(parts);
  for (const Part<double>* part : parts) pieces_[part->id] = 2 * pieces;
  return any_split_ = true;
}

[[gnu::flatten]] bool StepControl::refine_free(const std::vector<char>* in_island) {
  bool refined = false;
  for (const Parts<double>& group : groups_) {
    if (in_island != nullptr && (*in_island)[group.front()->id] != 0) continue;
    if (const double found = error(group); found > 1.0) {
      refined = refine(group, found) || refined;
    } else if (any_oscillates_ && oscillates(group)) {
      for (const Part<double>* part : group) pieces_[part->id] = 2;
      refined = any_split_ = true;
    }
  }
  return refined;
}

void StepControl::fail(const Parts<double>& parts) {
  Part<double>* worst = parts.front();
  double largest = 0;
  for (Part<double>* part : parts) {
    if (part->velocity_count == 0) continue;
    const double own = energies(*part, false).error;
    if (!(own <= largest)) worst = part;
    largest = std::max(largest, own);
  }
  blame_.enter(&worst->label);
  throw JobError(
      fmt::format("the motion of {} changes too fast for a step of {:.3g} s, even in {} pieces; raise world.steps, or "
                  "lower its stiffness and its forces, or keep its joints from lining up",
                  worst->name, step_, most_pieces));
}

}  // namespace saltus::inline engine
