// The mass matrix of a forest of bodies, factored, and solves with it.
//
// M = L^T D L, where a row of L has entries for the ancestors of its velocity alone (Featherstone). M comes from the
// composite-body algorithm. Mimic joints tie branches together, so with them every earlier velocity is an ancestor.
// Long chains would fill L; they take the articulated-body recursion, whose time is linear in their length.
#pragma once

#include <saltus/plugin/lanes.hpp>

#include "multibody/mechanism.hpp"

namespace saltus::multibody {

/// What the dynamics need of one q. All spatial quantities are in world axes, about the origin of their tree.
template <class T>
struct Factors {
  std::span<const Inertia<T>> inertias;  ///< By body.
  std::span<const Spatial<T>> axes;      ///< Each direction of motion, at unit rate.
  std::span<const T> inverse_pivots;     ///< 1 / D, by velocity.
  std::span<const T> lower;              ///< L, row by row.
  std::span<const Spatial<T>> gains;     ///< In its place, by axis: the force passed back under a unit force.
};

/// Where L has entries.
class MassPattern {
 public:
  struct Row {
    std::uint32_t velocity = 0;
    std::uint32_t start = 0, depth = 0;  ///< Of its entries: one for each ancestor from the root on, then the diagonal.
  };
  struct Entry {
    std::uint32_t row = 0, velocity = 0;  ///< Of the ancestor.
  };

  void reset(const Tree& tree, bool is_diagonal);

  /// x = M^-1 x, for the velocities of one group. x may be several such vectors.
  template <class T>
  void solve(const Factors<T>& factors, const Group& group, std::span<T> x) const;
  void solve(const Factors<double>& factors, const Group& group, std::span<Lanes> x) const;

  const Tree* tree = nullptr;
  bool is_recursive = false;   ///< It has no entries, and gains serve.
  bool has_axis_rows = false;  ///< Row k is that of axis k; otherwise it is that of velocity k.
  std::vector<Row> rows;
  std::vector<Entry> entries;
};

template <class T>
class MassFactors {
 public:
  void reset(const Mechanism<T>& mechanism);
  /// The next factor() has other inertias and axes.
  void forget() { is_gathered_ = false; }
  /// Given the inertias and the axes, sets the rest. `added` is on M's diagonal, beside the armature; empty is zero.
  void factor(Factors<T>& factors, std::span<const T> added);

  MassPattern pattern;

 private:
  [[gnu::flatten]] void gather(const Factors<T>& factors);
  void add_geared_entries(const Factors<T>& factors, std::size_t index, std::size_t k, const Spatial<T>& force);
  [[gnu::flatten]] void factor_recursively(const Factors<T>& factors);

  const Mechanism<T>* mechanism_ = nullptr;
  bool is_gathered_ = false;
  std::vector<T> mass_, lower_, diagonal_, inverse_pivots_;
  std::vector<Spatial<T>> gains_;
  std::vector<Inertia<T>> composite_;
  std::vector<ArticulatedInertia<T>> articulated_;
};

extern template class MassFactors<double>;
extern template class MassFactors<Jet>;
extern template class MassFactors<Var>;

}  // namespace saltus::multibody
