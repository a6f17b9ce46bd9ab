#include "multibody/mass_factors.hpp"

#include <saltus/plugin/vectorised.hpp>

namespace saltus::multibody {
namespace {

/// Factoring a row takes about its depth squared. Above this mean, the recursion is faster.
constexpr std::size_t most_squared_depth = 200;

/// A row of L takes a multiple of so many entries. Those past its diagonal mean nothing.
constexpr std::size_t padding = 4;

/// In place. Written out, since Eigen's solvers skip entries that equal zero, and their derivatives with them.
template <class T>
void eliminate(const MassPattern& pattern, const T* diagonal, T* lower, T* inverse_pivots) {
  constexpr std::size_t width = is_differentiated<T> ? 1 : padding;
  for (std::size_t i = pattern.rows.size(); i-- > 0;) {
    const auto [velocity, start, depth] = pattern.rows[i];
    const T* __restrict const own = lower + start;
    const T inverse_pivot = inverse_pivots[velocity] = 1.0 / (own[depth] + diagonal[velocity]);
    for (std::size_t level = 0; level < depth; ++level) {
      T* __restrict const ancestor = lower + pattern.rows[pattern.entries[start + level].row].start;
      const T multiple = own[level] * inverse_pivot;
      for (std::size_t first = 0; first <= level; first += width) {
        std::array<T, width> reduced;
#pragma GCC unroll 4
        for (std::size_t k = 0; k < width; ++k) reduced[k] = ancestor[first + k] - multiple * own[first + k];
#pragma GCC unroll 4
        for (std::size_t k = 0; k < width; ++k) ancestor[first + k] = reduced[k];
      }
    }
  }
  for (const auto [velocity, start, depth] : pattern.rows) {
    for (std::size_t at = start; at < start + depth; ++at) lower[at] *= inverse_pivots[velocity];
  }
}

[[gnu::flatten]] SALTUS_VECTORISED void eliminate(const MassPattern& pattern, const double* diagonal, double* lower,
                                                  double* inverse_pivots) {
  eliminate<double>(pattern, diagonal, lower, inverse_pivots);
}

/// `passed` has room for each body, and the world's is zero.
template <class T, class X>
void solve_recursively(const Tree& tree, const Factors<T>& factors, const Group& group, X* x, Spatial<X>* passed) {
  std::fill(passed + group.first_body, passed + group.end_body, Spatial<X>{});
  for (std::size_t i = group.end_body; i-- > group.first_body;) {  // Forces, passed to the parents.
    const Body& body = tree.bodies[i];
    Spatial<X> sum = passed[i];
    for (std::size_t k = body.axis_count; k-- > 0;) {
      X& force = x[body.velocity + k - group.block.first];
      force = force - power(factors.axes[body.axis + k], sum);
      sum += times(factors.gains[body.axis + k], force);
    }
    if (body.parent != 0) passed[body.parent] += sum;
  }
  for (std::size_t i = group.first_body; i < group.end_body; ++i) {  // Accelerations, passed to the children.
    const Body& body = tree.bodies[i];
    Spatial<X> sum = passed[body.parent];
    for (std::size_t k = 0; k < body.axis_count; ++k) {
      X& a = x[body.velocity + k - group.block.first];
      a = factors.inverse_pivots[body.velocity + k] * a - power(factors.gains[body.axis + k], sum);
      sum += times(factors.axes[body.axis + k], a);
    }
    passed[i] = sum;
  }
}

template <class T, class X>
void substitute(const MassPattern& pattern, const Factors<T>& factors, const Group& group, X* x) {
  const std::size_t first = group.block.first;
  const std::span rows =
      std::span(pattern.rows)
          .subspan(pattern.has_axis_rows ? pattern.tree->bodies[group.first_body].axis : first, group.block.count);
  const MassPattern::Entry* const entries = pattern.entries.data();
  const T* const lower = factors.lower.data();
  for (std::size_t i = rows.size(); i-- > 0;) {
    const auto [velocity, start, depth] = rows[i];
    const X own = x[velocity - first];
    if constexpr (std::is_same_v<X, Lanes>) {
      if (is_zero(own)) continue;  // The rows of a Jacobian move few branches.
    }
    for (std::size_t at = start; at < start + depth; ++at) x[entries[at].velocity - first] -= lower[at] * own;
  }
  for (const auto [velocity, start, depth] : rows) {
    X sum = factors.inverse_pivots[velocity] * x[velocity - first];
    for (std::size_t at = start; at < start + depth; ++at) sum -= lower[at] * x[entries[at].velocity - first];
    x[velocity - first] = sum;
  }
}

template <class T, class X>
void solve_each(const MassPattern& pattern, const Factors<T>& factors, const Group& group, std::span<X> x) {
  for (std::size_t first = 0; first < x.size(); first += group.block.count) {
    if (!pattern.is_recursive) {
      substitute(pattern, factors, group, &x[first]);
      continue;
    }
    thread_local std::vector<Spatial<X>> passed;
    passed.resize(pattern.tree->bodies.size());
    solve_recursively(*pattern.tree, factors, group, &x[first], passed.data());
  }
}

[[gnu::flatten]] SALTUS_VECTORISED void solve_lanes(const MassPattern& pattern, const Factors<double>& factors,
                                                    const Group& group, std::span<Lanes> x) {
  solve_each(pattern, factors, group, x);
}

}  // namespace

void MassPattern::reset(const Tree& of, bool is_diagonal) {
  const bool follows_axes = !is_diagonal && !of.has_mimic();
  if (tree == &of && has_axis_rows == follows_axes) return;
  tree = &of;
  has_axis_rows = follows_axes;
  rows.clear();
  entries.clear();
  std::vector<std::size_t> parents;
  std::size_t squared_depths = 0;
  const auto add_row = [&](std::size_t velocity, std::size_t parent) {
    const std::uint32_t depth = parent == none ? 0 : rows[parent].depth + 1;
    rows.push_back({static_cast<std::uint32_t>(velocity), 0, depth});
    parents.push_back(parent);
    squared_depths += std::size_t{depth} * depth;
  };
  for (std::size_t k = 0; !has_axis_rows && k < of.velocity_count; ++k)
    add_row(k, is_diagonal || k == 0 ? none : k - 1);
  for (std::size_t i = 1; has_axis_rows && i < of.bodies.size(); ++i) {
    const Body &body = of.bodies[i], &parent = of.bodies[body.parent];
    add_row(body.velocity, body.parent == 0 ? none : parent.axis + parent.axis_count - 1);
    for (std::size_t k = 1; k < body.axis_count; ++k) add_row(body.velocity + k, rows.size() - 1);
  }
  is_recursive = has_axis_rows && squared_depths > most_squared_depth * rows.size();
  for (std::uint32_t i = 0; !is_recursive && i < rows.size(); ++i) {
    rows[i].start = static_cast<std::uint32_t>(entries.size());
    for (std::size_t k = 0; k < rows[i].depth; ++k) entries.push_back(entries[rows[parents[i]].start + k]);
    entries.resize(entries.size() + padding - rows[i].depth % padding, {i, rows[i].velocity});
  }
}

template <class T>
[[gnu::flatten]] void MassPattern::solve(const Factors<T>& factors, const Group& group, std::span<T> x) const {
  solve_each(*this, factors, group, x);
}

void MassPattern::solve(const Factors<double>& factors, const Group& group, std::span<Lanes> x) const {
  solve_lanes(*this, factors, group, x);
}

template <class T>
void MassFactors<T>::reset(const Mechanism<T>& mechanism) {
  const Tree& tree = *mechanism.tree;
  mechanism_ = &mechanism;
  pattern.reset(tree, mechanism.simplified);
  is_gathered_ = false;
  mass_.resize(pattern.entries.size());
  diagonal_.resize(tree.velocity_count);
  inverse_pivots_.resize(tree.velocity_count);
  gains_.resize(pattern.is_recursive ? tree.axis_count : 0);
  articulated_.resize(pattern.is_recursive ? tree.bodies.size() : 0);
}

template <class T>
void MassFactors<T>::factor(Factors<T>& factors, std::span<const T> added) {
  for (std::size_t k = 0; k < diagonal_.size(); ++k)
    diagonal_[k] = added.empty() ? mechanism_->armature[k] : mechanism_->armature[k] + added[k];
  if (pattern.is_recursive) {
    factor_recursively(factors);
  } else {
    if (!std::exchange(is_gathered_, true)) gather(factors);
    lower_ = mass_;
    eliminate(pattern, diagonal_.data(), lower_.data(), inverse_pivots_.data());
  }
  factors.inverse_pivots = inverse_pivots_;
  factors.lower = lower_;
  factors.gains = gains_;
}

template <class T>
void MassFactors<T>::gather(const Factors<T>& factors) {
  const std::vector<Body>& bodies = mechanism_->tree->bodies;
  if (!pattern.has_axis_rows) std::ranges::fill(mass_, T(0.0));
  composite_.assign(factors.inertias.begin(), factors.inertias.end());
  for (std::size_t i = bodies.size(); --i > 0;) {
    const Body& body = bodies[i];
    for (std::size_t k = 0; k < body.axis_count; ++k) {
      const Spatial<T> force = composite_[i] * factors.axes[body.axis + k];
      if (!pattern.has_axis_rows) {
        add_geared_entries(factors, i, k, force);
        continue;
      }
      const MassPattern::Row row = pattern.rows[body.axis + k];
      for (std::size_t at = row.start; at <= row.start + row.depth; ++at)
        mass_[at] = power(factors.axes[pattern.entries[at].row], force);
    }
    if (body.parent != 0) composite_[body.parent] += composite_[i];
  }
}

/// Between the k-th axis of a body, whose unit acceleration takes `force`, and itself and each axis before it.
template <class T>
[[gnu::noinline]] void MassFactors<T>::add_geared_entries(const Factors<T>& factors, std::size_t index, std::size_t k,
                                                          const Spatial<T>& force) {
  const std::vector<Body>& bodies = mechanism_->tree->bodies;
  const Body& body = bodies[index];
  const std::size_t end = mechanism_->tree->has_mimic() ? 0 : body.parent;
  for (std::size_t j = index; j != end; j = bodies[j].parent) {
    const Body& other = bodies[j];
    for (std::size_t l = 0; l < (j == index ? k + 1 : other.axis_count); ++l) {
      const auto [column, row] = std::minmax({body.velocity + k, other.velocity + l});
      if (row != column && mechanism_->simplified) continue;
      const T entry = geared(body, geared(other, power(factors.axes[other.axis + l], force)));
      mass_[pattern.rows[row].start + pattern.rows[row].depth - (row - column)] +=
          row == column && j != index ? entry + entry : entry;
    }
  }
}

template <class T>
void MassFactors<T>::factor_recursively(const Factors<T>& factors) {
  const std::vector<Body>& bodies = mechanism_->tree->bodies;
  for (std::size_t i = 1; i < bodies.size(); ++i) articulated_[i] = ArticulatedInertia<T>::rigid(factors.inertias[i]);
  for (std::size_t i = bodies.size(); --i > 0;) {
    const Body& body = bodies[i];
    for (std::size_t k = body.axis_count; k-- > 0;) {
      const Spatial<T>& axis = factors.axes[body.axis + k];
      const Spatial<T> resistance = articulated_[i] * axis;
      const T inverse_pivot = 1.0 / (power(axis, resistance) + diagonal_[body.velocity + k]);
      const Spatial<T> gain = inverse_pivot * resistance;
      inverse_pivots_[body.velocity + k] = inverse_pivot;
      gains_[body.axis + k] = gain;
      if (k > 0) {
        articulated_[i].reduce(gain, resistance);
      } else if (body.parent != 0) {
        articulated_[body.parent].add_reduced(articulated_[i], gain, resistance);
      }
    }
  }
}

template void MassPattern::solve(const Factors<double>&, const Group&, std::span<double>) const;
template void MassPattern::solve(const Factors<Jet>&, const Group&, std::span<Jet>) const;
template void MassPattern::solve(const Factors<Var>&, const Group&, std::span<Var>) const;
template class MassFactors<double>;
template class MassFactors<Jet>;
template class MassFactors<Var>;

}  // namespace saltus::multibody
