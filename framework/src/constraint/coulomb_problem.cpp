#include "constraint/coulomb_problem.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <limits>
#include <numeric>
#include <saltus/plugin/vectorised.hpp>
#include <utility>

namespace saltus::inline constraint {
namespace {

/// Contacts of shapes share one weight, since weights that moved with the state would have to be differentiated.
/// Only a contact this many times heavier than the lightest has its own, so that softness does not swamp it.
constexpr double widest_mass_ratio = 1e3;
/// Zeros after the values, which are the row of a contact that moves nothing.
constexpr std::size_t padding = 3;
/// A shorter product is not worth vectorising.
constexpr std::size_t long_run = 8;

using Numbers = Eigen::Map<Eigen::VectorXd>;
using Constants = Eigen::Map<const Eigen::VectorXd>;
Eigen::Index size_of(std::size_t count) { return static_cast<Eigen::Index>(count); }

[[gnu::flatten]] SALTUS_VECTORISED double inner_product(const double* x, const double* y, std::size_t count) {
  Lanes::Half sums{};
  std::size_t i = 0;
  for (; i + 4 <= count; i += 4)
    sums += Lanes::Half{x[i], x[i + 1], x[i + 2], x[i + 3]} * Lanes::Half{y[i], y[i + 1], y[i + 2], y[i + 3]};
  double sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
  for (; i < count; ++i) sum += x[i] * y[i];
  return sum;
}

}  // namespace

void CoulombProblem::pose(const SparseRows& matrix) {
  if (!has_pattern(matrix)) read_pattern(matrix);
  read_values(matrix);
  choose_weights();
  softness = damping = 0;
}

bool CoulombProblem::has_pattern(const SparseRows& matrix) const {
  return std::ranges::equal(terms, heights_, {}, &Term::rows) && matrix.starts == pattern_.starts &&
         matrix.columns == pattern_.columns;
}

void CoulombProblem::read_pattern(const SparseRows& matrix) {
  pattern_.starts = matrix.starts;
  pattern_.columns = matrix.columns;
  connectivity_.order.clear();
  connectivity_.largest = 0;
  connectivity_.envelope = 0;
  contact_of_row_.clear();
  heights_.clear();
  rows_.clear();
  for (std::size_t i = 0; i < terms.size(); ++i) {
    rows_.push_back({contact_of_row_.size()});
    heights_.push_back(terms[i].rows);
    for (int row = 0; row < terms[i].rows; ++row) contact_of_row_.push_back(i);
  }
  impulses_.resize(contact_of_row_.size());
  couplings_.clear();
  runs_.clear();
  starts_.assign(1, 0);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    // All rows of a contact have the same columns, in whole contacts. One with none reads the zeros after the values.
    Rows& own = rows_[i];
    own.first_value = matrix.starts[own.first_row];
    own.width = matrix.starts[own.first_row + 1] - own.first_value;
    own.first_run = runs_.size();
    if (own.width == 0) {
      own.first_value = matrix.columns.size();
      couplings_.push_back({static_cast<std::uint32_t>(i)});
    }
    for (std::size_t column = 0; column < own.width;) {
      const auto row = static_cast<std::size_t>(matrix.columns[own.first_value + column]);
      const std::size_t other = contact_of_row_[row];
      couplings_.push_back({static_cast<std::uint32_t>(other), static_cast<std::uint32_t>(column)});
      if (other == i) own.own_column = column;
      if (column == 0 || runs_.back().row + runs_.back().length != row) runs_.push_back({column, row});
      runs_.back().length += terms[other].rows;
      column += terms[other].rows;
    }
    own.end_run = runs_.size();
    starts_.push_back(couplings_.size());
    own.pattern = i > 0 && std::ranges::equal(couplings(i), couplings(i - 1)) ? rows_[i - 1].pattern : i;
  }
}

