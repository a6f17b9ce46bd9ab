#include "engine/mechanics.hpp"

#include "autodiff/finite.hpp"
#include "autodiff/vector_access.hpp"

namespace saltus::inline engine {
namespace {

/// So few numbers cost less to add than a call does.
constexpr std::size_t body_velocities = 6;
/// Independent parts go through all stages of the integrator so many at a time, while they are in the cache.
constexpr std::size_t cached_parts = 8;

/// All three have the same size.
template <class T>
void combine_few(Vector<T>& out, const Vector<T>& x, const T s, const Vector<T>& y) {
  const std::size_t size = x.size();
  if constexpr (std::is_same_v<T, Var>) {
    // Through plain pointers, which recording a node cannot change.
    const auto [values, slots] = VectorAccess::scatter(out);
    const double *x_values = x.values().data(), *y_values = y.values().data();
    const Slot *x_slots = VectorAccess::slots(x).data(), *y_slots = VectorAccess::slots(y).data();
    for (std::size_t i = 0; i < size; ++i) {
      const Var sum = add_scaled<Var>({x_values[i], x_slots[i]}, s, {y_values[i], y_slots[i]});
      values[i] = sum.value;
      slots[i] = sum.slot;
    }
  } else {
    for (std::size_t i = 0; i < size; ++i) out.set(i, add_scaled<T>(x[i], s, y[i]));
  }
}

}  // namespace

template <class T>
Mechanics<T>::Mechanics(Assembly<T>& assembly, Blame& blame)
    : assembly_(assembly),
      blame_(blame),
      is_damped_(assembly.parts.size()),
      free_accelerations_(assembly.parts.size()),
      damped_shifts_(assembly.parts.size()),
      stage_frames_(assembly.parts.size()) {
  for (const Part<T>& part : assembly.parts) any_exerts_ = any_exerts_ || part.exerts;
}

template <class T>
void Mechanics<T>::find_damping(const Parts<T>& parts) {
  parts_ = &parts;
  stage_forces = nullptr;
  memory.clear();
  at_current_state();
  if (any_exerts_) exert_all();
  any_damped_ = false;
  for (Part<T>* part : parts) {
    is_damped_[part->id] = 1;
    update_damping(*part);
    // A controller's damping may drop out at its limit, and come back.
    is_damped_[part->id] = !part->damping.empty() || !part->drive_damping.empty();
    any_damped_ = any_damped_ || is_damped_[part->id] != 0;
    for (Vector<T>* forces : {&part->force, &part->drive, &part->drive_damping}) forces->resize(0);
  }
}

template <class T>
void Mechanics<T>::update_damping(Part<T>& part) {
  part.damping.resize(part.velocity_count);
  blame_.enter(&part.label);
  if (is_damped_[part.id] == 0 || part.velocity_count == 0 || !part.model->damping(motion_of(part), part.damping))
    part.damping.resize(0);
}

template <class T>
void Mechanics<T>::advance(const Parts<T>& parts, const T& h, StageConstraint* constraint, StageForces* friction) {
  friction_ = friction;
  constraint_ = constraint;
  was_constrained_ = constraint != nullptr;
  estimate_.h = 0;
  const std::string* caller = blame_.enter(&assembly_.integrator_label);
  if (any_exerts_ || constraint != nullptr || stage_forces != nullptr || parts.size() <= cached_parts) {
    parts_ = &parts;
    assembly_.integrator->advance(*this, h);
  } else {
    thread_local Parts<T> batch;
    for (auto first = parts.begin(); first != parts.end(); first += static_cast<long>(batch.size())) {
      batch.assign(first, first + std::min<long>(cached_parts, parts.end() - first));
      parts_ = &batch;
      assembly_.integrator->advance(*this, h);
    }
  }
  constraint_ = nullptr;
  friction_ = nullptr;
  blame_.enter(caller);
}

template <class T>
void Mechanics<T>::coast(const Parts<T>& parts, const T& h) {
  parts_ = &parts;
  displace(this->q, this->q, h, this->v);
}

template <class T>
void Mechanics<T>::kick(const Parts<T>& parts, const T& h) {
  parts_ = &parts;
  constraint_ = nullptr;
  friction_ = nullptr;
  accelerate(this->rate(0), this->q, this->v);
  combine(this->v, this->v, h, this->rate(0));
}

template <class T>
void Mechanics<T>::accelerate_now(const Parts<T>& parts, StageConstraint* constraint, StageForces* friction) {
  parts_ = &parts;
  constraint_ = constraint;
  friction_ = friction;
  accelerate(this->rate(0), this->q, this->v);
  constraint_ = nullptr;
  friction_ = nullptr;
  for (Part<T>* part : parts) std::swap(part->acceleration, part->v[rate_index(this->rate(0))]);
}

template <class T>
void Mechanics<T>::shift(const Parts<T>& parts, const T& time) {
  for (Part<T>* part : parts) {
    difference_.resize(part->velocity_count);
    for (std::size_t i = 0; i < part->velocity_count; ++i) {
      difference_.set(i, value(part->v[0][i]) * time);
      part->v[0].add(i, value(part->acceleration[i]) * time);
    }
    if (part->velocity_count > 0) part->model->displace(part->q[0], part->q[0], T(1.0), difference_);
    ++part->stamp;
  }
  for (std::size_t i = 0; !memory.empty() && i < memory.v[0].size(); ++i)
    memory.v[0].add(i, value(memory.v[rate_index(this->rate(0))][i]) * time);
}

template <class T>
void Mechanics<T>::estimate_error(Rate first, Rate last, const T& h) {
  estimate_ = {rate_index(first), rate_index(last), value(h)};
}

template <class T>
Coupling<T>& Mechanics<T>::at_current_state() {
  at_ = moving_ = 0;
  ++stage_;
  return *this;
}

template <class T>
void Mechanics<T>::start_stage(std::size_t out, std::size_t at, std::size_t moving) {
  at_ = at;
  moving_ = moving;
  displacements_ = at == 0 ? 0 : 2;
  for (const Part<T>* part : *parts_) {
    if (part->q[at_].size() != part->position_count || part->v[moving_].size() != part->velocity_count)
      throw JobError("it reads a scratch vector before writing it");
  }
  if (!memory.empty()) memory.enter_stage(moving, out);
  if (any_exerts_ || stage_forces != nullptr) exert_all();
  if (friction_ != nullptr) friction_->exert();
  if (stage_forces == nullptr) return;
  exchange_states();
  blame_.enter(&assembly_.contact_label);
  stage_forces->exert();
  exchange_states();
}

template <class T>
void Mechanics<T>::finish_stage(std::size_t result) {
  for (Part<T>* part : *parts_) {
    if (part->velocity_count == 0) continue;
    blame_.enter(&part->label);
    part->v[result].resize(part->velocity_count);
    part->model->accelerate(motion_of(*part), part->v[result]);
  }
  if (constraint_ != nullptr) constrain_stage(result);
  for (std::size_t i = 0; friction_ != nullptr && i < parts_->size(); ++i) (*parts_)[i]->force.resize(0);
  memory.leave_stage();
}

template <class T>
void Mechanics<T>::accelerate(Rate out, Position at, Rate moving) {
  accelerate_at(rate_index(out), position_index(at), rate_index(moving));
}

template <class T>
void Mechanics<T>::accelerate_at(std::size_t out, std::size_t at, std::size_t moving) {
  const std::string* caller = blame_.plugin;
  start_stage(out, at, moving);
  finish_stage(out);
  blame_.enter(caller);
}

template <class T>
void Mechanics<T>::accelerate_implicitly(Rate out, Position at, Rate moving, const T& lead, const T& shift,
                                         Rate along) {
  if (!any_damped_) return accelerate(out, at, moving);
  accelerate_damped(rate_index(out), position_index(at), rate_index(moving), lead, shift, rate_index(along));
}

/// With the damping D: (M + lead D) a = f - shift D along.
template <class T>
[[gnu::noinline]] void Mechanics<T>::accelerate_damped(std::size_t out, std::size_t at, std::size_t moving,
                                                       const T& lead, const T& shift, std::size_t along) {
  const std::string* caller = blame_.plugin;
  start_stage(out, at, moving);
  for (Part<T>* part : *parts_) {
    update_damping(*part);
    if (part->damping.empty()) continue;
    part->added_inertia.resize(part->velocity_count);
    for (std::size_t i = 0; i < part->velocity_count; ++i) part->added_inertia.set(i, lead * part->damping[i]);
    if (value(shift) == 0.0 && is_constant(shift)) continue;
    Vector<T>& force = part->stage_force();
    for (std::size_t i = 0; i < part->velocity_count; ++i) force.add(i, -shift * part->damping[i] * part->v[along][i]);
  }
  finish_stage(out);
  for (Part<T>* part : *parts_) {
    part->added_inertia.resize(0);
    part->force.resize(0);
  }
  blame_.enter(caller);
}

template <class T>
void Mechanics<T>::displace_damped(const T& s, Rate x, Rate y) {
  if (!any_damped_) return;
  ++displacements_;
  for (Part<T>* part : *parts_) {
    if (is_damped_[part->id] == 0) continue;
    const Vector<T>&plus = part->v[rate_index(x)], &minus = part->v[rate_index(y)];
    Vector<T>& shift = damped_shifts_[part->id];
    shift.resize(part->velocity_count);
    for (std::size_t i = 0; i < part->velocity_count; ++i) shift.set(i, s * (plus[i] - minus[i]));
    part->model->displace(part->q[0], part->q[0], T(1.0), shift);
    ++part->stamp;
  }
}

template <class T>
void Mechanics<T>::exchange_states() {
  if (at_ == 0 && moving_ == 0) return;
  for (Part<T>* part : *parts_) {
    if (at_ != 0) std::swap(part->q[0], part->q[at_]);
    if (moving_ != 0) std::swap(part->v[0], part->v[moving_]);
    ++part->stamp;
  }
}

template <class T>
void Mechanics<T>::constrain_stage(std::size_t result) {
  for (Part<T>* part : *parts_) {
    std::swap(part->acceleration, part->v[result]);
    if constexpr (!is_differentiated<T>)
      free_accelerations_[part->id].assign(part->acceleration.values().begin(), part->acceleration.values().end());
  }
  exchange_states();
  blame_.enter(&assembly_.contact_label);
  constraint_->constrain();
  exchange_states();
  for (Part<T>* part : *parts_) std::swap(part->acceleration, part->v[result]);
}

template <class T>
void Mechanics<T>::exert_all() {
  ++stage_;
  for (Part<T>* part : *parts_) {
    part->force.resize(0);
    part->drive.resize(0);
    part->drive_damping.resize(0);
  }
  for (Part<T>* part : *parts_) {
    if (!part->exerts) continue;
    blame_.enter(&part->label);
    part->model->exert(*this);
  }
}

template <class T>
void Mechanics<T>::combine(Rate out, Rate x, const T& s, Rate y) {
  combine_rates(rate_index(out), rate_index(x), s, rate_index(y));
}

template <class T>
void Mechanics<T>::combine_rates(std::size_t result, std::size_t first, const T& s, std::size_t second) {
  require_finite(s);
  if (!memory.empty()) saltus::combine(memory.v[result], memory.v[first], s, memory.v[second]);
  for (Part<T>* part : *parts_) {
    const Vector<T>& base = part->v[first];
    const Vector<T>& added = part->v[second];
    Vector<T>& sum = part->v[result];
    const std::size_t size = base.size();
    if (result == 0) ++part->stamp;
    if (added.size() != size) throw JobError("it reads a scratch vector before writing it");
    if (size > body_velocities || sum.size() != size) {
      saltus::combine(sum, base, s, added);
      continue;
    }
    combine_few(sum, base, s, added);
  }
}

template <class T>
void Mechanics<T>::displace(Position out, Position from, const T& h, Rate velocity) {
  displace_from(position_index(out), position_index(from), h, rate_index(velocity));
}

template <class T>
void Mechanics<T>::displace_from(std::size_t result, std::size_t start, const T& h, std::size_t rate) {
  require_finite(h);
  if (result == 0) displacements_ = 2;
  for (Part<T>* part : *parts_) {
    if (part->velocity_count == 0) continue;
    if (part->q[start].size() != part->position_count || part->v[rate].size() != part->velocity_count) {
      throw JobError("it reads a scratch vector before writing it");
    }
    part->q[result].resize(part->position_count);
    part->model->displace(part->q[result], part->q[start], h, part->v[rate]);
    if (result == 0) ++part->stamp;
  }
}

template <class T>
const std::vector<Frame<T>>& Mechanics<T>::frames(Part<T>& part) {
  if (!part.moves()) return part.frames();
  StageFrames& cached = stage_frames_[part.id];
  if (cached.stage != stage_) {
    cached.frames.resize(part.frame_infos.size());
    part.model->frames(part.q[at_], part.v[moving_], cached.frames);
    cached.stage = stage_;
  }
  return cached.frames;
}

template <class T>
void Mechanics<T>::pull(Anchor anchor, const Vec3<T>& force) {
  Part<T>& part = assembly_.parts[anchor.model];
  const Block block = part.frame_infos[anchor.frame].block;
  if (block.count == 0) return;
  require_finite(force.x + force.y + force.z);
  generalized_.resize(block.count);
  part.model->generalize(anchor.frame, frames(part), force, {}, generalized_);
  Vector<T>& sum = part.stage_force();
  for (std::size_t i = 0; i < block.count; ++i) sum.add(block.first + i, generalized_[i]);
}

template <class T>
void Mechanics<T>::drive(std::size_t model, std::size_t index, const T& force) {
  require_finite(force);
  Part<T>& part = assembly_.parts[model];
  if (part.drive.empty()) part.drive.reset(part.velocity_count);
  part.drive.add(index, force);
}

template <class T>
void Mechanics<T>::damp(std::size_t model, std::size_t index, const T& coefficient) {
  Part<T>& part = assembly_.parts[model];
  if (part.drive_damping.empty()) part.drive_damping.reset(part.velocity_count);
  part.drive_damping.add(index, coefficient);
}

template <class T>
void Mechanics<T>::holding_force(std::size_t model, Vector<T>& out) {
  Part<T>& part = assembly_.parts[model];
  out.reset(part.velocity_count);
  if (part.velocity_count > 0) part.model->holding_force(part.q[at_], out);
}

template <class T>
void Mechanics<T>::inverse_mass(std::size_t model, Block block, std::span<T> out) {
  Part<T>& part = assembly_.parts[model];
  if (!part.model->solve_mass(block, part.q[at_], {}, {}))
    return part.model->inverse_mass(block, part.q[at_], frames(part), out);
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = T(i % (block.count + 1) == 0 ? 1.0 : 0.0);
  part.model->solve_mass(block, part.q[at_], {}, out);
}

template <class T>
double Mechanics<T>::mobility(Anchor anchor) {
  Part<T>& part = assembly_.parts[anchor.model];
  const Block block = part.frame_infos[anchor.frame].block;
  if (block.count == 0) return 0.0;
  inverse_mass_.resize(block.count * block.count);
  generalized_.resize(block.count);
  inverse_mass(anchor.model, block, inverse_mass_);
  double trace = 0;
  for (std::size_t axis = 0; axis < assembly_.dimension(); ++axis) {
    Vec3<T> unit;
    unit[axis] = T(1.0);
    part.model->generalize(anchor.frame, frames(part), unit, {}, generalized_);
    for (std::size_t i = 0; i < inverse_mass_.size(); ++i) {
      trace += value(generalized_[i / block.count]) * value(inverse_mass_[i]) * value(generalized_[i % block.count]);
    }
  }
  return trace;
}

template class Mechanics<double>;
template class Mechanics<Jet>;
template class Mechanics<Var>;

}  // namespace saltus::inline engine
