#include "constraint/coulomb_problem.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace saltus::inline constraint {
namespace {

/// Contacts of shapes share one weight, since weights that moved with the state would have to be differentiated.
/// Only a contact this many times heavier than the lightest has its own, so that softness does not swamp it.
constexpr double widest_mass_ratio = 1e3;

}  // namespace

void CoulombProblem::pose(const SparseRows& matrix) {
  read_blocks(matrix);
  choose_weights();
  forget_search();
}

void CoulombProblem::forget_search() {
  softness = damping = 0;
  connectivity_.order.clear();
  connectivity_.largest = 0;
  connectivity_.envelope = 0;
}

void CoulombProblem::read_blocks(const SparseRows& matrix) {
  contact_of_row_.clear();
  first_rows_.clear();
  for (std::size_t i = 0; i < terms.size(); ++i) {
    first_rows_.push_back(contact_of_row_.size());
    for (int row = 0; row < terms[i].rows; ++row) contact_of_row_.push_back(i);
  }
  couplings_.clear();
  starts_.assign(1, 0);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    // All rows of a contact have the same columns, in whole contacts.
    const int first = matrix.starts[first_rows_[i]];
    const int length = matrix.starts[first_rows_[i] + 1] - first;
    const int rows = terms[i].rows;
    if (length == 0) couplings_.push_back({i, {{}, {}, {}}});
    for (int at = first; at < first + length;) {
      const std::size_t other = contact_of_row_[matrix.columns[at]];
      const int columns = terms[other].rows;
      const auto column = [&](int j) -> Vec3<double> {
        if (j >= columns) return {};
        const double* entry = &matrix.values[at + j];
        return {entry[0], rows > 1 ? entry[length] : 0.0, rows > 2 ? entry[2 * length] : 0.0};
      };
      const Mat3<double> block{column(0), column(1), column(2)};
      couplings_.push_back({other, block});
      if (other == i) {
        terms[i].mobility = (block.x.x + block.y.y + block.z.z) / rows;
        terms[i].normal_mobility = block.x.x;
        terms[i].surface_mobility = terms[i].bounded ? std::max(block.x.x, block.y.y) + std::abs(block.x.y)
                                                     : std::max(block.y.y, block.z.z) + std::abs(block.y.z);
      }
      at += columns;
    }
    starts_.push_back(couplings_.size());
  }
}

void CoulombProblem::choose_weights() {
  const auto between_shapes = [](const Term& term) { return !term.bounded && term.rows > 1; };
  double lightest = 0;
  for (const Term& term : terms) lightest = std::max(lightest, between_shapes(term) ? term.mobility : 0.0);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    Term& term = terms[i];
    // A row that nothing moves, as across the plane of a planar loop, is rounding beside its neighbours.
    double nearby = 0;
    if (term.bounded || !(term.mobility > 0.0)) {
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
  for (const auto& [other, block] : couplings(contact)) sum += block * state[other].impulse;
  return sum;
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
  couplings_.clear();
  starts_.assign(1, 0);
  for (const std::size_t contact : contacts) {
    terms.push_back(whole.terms[contact]);
    state.push_back(whole.state[contact]);
    for (const auto& [other, block] : whole.couplings(contact))
      couplings_.push_back(
          {static_cast<std::size_t>(std::ranges::lower_bound(contacts, other) - contacts.begin()), block});
    starts_.push_back(couplings_.size());
  }
  forget_search();
}

}  // namespace saltus::inline constraint
