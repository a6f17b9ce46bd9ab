#include "engine/problem.hpp"

#include "autodiff/finite.hpp"

namespace saltus::inline engine {
namespace {

template <class T>
void check_amounts(std::span<const T> amounts, std::size_t rows) {
  if (amounts.size() != rows)
    throw JobError("it gave a vector that does not have one number for each row of the problem");
  for (const T& amount : amounts) require_finite(amount);
}

}  // namespace

template <class T>
Problem<T>::Problem(Assembly<T>& assembly, ContactGeometry<T>& geometry, EventLog<T>& log, Notes& notes)
    : assembly_(assembly),
      geometry_(geometry),
      log_(log),
      notes_(notes),
      biases_(assembly.parts.size()),
      loads_(assembly.parts.size()) {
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
  columns_.clear();
  inverse_masses_.clear();
  if (frames_.size() < this->contacts.size()) frames_.resize(this->contacts.size());
  velocity_count_ = pose_count_ = this->rows = 0;
  this->duration = T(0.0);
  matrix_built_ = is_laid_out_ = has_plain_jacobian_ = has_plain_responses_ = false;
  articulated_.clear();
  anchor_ = Anchor::none;
  latest_columns_ = {};
  weighed_.reset();

  for (std::size_t index = 0; index < this->contacts.size(); ++index) {
    Contact<T>& contact = this->contacts[index];
    first_side_.push_back(sides_.size());
    geometry_.measure(contact, frames_[index], options.with_rates);
    if (const RowInfo* row = geometry_.own_row(contact.id)) {
      Part<T>& part = assembly_.parts[assembly_.topology.rows[contact.id.first].part];
      Side& side = add_side(index, part, row->block);
      side.entries = geometry_.row_entries();
      if (!side.entries.empty()) side.form = Form::entries;
      if (side.entries.empty()) std::ranges::copy(geometry_.row_jacobian(), add_rows(side).begin());
    } else {
      add_end(index, 0);
      add_end(index, 1);
    }
    contact.first_row = this->rows;
    this->rows += contact.rows;
  }
  first_side_.push_back(sides_.size());
  measured_.clear();
  if (options.follows_acceleration && !is_differentiated<T>) measured_ = this->contacts;
}

template <class T>
void Problem<T>::build_again() {
  this->contacts = measured_;
  this->duration = T(0.0);
  anchor_ = Anchor::none;
  if constexpr (!is_differentiated<T>) {
    for (const Mover& mover : movers_) {
      if (!mover.solves) continue;
      Vector<T>& added_inertia = poses_[mover.mass].added_inertia;
      if (std::ranges::equal(added_inertia.values(), mover.part->added_inertia.values())) continue;
      added_inertia = mover.part->added_inertia;
      matrix_built_ = has_plain_responses_ = false;
    }
  }
}

template <class T>
void Problem<T>::add_mover(Part<T>& part, Block block) {
  const Vector<T>& q = options_.mass_slot ? part.saved[*options_.mass_slot].q : part.q[0];
  const bool solves = part.model->solve_mass(block, q, part.added_inertia, {});
  Articulation<T>* const articulation = options_.follows_acceleration && solves ? part.model->articulation() : nullptr;
  movers_.push_back(
      {&part, block, velocity_count_, solves, solves ? pose_count_ : inverse_masses_.size(), articulation});
  if (articulation != nullptr && std::ranges::count(articulated_, &part) == 0) {
    articulated_.push_back(&part);
    loads_[part.id].clear();
  }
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
typename Problem<T>::Side& Problem<T>::add_side(std::size_t contact, Part<T>& part, Block block) {
  int& mover = mover_at_[part.id][block.first];
  if (mover < 0) {
    mover = static_cast<int>(movers_.size());
    add_mover(part, block);
  }
  return sides_.emplace_back(Side{contact, static_cast<std::size_t>(mover)});
}

template <class T>
std::span<T> Problem<T>::add_rows(Side& side) {
  side.first = jacobians_.size();
  const std::size_t size = this->contacts[side.contact].rows * movers_[side.mover].block.count;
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
  Side& side = add_side(contact, part, block);
  side.end = static_cast<std::uint8_t>(end);
  if (movers_[side.mover].articulation != nullptr) {
    std::vector<FrameLoad<T>>& loads = loads_[part.id];
    side.form = Form::load;
    side.first = std::ranges::find(loads, index, &FrameLoad<T>::frame) - loads.begin();
    if (side.first == loads.size()) loads.push_back({index});
    if (!frame.is_torque) side.lever = frame.ends[end].point - Vec3<T>::constant(value(part.frames()[index].position));
    return;
  }
  if (add_columns(side)) return;
  const Vec3<T> lever = side.lever;
  const std::span<T> jacobian = add_rows(side);
  for (std::size_t axis = 0; axis < this->contacts[contact].rows; ++axis) {
    const Vec3<T> push = end == 1 ? frame.axes.column(axis) : -frame.axes.column(axis);
    const std::span<T> row = jacobian.subspan(axis * block.count, block.count);
    frame.is_torque ? part.model->generalize(index, part.frames(), {}, push, row)
                    : part.model->generalize(index, part.frames(), push, cross(lever, push), row);
  }
}

/// False if its model has none. The lever is set either way.
template <class T>
bool Problem<T>::add_columns(Side& side) {
  const ContactFrame<T>& frame = frames_[side.contact];
  const auto& [part, index, point, point_rate] = frame.ends[side.end];
  if (!frame.is_torque) side.lever = point - part->frames()[index].position;
  side.first = columns_.size();
  auto& [latest_part, latest_frame, latest_side] = latest_columns_[side.end];
  if (latest_part == part && latest_frame == index) {
    side.first = sides_[latest_side].first;
    side.columns = sides_[latest_side].columns;
  } else if (movers_[side.mover].solves && part->model->jacobian(index, part->frames(), columns_)) {
    side.columns = columns_.size() - side.first;
    latest_columns_[side.end] = {part, index, &side - sides_.data()};
  }
  if (side.columns > 0) side.form = Form::columns;
  return side.columns > 0;
}

template <class T>
void Problem<T>::list_columns() {
  if (articulated_.empty()) return;
  measured_.clear();
  for (Side& side : sides_) {
    if (side.form == Form::load && !add_columns(side)) throw JobError("it has an articulation(), but no jacobian()");
  }
}

template <class T>
Vec3<T> Problem<T>::push_of(const Side& side, std::span<const T> amounts) const {
  const Contact<T>& contact = this->contacts[side.contact];
  Vec3<T> own;
  for (std::size_t row = 0; row < contact.rows; ++row) own[row] = amounts[contact.first_row + row];
  return frames_[side.contact].axes * (side.end == 0 ? -own : own);
}

/// Sides that follow each other on one frame are summed to one wrench first.
template <class T>
void Problem<T>::add_transposed(std::span<const Side> sides, std::span<const T> amounts, T* sum) const {
  Vec3<T> force, torque;
  for (const Side& side : sides) {
    const Contact<T>& contact = this->contacts[side.contact];
    const Mover& mover = movers_[side.mover];
    T* own = sum + mover.offset;
    for (const auto& [velocity, coefficient] : side.entries)
      own[velocity] = add_scaled(own[velocity], T(coefficient), amounts[contact.first_row]);
    for (std::size_t row = 0; side.form == Form::rows && row < contact.rows; ++row) {
      const T& amount = amounts[contact.first_row + row];
      if (is_nothing(amount)) continue;
      const T* jacobian = jacobians_.data() + side.first + row * mover.block.count;
      for (std::size_t i = 0; i < mover.block.count; ++i) {
        if (!is_nothing(jacobian[i])) own[i] = add_scaled(own[i], jacobian[i], amount);
      }
    }
    if (side.form != Form::columns) continue;
    const Vec3<T> push = push_of(side, amounts);
    if (!frames_[side.contact].is_torque) force += push;
    torque += frames_[side.contact].is_torque ? push : cross(side.lever, push);
    if (&side != &sides.back() && (&side)[1].form == Form::columns && (&side)[1].first == side.first) continue;
    for (const JacobianColumn<T>& column : std::span(columns_).subspan(side.first, side.columns))
      own[column.velocity] += dot(column.linear, force) + dot(column.angular, torque);
    force = torque = {};
  }
}

/// numbers_of(mover) gives what has its x, or null to leave it out. Calls visit(contact, row within it, that side's
/// share).
template <class T>
template <class Numbers, class Visit>
void Problem<T>::for_rates(std::span<const Side> sides, Numbers numbers_of, Visit visit) const {
  const Side* twisted = nullptr;
  Vec3<T> velocity, spin;
  for (const Side& side : sides) {
    const std::size_t count = movers_[side.mover].block.count;
    const T* const x = numbers_of(movers_[side.mover]);
    if (x == nullptr) continue;
    for (const RowEntry& entry : side.entries)
      visit(side.contact, 0, entry.coefficient == 1.0 ? x[entry.velocity] : entry.coefficient * x[entry.velocity]);
    for (std::size_t row = 0; side.form == Form::rows && row < this->contacts[side.contact].rows; ++row) {
      const T* jacobian = &jacobians_[side.first + row * count];
      T sum(0.0);
      for (std::size_t i = 0; i < count; ++i) {
        if (!is_nothing(jacobian[i])) sum = add_scaled<T>(sum, jacobian[i], x[i]);
      }
      visit(side.contact, row, sum);
    }
    if (side.form != Form::columns) continue;
    if (twisted == nullptr || twisted->first != side.first) {
      twisted = &side;
      velocity = spin = {};
      for (const JacobianColumn<T>& column : std::span(columns_).subspan(side.first, side.columns)) {
        velocity += x[column.velocity] * column.linear;
        spin += x[column.velocity] * column.angular;
      }
    }
    for_rows_along(side, frames_[side.contact].is_torque ? spin : velocity + cross(spin, side.lever), visit);
  }
}

template <class T>
void Problem<T>::add_rates(const std::vector<T>& x, std::span<T> out) const {
  for_rates(
      sides_, [&](const Mover& mover) { return &x[mover.offset]; },
      [&](std::size_t contact, std::size_t row, const T& rate) {
        out[this->contacts[contact].first_row + row] += rate;
      });
}

template <class T>
void Problem<T>::generalize(std::span<const T> amounts) {
  check_amounts(amounts, this->rows);
  generalized_.assign(velocity_count_, T(0.0));
  add_transposed(sides_, amounts, generalized_.data());
}

template <class T>
const std::vector<T>& Problem<T>::generalized(std::span<const T> amounts) {
  list_columns();
  generalize(amounts);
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
void Problem<T>::anchor_at_zero() {
  anchor_ = Anchor::set;
  anchor_amounts_.assign(this->rows, T(0.0));
  anchor_response_.assign(velocity_count_, T(0.0));
}

template <class T>
const std::vector<T>& Problem<T>::response(std::span<const T> amounts) {
  // Where the amounts have only a derivative, that of the operator does not count.
  if (has_plain_responses_ &&
      (!is_differentiated<T> ||
       (anchor_ == Anchor::none && std::ranges::all_of(amounts, [](const T& x) { return value(x) == 0.0; })))) {
    check_amounts(amounts, this->rows);
    response_.assign(velocity_count_, T(0.0));
    add_plain_response(amounts);
  } else if (anchor_ == Anchor::set) {
    difference_.resize(this->rows);
    for (std::size_t row = 0; row < this->rows; ++row) difference_[row] = amounts[row] - anchor_amounts_[row];
    response_ = anchor_response_;
    add_plain_response(difference_);
  } else if (anchor_ == Anchor::awaited && !articulated_.empty()) {
    difference_.resize(this->rows);
    respond_under_loads(amounts, difference_);
  } else {
    find_response(amounts);
  }
  return response_;
}

template <class T>
void Problem<T>::find_response(std::span<const T> amounts) {
  response_ = generalized(amounts);
  for (const Mover& mover : movers_) solve_mass(mover, std::span(response_).subspan(mover.offset, mover.block.count));
}

template <class T>
void Problem<T>::respond(std::span<const T> impulses, std::span<T> out) {
  std::fill(out.begin(), out.end(), T(0.0));
  if (anchor_ == Anchor::awaited && !articulated_.empty()) {
    respond_under_loads(impulses, out);
  } else if (std::ranges::all_of(impulses, [](const T& x) { return is_nothing(x); })) {
    return;  // As in a projection of a state that needs none.
  } else {
    find_response(impulses);
    add_rates(response_, out);
  }
  if (anchor_ != Anchor::awaited) return;
  anchor_ = Anchor::set;
  anchor_amounts_.assign(impulses.begin(), impulses.end());
  anchor_response_ = response_;
}

template <class T>
T Problem<T>::coupling(std::size_t row, std::size_t column) {
  const auto owner = [&](std::size_t of) {
    const auto after = std::upper_bound(this->contacts.begin(), this->contacts.end(), of,
                                        [](std::size_t r, const Contact<T>& contact) { return r < contact.first_row; });
    return static_cast<std::size_t>(after - this->contacts.begin()) - 1;
  };
  list_columns();
  // Both vectors are all zeros between calls.
  unit_.resize(std::max(unit_.size(), this->rows));
  pushed_.resize(std::max(pushed_.size(), velocity_count_));
  const std::size_t a = owner(row);
  T sum(0.0);
  for (const Side& side : sides_of(owner(column))) {
    const Mover& mover = movers_[side.mover];
    const std::span<T> pushed = std::span(pushed_).subspan(mover.offset, mover.block.count);
    for (const Side& other : sides_of(a)) {
      if (other.mover != side.mover) continue;
      unit_[column] = T(1.0);
      add_transposed({&side, 1}, unit_, pushed_.data());
      unit_[column] = T(0.0);
      solve_mass(mover, pushed);
      for_rates(
          {&other, 1}, [&](const Mover& /*mover*/) { return pushed.data(); },
          [&](std::size_t /*contact*/, std::size_t own, const T& rate) {
            if (this->contacts[a].first_row + own == row) sum += rate;
          });
      std::ranges::fill(pushed, T(0.0));
    }
  }
  return sum;
}

/// Of the velocity of the contact's point on one end, or of that end's spin, while the model's v is constant.
template <class T>
Vec3<T> Problem<T>::bias_of(const ContactFrame<T>& frame, std::size_t end) {
  const auto& [part, index, point, point_rate] = frame.ends[end];
  if (part == nullptr || std::ranges::count(articulated_, part) != 0) return {};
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
      if (sides_of(index)[0].entries.empty()) out[index].x = part.model->row_bias(row->index, part.q[0], part.v[0]);
    } else {
      out[index] = frame.axes_bias + frame.axes.transposed_times(bias_of(frame, 1) - bias_of(frame, 0));
    }
  }
  scratch_.resize(velocity_count_);
  for (const Mover& mover : movers_) {
    for (std::size_t i = 0; mover.articulation == nullptr && i < mover.block.count; ++i)
      scratch_[mover.offset + i] = mover.part->acceleration[mover.block.first + i];
  }
  for_rates(
      sides_, [&](const Mover& mover) { return mover.articulation == nullptr ? &scratch_[mover.offset] : nullptr; },
      [&](std::size_t contact, std::size_t row, const T& rate) { out[contact][row] += rate; });
  if (!articulated_.empty()) add_articulated_values(out);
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
