#include "engine/problem.hpp"

#include "autodiff/finite.hpp"

namespace saltus::inline engine {

template <class T>
Problem<T>::Problem(Assembly<T>& assembly, Shapes<T>& shapes, EventLog<T>& log, Notes& notes)
    : assembly_(assembly), shapes_(shapes), log_(log), notes_(notes) {
  for (const Part<T>& part : assembly.parts) mover_at_.emplace_back(part.velocity_count, -1);
}

template <class T>
void Problem<T>::build() {
  for (const Mover& mover : movers_) mover_at_[mover.part->id][mover.block.first] = -1;
  movers_.clear();
  sides_.clear();
  first_side_.clear();
  jacobians_.clear();
  inverse_masses_.clear();
  axes_.resize(this->contacts.size());
  velocity_count_ = this->rows = 0;
  this->duration = T(0.0);
  matrix_built_ = false;

  for (std::size_t index = 0; index < this->contacts.size(); ++index) {
    Contact<T>& contact = this->contacts[index];
    first_side_.push_back(sides_.size());
    if (contact.id.second == ContactId::no_shape) {
      shapes_.measure_row(contact, row_);
      const RowRef& ref = assembly_.topology.rows[contact.id.first];
      Part<T>& part = assembly_.parts[ref.part];
      std::copy(row_.begin(), row_.end(), add_side(index, part, part.rows[ref.local].block).begin());
    } else {
      const ContactFrame<T> frame = shapes_.measure(contact);
      axes_[index] = frame.axes;
      add_shape_side(index, contact.id.first, frame, false);
      add_shape_side(index, contact.id.second, frame, true);
    }
    contact.first_row = this->rows;
    this->rows += contact.rows;
  }
  first_side_.push_back(sides_.size());
}

template <class T>
std::span<T> Problem<T>::add_side(std::size_t contact, Part<T>& part, Block block) {
  int& mover = mover_at_[part.id][block.first];
  if (mover < 0) {
    mover = static_cast<int>(movers_.size());
    movers_.push_back({&part, block, velocity_count_, inverse_masses_.size()});
    velocity_count_ += block.count;
    inverse_masses_.resize(inverse_masses_.size() + block.count * block.count);
    part.model->inverse_mass(block, part.q[0], part.frames(),
                             std::span(inverse_masses_).last(block.count * block.count));
  }
  sides_.push_back({contact, static_cast<std::size_t>(mover), jacobians_.size()});
  const std::size_t size = this->contacts[contact].rows * block.count;
  jacobians_.resize(jacobians_.size() + size);
  return std::span(jacobians_).last(size);
}

template <class T>
void Problem<T>::add_shape_side(std::size_t contact, std::size_t shape, const ContactFrame<T>& frame,
                                bool pushed_along_normal) {
  const ShapeInfo& info = assembly_.topology.shapes[shape];
  if (info.fixed) return;
  Part<T>& part = assembly_.parts[info.part];
  const Block block = part.frame_infos[info.frame].block;
  const std::span<T> jacobian = add_side(contact, part, block);
  const Vec3<T> lever = frame.point - part.frames()[info.frame].position;
  for (std::size_t axis = 0; axis < this->contacts[contact].rows; ++axis) {
    const Vec3<T> push = pushed_along_normal ? frame.axes.column(axis) : -frame.axes.column(axis);
    part.model->generalize(info.frame, part.frames(), push, cross(lever, push),
                           jacobian.subspan(axis * block.count, block.count));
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
      for (std::size_t i = 0; i < mover.block.count; ++i) sum[i] = add_scaled(sum[i], amount, *jacobian++);
    }
  }
  return generalized_;
}

template <class T>
const std::vector<T>& Problem<T>::response(std::span<const T> amounts) {
  generalized(amounts);
  response_.resize(velocity_count_);
  for (const Mover& mover : movers_) {
    const T* inverse_mass = &inverse_masses_[mover.inverse_mass];
    for (std::size_t i = 0; i < mover.block.count; ++i) {
      T sum(0.0);
      for (std::size_t j = 0; j < mover.block.count; ++j)
        sum = add_scaled(sum, *inverse_mass++, generalized_[mover.offset + j]);
      response_[mover.offset + i] = sum;
    }
  }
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
      for (std::size_t i = 0; i < count; ++i) {
        T pushed(0.0);
        for (std::size_t j = 0; j < count; ++j)
          pushed = add_scaled(pushed, inverse_masses_[mover.inverse_mass + i * count + j], right[j]);
        sum += left[i] * pushed;
      }
    }
  }
  return sum;
}

