// The Delassus operator of a Problem, W = J M^-1 J^T, as a sparse matrix of doubles.
#include "engine/problem.hpp"

namespace saltus::inline engine {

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
  if (std::exchange(sides_sorted_, true)) return;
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

/// M^-1 J^T. A model that solves gets all its rows at once, as constants.
template <class T>
void Problem<T>::find_plain_responses() {
  plain_jacobians_.resize(jacobians_.size());
  plain_responses_.resize(jacobians_.size());
  for (std::size_t i = 0; i < jacobians_.size(); ++i) plain_jacobians_[i] = value(jacobians_[i]);
  for (std::size_t index = 0; index < movers_.size(); ++index) {
    const Mover& mover = movers_[index];
    const std::size_t count = mover.block.count;
    const auto for_rows = [&](auto visit) {
      for (std::size_t k = first_touching_[index]; k < first_touching_[index + 1]; ++k) {
        const Side& side = sides_[touching_[k]];
        for (std::size_t row = 0; row < this->contacts[side.contact].rows; ++row) visit(side.jacobian + row * count);
      }
    };
    if (!mover.solves) {
      for_rows([&](std::size_t at) {
        const T* inverse_mass = &inverse_masses_[mover.mass];
        for (std::size_t i = 0; i < count; ++i) {
          double sum = 0;
          for (std::size_t j = 0; j < count; ++j) sum += value(*inverse_mass++) * plain_jacobians_[at + j];
          plain_responses_[at + i] = sum;
        }
      });
      continue;
    }
    scratch_.clear();
    for_rows([&](std::size_t at) {
      for (std::size_t i = 0; i < count; ++i) scratch_.push_back(T(plain_jacobians_[at + i]));
    });
    mover.part->model->solve_mass(mover.block, poses_[mover.mass].q, poses_[mover.mass].added_inertia, scratch_);
    const T* solved = scratch_.data();
    for_rows([&](std::size_t at) {
      for (std::size_t i = 0; i < count; ++i) plain_responses_[at + i] = value(*solved++);
    });
  }
}

/// Adds to one row of W what passes through one mover: (M^-1 J_row^T) . J_other, for each other row on it.
template <class T>
void Problem<T>::add_couplings(const Side& side, std::size_t row) {
  const std::size_t count = movers_[side.mover].block.count;
  const double* pushed = &plain_responses_[side.jacobian + row * count];
  double* entries = &matrix_.values[matrix_.starts[this->contacts[side.contact].first_row + row]];
  for (std::size_t k = first_touching_[side.mover]; k < first_touching_[side.mover + 1]; ++k) {
    const Side& other = sides_[touching_[k]];
    for (std::size_t column = 0; column < this->contacts[other.contact].rows; ++column) {
      const double* theirs = &plain_jacobians_[other.jacobian + column * count];
      entries[column_of_[other.contact] + column] += std::inner_product(pushed, pushed + count, theirs, 0.0);
    }
  }
}

template <class T>
const SparseRows& Problem<T>::matrix() {
  if (std::exchange(matrix_built_, true)) return matrix_;
  sort_sides_by_mover();
  find_plain_responses();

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

template void Problem<double>::list_neighbours(std::size_t);
template void Problem<double>::sort_sides_by_mover();
template void Problem<Jet>::list_neighbours(std::size_t);
template void Problem<Jet>::sort_sides_by_mover();
template void Problem<Var>::list_neighbours(std::size_t);
template void Problem<Var>::sort_sides_by_mover();
template const SparseRows& Problem<double>::matrix();
template const SparseRows& Problem<Jet>::matrix();
template const SparseRows& Problem<Var>::matrix();

}  // namespace saltus::inline engine