[[gnu::flatten]] void CoulombProblem::read_values(const SparseRows& matrix) {
  values_.resize(matrix.values.size() + padding);
  std::fill(std::copy(matrix.values.begin(), matrix.values.end(), values_.begin()), values_.end(), 0.0);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    Term& term = terms[i];
    const Mat3<double> block = own_block(i);
    term.mobility = (block.x.x + block.y.y + block.z.z) / term.rows;
    term.normal_mobility = block.x.x;
    term.surface_mobility = term.bounded ? std::max(block.x.x, block.y.y) + std::abs(block.x.y)
                                         : std::max(block.y.y, block.z.z) + std::abs(block.y.z);
  }
}

Mat3<double> CoulombProblem::own_block(std::size_t contact) const {
  const int rows = terms[contact].rows;
  const std::size_t width = rows_[contact].width;
  const auto column = [&](int j) -> Vec3<double> {
    if (j >= rows) return {};
    const double* entry = &values_[rows_[contact].first_value + rows_[contact].own_column + j];
    return {entry[0], rows > 1 ? entry[width] : 0.0, rows > 2 ? entry[2 * width] : 0.0};
  };
  return {column(0), column(1), column(2)};
}

const double* CoulombProblem::row_along(std::size_t contact, const Vec3<double>& direction) {
  const std::size_t width = rows_[contact].width;
  const double* first = &values_[rows_[contact].first_value];
  if (width == 0) return first;
  for (int k = 0; k < terms[contact].rows; ++k) {
    if (direction[k] == 1.0 && direction[(k + 1) % 3] == 0.0 && direction[(k + 2) % 3] == 0.0) return first + k * width;
  }
  if (combined_.size() < width) combined_.resize(width);
  Numbers sum(combined_.data(), size_of(width));
  const auto row = [&](int k) { return direction[k] * Constants(first + k * width, size_of(width)); };
  const int last = terms[contact].rows - 1;
  last == 0 ? sum = row(0) : sum = row(last - 1) + row(last);
  if (last == 2 && direction.x != 0.0) sum += row(0);
  return combined_.data();
}

void CoulombProblem::choose_weights() {
  const auto between_shapes = [](const Term& term) { return !term.bounded && term.rows > 1; };
  double lightest = 0, most_mobile = 0;
  for (const Term& term : terms) {
    lightest = std::max(lightest, between_shapes(term) ? term.mobility : 0.0);
    most_mobile = std::max(most_mobile, term.mobility);
  }
  for (std::size_t i = 0; i < terms.size(); ++i) {
    Term& term = terms[i];
    // A row that nothing moves, as across the plane of a planar loop, is rounding beside its neighbours.
    double nearby = 0;
    if (!(term.mobility > (term.bounded ? 1e-20 * most_mobile : 0.0))) {
      for (const Coupling& coupling : couplings(i)) nearby = std::max(nearby, terms[coupling.other].mobility);
    }
    if (!(term.mobility > 1e-20 * nearby)) term.mobility = nearby > 0.0 ? nearby : 1.0;
    term.weight =
        between_shapes(term) ? std::clamp(lightest, term.mobility, widest_mass_ratio * term.mobility) : term.mobility;
  }
}

Vec3<double> CoulombProblem::velocity_of(std::size_t contact) const {
  const Term& term = terms[contact];
  Vec3<double> sum = term.velocity + (softness * term.weight) * state[contact].impulse;
  if (damping > 0.0) sum += (damping * term.mobility) * (state[contact].impulse - anchor[contact].impulse);
  const Rows& own = rows_[contact];
  for (int k = 0; k < term.rows; ++k) {
    double total = 0;
    for (std::size_t run = own.first_run; run < own.end_run; ++run) {
      const auto [column, row, length] = runs_[run];
      const double *entries = &values_[own.first_value + k * own.width + column], *impulses = &impulses_[row];
      total += length < long_run ? std::inner_product(entries, entries + length, impulses, 0.0)
                                 : inner_product(entries, impulses, length);
    }
    sum[k] += total;
  }
  return sum;
}

void CoulombProblem::gather_impulse(std::size_t contact) {
  double* out = &impulses_[rows_[contact].first_row];
  const Vec3<double>& impulse = state[contact].impulse;
  out[0] = impulse.x;
  if (terms[contact].rows > 1) out[1] = impulse.y;
  if (terms[contact].rows > 2) out[2] = impulse.z;
}

