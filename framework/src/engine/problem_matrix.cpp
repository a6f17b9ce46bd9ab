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
void Problem<T>::write_plain_rows(const Side& side, double* jacobian) const {
  const std::size_t height = this->contacts[side.contact].rows, count = movers_[side.mover].block.count;
  if (side.columns == 0) {
    for (std::size_t i = 0; i < height * count; ++i) jacobian[i] = value(jacobians_[side.first + i]);
    return;
  }
  const ContactFrame<T>& frame = frames_[side.contact];
  std::fill_n(jacobian, height * count, 0.0);
  for (std::size_t row = 0; row < height; ++row, jacobian += count) {
    const Vec3<double> push = (side.is_reversed ? -1.0 : 1.0) * value(frame.axes.column(row));
    const Vec3<double> force = frame.is_torque ? Vec3<double>{} : push;
    const Vec3<double> torque = frame.is_torque ? push : cross(value(side.lever), push);
    for (const JacobianColumn<T>& column : std::span(columns_).subspan(side.first, side.columns))
      jacobian[column.velocity] += dot(value(column.linear), force) + dot(value(column.angular), torque);
  }
}

/// M^-1 times each row of J.
template <class T>
void Problem<T>::solve_plainly(const Mover& mover, std::span<const double> jacobian, std::span<double> out) {
  const std::size_t count = mover.block.count;
  if (!mover.solves) {
    for (std::size_t first = 0; first < jacobian.size(); first += count) {
      const T* inverse_mass = &inverse_masses_[mover.mass];
      for (std::size_t i = 0; i < count; ++i) {
        double sum = 0;
        for (std::size_t j = 0; j < count; ++j) sum += value(*inverse_mass++) * jacobian[first + j];
        out[first + i] = sum;
      }
    }
    return;
  }
  const auto& [q, added_inertia] = poses_[mover.mass];
  std::ranges::copy(jacobian, out.begin());
  if (mover.part->model->solve_mass_plainly(mover.block, q, added_inertia, out)) return;
  scratch_.clear();
  for (const double number : jacobian) scratch_.push_back(T(number));
  mover.part->model->solve_mass(mover.block, q, added_inertia, scratch_);
  std::ranges::transform(scratch_, out.begin(), [](const T& x) { return value(x); });
}

template <class T>
const SparseRows& Problem<T>::matrix() {
  if (std::exchange(matrix_built_, true)) return delassus_.matrix();
  lay_out_delassus();
  for (std::size_t s = 0; s < sides_.size(); ++s) write_plain_rows(sides_[s], delassus_.jacobian_of(s));
  for (std::size_t i = 0; i < movers_.size(); ++i)
    solve_plainly(movers_[i], delassus_.jacobians(i), delassus_.responses(i));
  delassus_.multiply();
  return delassus_.matrix();
}

template <class T>
void Problem<T>::write_factors(DelassusFactors& out) {
  const auto narrow = [](std::size_t count) { return static_cast<std::uint32_t>(count); };
  out.first_side = first_side_;
  out.blocks = movers_.size();
  out.velocities = velocity_count_;
  out.sides.clear();
  std::size_t end = 0;
  for (const Side& side : sides_) {
    const Mover& mover = movers_[side.mover];
    const std::size_t height = this->contacts[side.contact].rows, size = height * mover.block.count;
    out.sides.push_back({narrow(side.mover), narrow(mover.offset), narrow(mover.block.count), narrow(height), end});
    end += 2 * size;
    if (out.numbers.size() < end) out.numbers.resize(end);
    const std::span<double> numbers = std::span(out.numbers).subspan(end - 2 * size, 2 * size);
    write_plain_rows(side, numbers.data());
    solve_plainly(mover, numbers.first(size), numbers.last(size));
  }
  out.numbers.resize(end);
}

template void Problem<double>::write_factors(DelassusFactors&);
template void Problem<Jet>::write_factors(DelassusFactors&);
template void Problem<Var>::write_factors(DelassusFactors&);
template void Problem<double>::lay_out_delassus();
template void Problem<Jet>::lay_out_delassus();
template void Problem<Var>::lay_out_delassus();
template const SparseRows& Problem<double>::matrix();
template const SparseRows& Problem<Jet>::matrix();
template const SparseRows& Problem<Var>::matrix();

}  // namespace saltus::inline engine