/// The contacts that move a block in common with this one, in order.
template <class T>
void Problem<T>::list_neighbours(std::size_t contact) {
  neighbours_.clear();
  for (std::size_t s = first_side_[contact]; s < first_side_[contact + 1]; ++s) {
    const std::size_t mover = sides_[s].mover;
    for (std::size_t k = first_touching_[mover]; k < first_touching_[mover + 1]; ++k)
      neighbours_.push_back(sides_[touching_[k]].contact);
  }
  if (first_side_[contact + 1] - first_side_[contact] > 1) std::sort(neighbours_.begin(), neighbours_.end());
  neighbours_.erase(std::unique(neighbours_.begin(), neighbours_.end()), neighbours_.end());
}

/// A counting sort.
template <class T>
void Problem<T>::sort_sides_by_mover() {
  first_touching_.assign(movers_.size() + 2, 0);
  for (const Side& side : sides_) ++first_touching_[side.mover + 2];
  std::partial_sum(first_touching_.begin(), first_touching_.end(), first_touching_.begin());
  touching_.resize(sides_.size());
  for (std::size_t s = 0; s < sides_.size(); ++s) touching_[first_touching_[sides_[s].mover + 1]++] = s;
}

/// Appends a contact's rows as zeros, with columns for each neighbour.
template <class T>
void Problem<T>::lay_out_rows(std::size_t contact) {
  list_neighbours(contact);
  std::size_t width = 0;
  for (const std::size_t other : neighbours_) {
    column_of_[other] = width;
    width += this->contacts[other].rows;
  }
  const std::size_t start = matrix_.columns.size(), height = this->contacts[contact].rows;
  matrix_.columns.resize(start + height * width);
  matrix_.values.resize(start + height * width);
  int* column = matrix_.columns.data() + start;
  for (std::size_t row = 1; row <= height; ++row) {
    for (const std::size_t other : neighbours_) {
      std::iota(column, column + this->contacts[other].rows, static_cast<int>(this->contacts[other].first_row));
      column += this->contacts[other].rows;
    }
    matrix_.starts.push_back(static_cast<int>(start + row * width));
  }
}

/// Adds to one row of W what passes through one mover: (M^-1 J_row^T) . J_other, for each other row on it.
template <class T>
void Problem<T>::add_couplings(const Side& side, std::size_t row) {
  const Mover& mover = movers_[side.mover];
  const std::size_t count = mover.block.count;
  const double* own = &plain_jacobians_[side.jacobian + row * count];
  const T* inverse_mass = &inverse_masses_[mover.inverse_mass];
  pushed_.resize(count);
  for (double& pushed : pushed_) {
    double sum = 0;
    for (std::size_t j = 0; j < count; ++j) sum += value(*inverse_mass++) * own[j];
    pushed = sum;
  }
  double* entries = &matrix_.values[matrix_.starts[this->contacts[side.contact].first_row + row]];
  for (std::size_t k = first_touching_[side.mover]; k < first_touching_[side.mover + 1]; ++k) {
    const Side& other = sides_[touching_[k]];
    for (std::size_t column = 0; column < this->contacts[other.contact].rows; ++column) {
      const double* theirs = &plain_jacobians_[other.jacobian + column * count];
      entries[column_of_[other.contact] + column] += std::inner_product(pushed_.begin(), pushed_.end(), theirs, 0.0);
    }
  }
}

/// W = J M^-1 J^T
template <class T>
const SparseRows& Problem<T>::matrix() {
  if (std::exchange(matrix_built_, true)) return matrix_;
  sort_sides_by_mover();
  plain_jacobians_.resize(jacobians_.size());
  for (std::size_t i = 0; i < jacobians_.size(); ++i) plain_jacobians_[i] = value(jacobians_[i]);

  matrix_.starts.assign(1, 0);
  matrix_.columns.clear();
  matrix_.values.clear();
  column_of_.resize(this->contacts.size());
  for (std::size_t index = 0; index < this->contacts.size(); ++index) {
    lay_out_rows(index);
    for (std::size_t s = first_side_[index]; s < first_side_[index + 1]; ++s) {
      for (std::size_t row = 0; row < this->contacts[index].rows; ++row) add_couplings(sides_[s], row);
    }
  }
  return matrix_;
}

template <class T>
Vec3<T> Problem<T>::in_world(std::size_t contact, std::span<const T> amounts) const {
  const Contact<T>& of = this->contacts[contact];
  Vec3<T> sum;
  if (of.id.second == ContactId::no_shape) return sum;
  for (std::size_t axis = 0; axis < of.rows; ++axis) sum += amounts[of.first_row + axis] * axes_[contact].column(axis);
  return sum;
}

template class Problem<double>;
template class Problem<Jet>;
template class Problem<Var>;

}  // namespace saltus::inline engine