[[gnu::flatten]] void CoulombProblem::gather_impulses() {
  for (std::size_t i = 0; i < terms.size(); ++i) gather_impulse(i);
}

double CoulombProblem::scale() const {
  double scale = std::numeric_limits<double>::min();
  for (std::size_t i = 0; i < terms.size(); ++i)
    scale = std::max({scale, largest(terms[i].velocity), terms[i].mobility * largest(state[i].impulse)});
  return scale;
}

double CoulombProblem::friction_limit(std::size_t contact) const {
  const Term& term = terms[contact];
  if (term.bounded && term.carrier_offset == 0) return term.limit;
  return term.friction * state[contact - term.carrier_offset].impulse.x;
}

template <class Ties, class Visit>
void CoulombProblem::search_breadth_first(std::vector<std::size_t>& order, Ties ties, Visit visit) {
  order.clear();
  reached_.assign(terms.size(), 0);
  const auto reach = [&](std::size_t contact) {
    if (std::exchange(reached_[contact], 1) == 0) order.push_back(contact);
  };
  for (std::size_t first = 0; first < terms.size(); ++first) {
    const std::size_t start = order.size();
    double envelope = 0;
    reach(first);
    for (std::size_t next = start; next < order.size(); ++next) {
      for (const Coupling& coupling : couplings(order[next])) {
        if (ties(order[next]) && ties(coupling.other)) reach(coupling.other);
      }
      envelope += static_cast<double>((order.size() - next) * (order.size() - next));
    }
    if (order.size() > start) visit(start, envelope);
  }
}

const CoulombProblem::Connectivity& CoulombProblem::connectivity() {
  Connectivity& found = connectivity_;
  if (found.order.size() == terms.size()) return found;
  search_breadth_first(
      found.order, [](std::size_t /*contact*/) { return true; },
      [&](std::size_t start, double envelope) {
        found.largest = std::max(found.largest, found.order.size() - start);
        found.envelope = std::max(found.envelope, envelope);
      });
  return found;
}

void CoulombProblem::list_components(bool closed_only, std::vector<std::size_t>& order,
                                     std::vector<std::size_t>& ends) {
  ends.clear();
  if (is_dense()) {
    order.resize(terms.size());
    std::iota(order.begin(), order.end(), 0);
    return ends.push_back(order.size());
  }
  search_breadth_first(
      order, [&](std::size_t contact) { return !closed_only || state[contact].mode.kind != ContactMode::open; },
      [&](std::size_t start, double /*envelope*/) {
        std::sort(order.begin() + static_cast<std::ptrdiff_t>(start), order.end());
        ends.push_back(order.size());
      });
}

void CoulombProblem::pose_part(const CoulombProblem& whole, std::span<const std::size_t> contacts) {
  cone = whole.cone;
  terms.clear();
  state.clear();
  contact_of_row_.clear();  // Here: the first row of each of `contacts`.
  for (std::size_t rows = 0; const std::size_t contact : contacts) {
    terms.push_back(whole.terms[contact]);
    state.push_back(whole.state[contact]);
    contact_of_row_.push_back(std::exchange(rows, rows + terms.back().rows));
  }
  part_.starts.assign(1, 0);
  part_.columns.clear();
  part_.values.clear();
  for (const std::size_t contact : contacts) {
    const Rows& own = whole.rows_[contact];
    for (int k = 0; k < whole.terms[contact].rows; ++k) {
      for (const Coupling& coupling : own.width > 0 ? whole.couplings(contact) : std::span<const Coupling>()) {
        const auto other =
            static_cast<std::size_t>(std::ranges::lower_bound(contacts, coupling.other) - contacts.begin());
        for (int j = 0; j < terms[other].rows; ++j)
          part_.columns.push_back(static_cast<int>(contact_of_row_[other]) + j);
      }
      const double* first = &whole.values_[own.first_value + k * own.width];
      part_.values.insert(part_.values.end(), first, first + own.width);
      part_.starts.push_back(static_cast<int>(part_.values.size()));
    }
  }
  if (!has_pattern(part_)) read_pattern(part_);
  values_ = part_.values;
  values_.resize(values_.size() + padding);
  softness = damping = 0;
}

}  // namespace saltus::inline constraint
