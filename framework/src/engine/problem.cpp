#include "engine/problem.hpp"

#include "autodiff/finite.hpp"

namespace saltus::inline engine {

template <class T>
Problem<T>::Problem(Assembly<T>& assembly, ContactGeometry<T>& geometry, EventLog<T>& log, Notes& notes)
    : assembly_(assembly), geometry_(geometry), log_(log), notes_(notes), biases_(assembly.parts.size()) {
  for (const Part<T>& part : assembly.parts) mover_at_.emplace_back(part.velocity_count, -1);
}

template <class T>
void Problem<T>::build(const ProblemOptions& options) {
  options_ = options;
  for (const Mover& mover : movers_) mover_at_[mover.part->id][mover.block.first] = -1;
  movers_.clear();
  sides_.clear();
  first_side_.clear();
  jacobians_.clear();
  inverse_masses_.clear();
  if (frames_.size() < this->contacts.size()) frames_.resize(this->contacts.size());
  velocity_count_ = pose_count_ = this->rows = 0;
  this->duration = T(0.0);
  matrix_built_ = sides_sorted_ = false;
  weighed_.reset();

  for (std::size_t index = 0; index < this->contacts.size(); ++index) {
    Contact<T>& contact = this->contacts[index];
    first_side_.push_back(sides_.size());
    geometry_.measure(contact, frames_[index], options.with_rates);
    if (const RowInfo* row = geometry_.own_row(contact.id)) {
      Part<T>& part = assembly_.parts[assembly_.topology.rows[contact.id.first].part];
      std::ranges::copy(geometry_.row_jacobian(), add_side(index, part, row->block).begin());
    } else {
      add_end(index, 0);
      add_end(index, 1);
    }
    contact.first_row = this->rows;
    this->rows += contact.rows;
  }
  first_side_.push_back(sides_.size());
}

template <class T>
void Problem<T>::add_mover(Part<T>& part, Block block) {
  const Vector<T>& q = options_.mass_slot ? part.saved[*options_.mass_slot].q : part.q[0];
  const bool solves = part.model->solve_mass(block, q, part.added_inertia, {});
  movers_.push_back({&part, block, velocity_count_, solves, solves ? pose_count_ : inverse_masses_.size()});
  velocity_count_ += block.count;
  if (solves) {
    if (++pose_count_ > poses_.size()) poses_.emplace_back();
    poses_[pose_count_ - 1].q = q;
    poses_[pose_count_ - 1].added_inertia = part.added_inertia;
    return;
  }
  // The frames of many particles would cost much, and their masses do not depend on them.
  const bool is_elsewhere = options_.mass_slot && block.count == part.velocity_count;
  if (is_elsewhere) {
    saved_frames_.resize(part.frame_infos.size());
    part.model->frames(q, part.v[0], saved_frames_);
  }
  inverse_masses_.resize(inverse_masses_.size() + block.count * block.count);
  part.model->inverse_mass(block, q, is_elsewhere ? saved_frames_ : part.frames(),
                           std::span(inverse_masses_).last(block.count * block.count));
}

template <class T>
std::span<T> Problem<T>::add_side(std::size_t contact, Part<T>& part, Block block) {
  int& mover = mover_at_[part.id][block.first];
  if (mover < 0) {
    mover = static_cast<int>(movers_.size());
    add_mover(part, block);
  }
  sides_.push_back({contact, static_cast<std::size_t>(mover), jacobians_.size()});
  const std::size_t size = this->contacts[contact].rows * block.count;
  jacobians_.resize(jacobians_.size() + size);
  return std::span(jacobians_).last(size);
}

template <class T>
void Problem<T>::add_end(std::size_t contact, std::size_t end) {
  const ContactFrame<T>& frame = frames_[contact];
  if (frame.ends[end].part == nullptr) return;
  Part<T>& part = *frame.ends[end].part;
  const std::size_t index = frame.ends[end].frame;
  const Block block = part.frame_infos[index].block;
  if (block.count == 0) return;
  const std::span<T> jacobian = add_side(contact, part, block);
  const Vec3<T> lever = frame.ends[end].point - part.frames()[index].position;
  for (std::size_t axis = 0; axis < this->contacts[contact].rows; ++axis) {
    const Vec3<T> push = end == 1 ? frame.axes.column(axis) : -frame.axes.column(axis);
    const std::span<T> row = jacobian.subspan(axis * block.count, block.count);
    frame.is_torque ? part.model->generalize(index, part.frames(), {}, push, row)
                    : part.model->generalize(index, part.frames(), push, cross(lever, push), row);
  }
}

template <class T>
const std::vector<T>& Problem<T>::generalized(std::span<const T> amounts) {
  if (amounts.size() != this->rows)
    throw JobError("it gave a vector that does not have one number for each row of the problem");
  generalized_.assign(velocity_count_, T(0.0));
  for (const Side& side : sides_) {
    const Contact<T>& contact = this->contacts[side.contact];
    const Mover& mover = movers_[side.mover];
    const T* jacobian = &jacobians_[side.jacobian];
    T* sum = &generalized_[mover.offset];
    for (std::size_t row = 0; row < contact.rows; ++row) {
      const T amount = amounts[contact.first_row + row];
      require_finite(amount);
      if (value(amount) == 0.0 && is_constant(amount)) {
        jacobian += mover.block.count;
        continue;
      }
      for (std::size_t i = 0; i < mover.block.count; ++i) sum[i] = add_scaled(sum[i], amount, *jacobian++);
    }
  }
  return generalized_;
}

template <class T>
void Problem<T>::add_torque(std::size_t contact, const Vec3<T>& torque) {
  for (std::size_t end = 0; end < 2; ++end) {
    const auto& at = frames_[contact].ends[end];
    const Block block = at.part != nullptr ? at.part->frame_infos[at.frame].block : Block{};
    if (block.count == 0) continue;
    column_.resize(block.count);
    at.part->model->generalize(at.frame, at.part->frames(), {}, end == 1 ? torque : -torque, column_);
    const std::size_t offset = movers_[mover_at_[at.part->id][block.first]].offset;
    for (std::size_t i = 0; i < block.count; ++i) generalized_[offset + i] += column_[i];
  }
}

template <class T>
void Problem<T>::solve_mass(const Mover& mover, std::span<T> x) {
  if (mover.solves) {
    mover.part->model->solve_mass(mover.block, poses_[mover.mass].q, poses_[mover.mass].added_inertia, x);
    return;
  }
  scratch_.assign(x.begin(), x.end());
  const T* inverse_mass = &inverse_masses_[mover.mass];
  for (T& out : x) {
    T sum(0.0);
    for (const T& given : scratch_) sum = add_scaled(sum, *inverse_mass++, given);
    out = sum;
  }
}

template <class T>
const std::vector<T>& Problem<T>::response(std::span<const T> amounts) {
  response_ = generalized(amounts);
  for (const Mover& mover : movers_) solve_mass(mover, std::span(response_).subspan(mover.offset, mover.block.count));
  return response_;
}

template <class T>
void Problem<T>::respond(std::span<const T> impulses, std::span<T> out) {
  response(impulses);
  std::fill(out.begin(), out.end(), T(0.0));
  for (const Side& side : sides_) {
    const Contact<T>& contact = this->contacts[side.contact];
    const Mover& mover = movers_[side.mover];
    const T* jacobian = &jacobians_[side.jacobian];
    for (std::size_t row = contact.first_row; row < contact.first_row + contact.rows; ++row) {
      T sum = out[row];
      for (std::size_t i = 0; i < mover.block.count; ++i)
        sum = add_scaled(sum, *jacobian++, response_[mover.offset + i]);
      out[row] = sum;
    }
  }
}

template <class T>
T Problem<T>::coupling(std::size_t row, std::size_t column) {
  const auto owner = [&](std::size_t of) {
    const auto after = std::upper_bound(this->contacts.begin(), this->contacts.end(), of,
                                        [](std::size_t r, const Contact<T>& contact) { return r < contact.first_row; });
    return static_cast<std::size_t>(after - this->contacts.begin()) - 1;
  };
  const std::size_t a = owner(row);
  const std::size_t b = owner(column);
  T sum(0.0);
  for (std::size_t s = first_side_[a]; s < first_side_[a + 1]; ++s) {
    for (std::size_t t = first_side_[b]; t < first_side_[b + 1]; ++t) {
      if (sides_[s].mover != sides_[t].mover) continue;
      const Mover& mover = movers_[sides_[s].mover];
      const std::size_t count = mover.block.count;
      const T* left = &jacobians_[sides_[s].jacobian + (row - this->contacts[a].first_row) * count];
      const T* right = &jacobians_[sides_[t].jacobian + (column - this->contacts[b].first_row) * count];
      column_.assign(right, right + count);
      solve_mass(mover, column_);
      for (std::size_t i = 0; i < count; ++i) sum += left[i] * column_[i];
    }
  }
  return sum;
}

/// Of the velocity of the contact's point on one end, or of that end's spin, while the model's v is constant.
template <class T>
Vec3<T> Problem<T>::bias_of(const ContactFrame<T>& frame, std::size_t end) {
  const auto& [part, index, point, point_rate] = frame.ends[end];
  if (part == nullptr) return {};
  Biases& biases = biases_[part->id];
  if (biases.stamp != part->stamp) {
    biases.of_frames.resize(part->frame_infos.size());
    biases.any = part->model->bias_accelerations(part->q[0], part->v[0], part->frames(), biases.of_frames);
    biases.stamp = part->stamp;
  }
  if (frame.is_torque) return biases.any ? biases.of_frames[index].angular : Vec3<T>{};
  const Frame<T>& moving = part->frames()[index];
  const Vec3<T> swing = cross(moving.spin, point_rate - moving.velocity);
  if (!biases.any) return swing;
  return swing + biases.of_frames[index].linear + cross(biases.of_frames[index].angular, point - moving.position);
}

template <class T>
void Problem<T>::accelerations(std::vector<Vec3<T>>& out) {
  out.assign(this->contacts.size(), {});
  for (std::size_t index = 0; index < out.size(); ++index) {
    const ContactId& id = this->contacts[index].id;
    const ContactFrame<T>& frame = frames_[index];
    if (const RowInfo* row = geometry_.own_row(id)) {
      Part<T>& part = assembly_.parts[assembly_.topology.rows[id.first].part];
      out[index].x = part.model->row_bias(row->index, part.q[0], part.v[0]);
    } else {
      out[index] = frame.axes_bias + frame.axes.transposed_times(bias_of(frame, 1) - bias_of(frame, 0));
    }
  }
  for (const Side& side : sides_) {
    const Mover& mover = movers_[side.mover];
    const T* jacobian = &jacobians_[side.jacobian];
    for (std::size_t row = 0; row < this->contacts[side.contact].rows; ++row) {
      T sum = out[side.contact][row];
      for (std::size_t i = 0; i < mover.block.count; ++i)
        sum = add_scaled<T>(sum, *jacobian++, mover.part->acceleration[mover.block.first + i]);
      out[side.contact][row] = sum;
    }
  }
}

template <class T>
Vec3<T> Problem<T>::in_world(std::size_t contact, std::span<const T> amounts) const {
  const Contact<T>& of = this->contacts[contact];
  Vec3<T> sum;
  if (of.id.second == ContactId::no_shape || frames_[contact].is_torque) return sum;
  for (std::size_t axis = 0; axis < of.rows; ++axis)
    sum += amounts[of.first_row + axis] * frames_[contact].axes.column(axis);
  return sum;
}

template class Problem<double>;
template class Problem<Jet>;
template class Problem<Var>;

}  // namespace saltus::inline engine
