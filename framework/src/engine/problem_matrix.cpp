// A Problem's factors as doubles, for its Delassus operator.
#include "engine/problem.hpp"

namespace saltus::inline engine {

template <class T>
void Problem<T>::lay_out_delassus() {
  if (std::exchange(is_laid_out_, true)) return;
  layout_.clear();
  for (const Side& side : sides_) layout_.push_back({side.contact, side.mover, movers_[side.mover].block.count});
  row_counts_.clear();
  for (const Contact<T>& contact : this->contacts) row_counts_.push_back(contact.rows);
  delassus_.lay_out(row_counts_, layout_);
}

template <class T>
void Problem<T>::write_plain_rows(std::size_t index) {
  const Side& side = sides_[index];
  const Mover& mover = movers_[side.mover];
  const std::size_t height = this->contacts[side.contact].rows, count = mover.block.count;
  if (side.form == Form::entries)
    return delassus_.end_row(index, 0, std::ranges::copy(side.entries, delassus_.start_row(side.entries.size())).out);
  for (std::size_t row = 0; side.form == Form::rows && row < height; ++row) {
    RowEntry* next = delassus_.start_row(count);
    for (std::size_t i = 0; i < count; ++i) {
      *next = {i, value(jacobians_[side.first + row * count + i])};
      if (next->coefficient != 0.0) ++next;
    }
    delassus_.end_row(index, row, next);
  }
  if (side.form == Form::rows) return;

  const ContactFrame<T>& frame = frames_[side.contact];
  if (const std::pair<const Part<T>*, std::size_t> own{mover.part, frame.ends[side.end].frame};
      std::exchange(plain_frame_, own) != own) {
    plain_columns_.clear();
    if (side.form == Form::load) mover.articulation->jacobian(own.second, plain_columns_);
    for (std::size_t i = side.first; i < side.first + side.columns; ++i)
      plain_columns_.push_back({columns_[i].velocity, value(columns_[i].linear), value(columns_[i].angular)});
  }
  for (std::size_t row = 0; row < height; ++row) {
    const Vec3<double> push = (side.end == 0 ? -1.0 : 1.0) * value(frame.axes.column(row));
    const Vec3<double> torque = frame.is_torque ? push : cross(value(side.lever), push);
    RowEntry* next = delassus_.start_row(plain_columns_.size());
    for (const auto& [velocity, linear, angular] : plain_columns_) {
      *next = {velocity, frame.is_torque ? dot(angular, torque) : dot(linear, push) + dot(angular, torque)};
      if (next->coefficient != 0.0) ++next;
    }
    delassus_.end_row(index, row, next);
  }
}

template <class T>
void Problem<T>::write_plain_jacobian() {
  if (std::exchange(has_plain_jacobian_, true)) return;
  lay_out_delassus();
  delassus_.start_jacobian();
  plain_frame_ = {};
  for (std::size_t s = 0; s < sides_.size(); ++s) write_plain_rows(s);
}

/// M^-1 times each row of J.
template <class T>
void Problem<T>::solve_plainly(const Mover& mover, const LaneMatrix& jacobian, const LaneMatrix& out) {
  const std::size_t count = mover.block.count;
  if (!mover.solves) {
    values_.resize(count * count);
    for (std::size_t i = 0; i < count * count; ++i) values_[i] = value(inverse_masses_[mover.mass + i]);
    return multiply_each(values_.data(), jacobian, out.numbers);
  }
  const auto& [q, added_inertia] = poses_[mover.mass];
  copy(jacobian, out.numbers);
  if (mover.part->model->solve_mass_plainly(mover.block, q, added_inertia, out.all())) return;
  scratch_.resize(jacobian.rows * count);
  for (std::size_t i = 0; i < scratch_.size(); ++i) scratch_[i] = T(jacobian(i / count, i % count));
  mover.part->model->solve_mass(mover.block, q, added_inertia, scratch_);
  for (std::size_t i = 0; i < scratch_.size(); ++i) out(i / count, i % count) = value(scratch_[i]);
}

template <class T>
void Problem<T>::write_plain_responses() {
  if (std::exchange(has_plain_responses_, true)) return;
  write_plain_jacobian();
  for (std::size_t i = 0; i < movers_.size(); ++i)
    solve_plainly(movers_[i], delassus_.jacobian(i), delassus_.response(i));
}

template <class T>
const SparseRows& Problem<T>::matrix() {
  write_plain_responses();
  if (!std::exchange(matrix_built_, true)) delassus_.multiply();
  return delassus_.matrix();
}

template <class T>
void Problem<T>::write_factors(DelassusFactors& out) {
  const auto narrow = [](std::size_t count) { return static_cast<std::uint32_t>(count); };
  write_plain_responses();
  out.first_side = first_side_;
  out.blocks = movers_.size();
  out.velocities = velocity_count_;
  out.sides.clear();
  std::size_t end = 0;
  for (const Side& side : sides_) {
    const Mover& mover = movers_[side.mover];
    const std::size_t height = this->contacts[side.contact].rows, size = height * mover.block.count;
    out.sides.push_back({narrow(side.mover), narrow(mover.offset), narrow(mover.block.count), narrow(height), end});
    if (out.numbers.size() < end + 2 * size) out.numbers.resize(end + 2 * size);
    const std::size_t first = delassus_.first_row_of(&side - sides_.data());
    for (const LaneMatrix& matrix : {delassus_.jacobian(side.mover), delassus_.response(side.mover)}) {
      for (std::size_t row = first; row < first + height; ++row) {
        for (std::size_t i = 0; i < mover.block.count; ++i) out.numbers[end++] = matrix(row, i);
      }
    }
  }
  out.numbers.resize(end);
}

template <class T>
void Problem<T>::add_plain_response(std::span<const T> amounts) {
  for (std::size_t index = 0; index < movers_.size(); ++index) {
    const std::span<const std::size_t> own_rows = delassus_.rows_of(index);
    const std::size_t count = movers_[index].block.count;
    scratch_.resize(own_rows.size() + count);
    T* const change = &scratch_[own_rows.size()];
    for (std::size_t i = 0; i < own_rows.size(); ++i) scratch_[i] = amounts[own_rows[i]];
    multiply(delassus_.response(index), true, scratch_.data(), change);
    for (std::size_t i = 0; i < count; ++i) response_[movers_[index].offset + i] += change[i];
  }
}

template <class T>
void Problem<T>::add_plain_rates(const std::function<const Vector<T>*(const Part<T>&)>& x_of, std::span<T> out) {
  for (std::size_t index = 0; index < movers_.size(); ++index) {
    const Vector<T>* const x = x_of(*movers_[index].part);
    if (x == nullptr) continue;
    const std::span<const std::size_t> own_rows = delassus_.rows_of(index);
    const auto [first, count] = movers_[index].block;
    scratch_.resize(count + own_rows.size());
    for (std::size_t i = 0; i < count; ++i) scratch_[i] = (*x)[first + i];
    multiply(delassus_.jacobian(index), false, scratch_.data(), &scratch_[count]);
    for (std::size_t i = 0; i < own_rows.size(); ++i) out[own_rows[i]] += scratch_[count + i];
  }
}

#define SALTUS_INSTANTIATE(T)                                       \
  template void Problem<T>::lay_out_delassus();                     \
  template void Problem<T>::write_plain_jacobian();                 \
  template void Problem<T>::write_factors(DelassusFactors&);        \
  template const SparseRows& Problem<T>::matrix();                  \
  template void Problem<T>::add_plain_response(std::span<const T>); \
  template void Problem<T>::add_plain_rates(const std::function<const Vector<T>*(const Part<T>&)>&, std::span<T>);
SALTUS_INSTANTIATE(double)
SALTUS_INSTANTIATE(Jet)
SALTUS_INSTANTIATE(Var)
#undef SALTUS_INSTANTIATE

}  // namespace saltus::inline engine
