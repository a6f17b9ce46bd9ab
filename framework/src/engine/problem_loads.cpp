// A Problem's movers that have an articulation: their contacts are loads on frames, and need no Jacobian in T.
#include "engine/problem.hpp"

namespace saltus::inline engine {

template <class T>
void Problem<T>::add_articulated_values(std::vector<Vec3<T>>& out) {
  write_plain_jacobian();
  values_.assign(3 * this->rows + velocity_count_, 0.0);  // A block has each row at most twice.
  double *const sums = values_.data(), *const rates = sums + this->rows, *const a = rates + 2 * this->rows;
  for (std::size_t index = 0; index < movers_.size(); ++index) {
    const Mover& mover = movers_[index];
    if (mover.articulation == nullptr) continue;
    for (std::size_t i = 0; i < mover.block.count; ++i) a[i] = value(mover.part->acceleration[mover.block.first + i]);
    const std::span<const std::size_t> own_rows = delassus_.rows_of(index);
    multiply(delassus_.jacobian(index), false, a, rates);
    for (std::size_t i = 0; i < own_rows.size(); ++i) sums[own_rows[i]] += rates[i];
  }
  for (const Side& side : sides_) {
    if (side.form != Form::load) continue;
    const ContactFrame<T>& frame = frames_[side.contact];
    const auto& [part, index, point, point_rate] = frame.ends[side.end];
    const auto [linear, angular] = movers_[side.mover].articulation->bias(index);
    const Vec3<double> bias = frame.is_torque ? angular
                                              : linear + cross(angular, value(side.lever)) +
                                                    cross(value(part->frames()[index].spin), value(point_rate));
    const Contact<T>& contact = this->contacts[side.contact];
    for (std::size_t row = 0; row < contact.rows; ++row)
      sums[contact.first_row + row] += (side.end == 0 ? -1.0 : 1.0) * dot(value(frame.axes.column(row)), bias);
  }
  for (std::size_t index = 0; index < out.size(); ++index) {
    const Contact<T>& contact = this->contacts[index];
    for (std::size_t row = 0; row < contact.rows; ++row) out[index][row] += sums[contact.first_row + row];
  }
}

template <class T>
void Problem<T>::respond_under_loads(std::span<const T> amounts, std::span<T> out) {
  generalize(amounts);
  for (const Side& side : sides_) {
    if (side.form != Form::load) continue;
    FrameLoad<T>& load = loads_[movers_[side.mover].part->id][side.first];
    const Vec3<T> push = push_of(side, amounts);
    if (!frames_[side.contact].is_torque) load.force += push;
    load.torque += frames_[side.contact].is_torque ? push : cross(side.lever, push);
  }
  response_ = generalized_;
  for (const Mover& mover : movers_) {
    if (mover.articulation == nullptr) solve_mass(mover, std::span(response_).subspan(mover.offset, mover.block.count));
  }
  pushed_by_loads_ = response_;
  for (Part<T>* part : articulated_) accelerate_under_loads(*part);

  add_rates(pushed_by_loads_, out);
  for (const Side& side : sides_) {
    if (side.form != Form::load) continue;
    const ContactFrame<T>& frame = frames_[side.contact];
    const auto& [part, index, point, point_rate] = frame.ends[side.end];
    const auto& [linear, angular] = loads_[part->id][side.first].acceleration;
    for_rows_along(
        side,
        frame.is_torque ? angular : linear + cross(angular, side.lever) + cross(part->frames()[index].spin, point_rate),
        [&](std::size_t contact, std::size_t row, const T& rate) {
          out[this->contacts[contact].first_row + row] += rate;
        });
  }
}

/// The part's `acceleration` keeps its values and takes the whole derivative, so its response is a constant.
template <class T>
void Problem<T>::accelerate_under_loads(Part<T>& part) {
  force_.reset(part.velocity_count);
  acceleration_.resize(part.velocity_count);
  for (const Mover& mover : movers_) {
    for (std::size_t i = 0; mover.part == &part && i < mover.block.count; ++i)
      force_.set(mover.block.first + i, generalized_[mover.offset + i]);
  }
  part.model->articulation()->accelerate(
      {part.q[0], part.v[0], force_, part.drive, part.drive_damping, part.added_inertia}, loads_[part.id],
      acceleration_);
  for (const Mover& mover : movers_) {
    for (std::size_t i = 0; mover.part == &part && i < mover.block.count; ++i) {
      const T& total = pushed_by_loads_[mover.offset + i] = acceleration_[mover.block.first + i];
      response_[mover.offset + i] = T(value(total) - value(part.acceleration[mover.block.first + i]));
    }
  }
  for (std::size_t i = 0; i < part.velocity_count; ++i)
    part.acceleration.set(i, with_value(acceleration_[i], value(part.acceleration[i])));
}

template void Problem<double>::add_articulated_values(std::vector<Vec3<double>>&);
template void Problem<Jet>::add_articulated_values(std::vector<Vec3<Jet>>&);
template void Problem<Var>::add_articulated_values(std::vector<Vec3<Var>>&);
template void Problem<double>::respond_under_loads(std::span<const double>, std::span<double>);
template void Problem<Jet>::respond_under_loads(std::span<const Jet>, std::span<Jet>);
template void Problem<Var>::respond_under_loads(std::span<const Var>, std::span<Var>);

}  // namespace saltus::inline engine
