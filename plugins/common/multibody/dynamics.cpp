#include "multibody/dynamics.hpp"

#include <algorithm>
#include <saltus/plugin/vectorised.hpp>

namespace saltus::multibody {
namespace {

bool is_same(double a, double b) { return a == b; }
bool is_same(const Jet& a, const Jet& b) { return a.a == b.a && a.v == b.v; }
/// The tape reuses its slots, so equal ones prove nothing.
bool is_same(const Var& /*a*/, const Var& /*b*/) { return false; }

/// Makes `kept` a copy of `numbers`, and says whether it already was.
template <class T>
bool keep(std::vector<T>& kept, std::span<const T> numbers) {
  if (std::ranges::equal(kept, numbers, [](const T& a, const T& b) { return is_same(a, b); })) return true;
  kept.assign(numbers.begin(), numbers.end());
  return false;
}

/// The numbers of several vectors, which go through a solve side by side.
struct Lanes {
  static constexpr std::size_t count = 4;
  using Numbers [[gnu::vector_size(count * sizeof(double)), gnu::aligned(sizeof(double))]] = double;
  Numbers numbers{};

  friend Lanes operator+(const Lanes& a, const Lanes& b) { return {a.numbers + b.numbers}; }
  friend Lanes operator-(const Lanes& a, const Lanes& b) { return {a.numbers - b.numbers}; }
  friend Lanes operator*(double s, const Lanes& a) { return {s * a.numbers}; }
};

template <class T, class X>
X power_along(const Spatial<T>& a, const Spatial<X>& b) {
  return (a.angular.x * b.angular.x + a.angular.y * b.angular.y + a.angular.z * b.angular.z) +
         (a.linear.x * b.linear.x + a.linear.y * b.linear.y + a.linear.z * b.linear.z);
}

template <class T, class X>
Spatial<X> times(const Spatial<T>& a, const X& s) {
  return {{a.angular.x * s, a.angular.y * s, a.angular.z * s}, {a.linear.x * s, a.linear.y * s, a.linear.z * s}};
}

/// x = M^-1 x, in numbers of the type X. `passed` has room for each body, and the world's is zero.
template <class T, class X>
[[gnu::flatten]] void solve_articulated(std::span<const Body> bodies, const typename Dynamics<T>::Factors& factors,
                                        const Group& group, X* x, Spatial<X>* passed) {
  const std::size_t first = group.block.first;
  std::fill(passed + group.first_body, passed + group.end_body, Spatial<X>{});
  for (std::size_t i = group.end_body; i-- > group.first_body;) {  // Forces, passed to the parents.
    const Body& body = bodies[i];
    Spatial<X> sum = passed[i];
    for (std::size_t k = body.axis_count; k-- > 0;) {
      X& force = x[body.velocity + k - first];
      force = force - power_along(factors.axes[body.axis + k].motion, sum);
      sum += times(factors.axes[body.axis + k].gain, force);
    }
    if (body.parent != 0) passed[body.parent] += sum;
  }
  for (std::size_t i = group.first_body; i < group.end_body; ++i) {  // Accelerations, passed to the children.
    const Body& body = bodies[i];
    Spatial<X> sum = passed[body.parent];
    for (std::size_t k = 0; k < body.axis_count; ++k) {
      X& a = x[body.velocity + k - first];
      a = factors.inverse_pivots[body.velocity + k] * a - power_along(factors.axes[body.axis + k].gain, sum);
      sum += times(factors.axes[body.axis + k].motion, a);
    }
    passed[i] = sum;
  }
}

[[gnu::flatten]] SALTUS_VECTORISED void solve_side_by_side(std::span<const Body> bodies,
                                                           const Dynamics<double>::Factors& factors, const Group& group,
                                                           std::span<double> x) {
  thread_local std::vector<Lanes> kept_numbers;
  thread_local std::vector<Spatial<Lanes>> kept_passed;
  const std::size_t size = group.block.count, vectors = x.size() / size;
  kept_numbers.resize(size);
  kept_passed.resize(bodies.size());
  Lanes* const numbers = kept_numbers.data();
  for (std::size_t first = 0; first < vectors; first += Lanes::count) {
    std::array<double*, Lanes::count> of{};  // Lanes that are left over repeat the last vector.
    for (std::size_t lane = 0; lane < of.size(); ++lane) of[lane] = &x[std::min(first + lane, vectors - 1) * size];
    for (std::size_t k = 0; k < size; ++k) numbers[k].numbers = Lanes::Numbers{of[0][k], of[1][k], of[2][k], of[3][k]};
    solve_articulated<double, Lanes>(bodies, factors, group, numbers, kept_passed.data());
    for (std::size_t k = 0; k < size; ++k) {
#pragma GCC unroll 4
      for (std::size_t lane = 0; lane < of.size(); ++lane) of[lane][k] = numbers[k].numbers[lane];
    }
  }
}

}  // namespace

template <class T>
void Dynamics<T>::reset(const Mechanism<T>& mechanism) {
  const Tree& tree = *mechanism.tree;
  mechanism_ = &mechanism;
  bodies_ = tree.bodies;
  size_ = tree.velocity_count;
  is_placed_ = is_factored_ = false;
  const std::size_t count = bodies_.size();
  all_ = {{0, size_}, 1, count};
  factors_.inertias.assign(count, {});
  factors_.axes.resize(tree.axis_count);
  factors_.inverse_pivots.resize(size_);
  factors_.lower.resize(tree.has_mimic() && !mechanism.simplified ? size_ * size_ : 0);
  poses_.resize(count);
  moving_.resize(count);
  articulated_.resize(count);
  composite_.resize(count);
  passed_.resize(count);
  diagonal_.resize(size_);
}

template <class T>
void Dynamics<T>::place(Numbers q, Numbers added) {
  if (!keep(added_, added)) is_factored_ = false;
  if (keep(placed_at_, q) && is_placed_) return;
  is_placed_ = true;
  is_factored_ = false;
  for (std::size_t i = 1; i < bodies_.size(); ++i) {
    const Body& body = bodies_[i];
    const Segment<T>& segment = mechanism_->segments[i];
    const Pose<T>& parent = poses_[body.parent];
    Pose<T> pose = hang(parent.rotation, parent.position, body, segment, q);
    if (body.carries_tree) pose.position = {};
    poses_[i] = pose;
    for (std::size_t k = 0; k < body.axis_count; ++k) {
      factors_.axes[body.axis + k].motion =
          unit_motion(body, direction(body, segment, parent.rotation, pose.rotation, k), pose.position);
    }
    if (!body.massless) factors_.inertias[i] = segment.inertia.placed(pose);
  }
}

template <class T>
void Dynamics<T>::accelerate(Numbers v, Numbers force, std::span<T> a) {
  inverse(mechanism_->simplified ? Numbers{} : v, {}, mechanism_->gravity, a);
  for (std::size_t k = 0; k < size_; ++k) a[k] = force[k] - a[k];
  solve(all_, a);
}

template <class T>
[[gnu::always_inline]] inline Spatial<T> Dynamics<T>::joint_motion(const Body& body, Numbers rates) const {
  Spatial<T> sum = geared(body, rates[body.velocity]) * factors_.axes[body.axis].motion;
  for (std::size_t k = 1; k < body.axis_count; ++k)
    sum += rates[body.velocity + k] * factors_.axes[body.axis + k].motion;
  return sum;
}

template <class T>
void Dynamics<T>::inverse(Numbers v, Numbers a, const Vec3<T>& gravity, std::span<T> force) {
  moving_[0].acceleration.linear = -gravity;  // Lifting the world has the same effect as gravity.
  for (std::size_t i = 1; i < bodies_.size(); ++i) {
    const Body& body = bodies_[i];
    const Inertia<T>& inertia = factors_.inertias[i];
    const Moving& parent = moving_[body.parent];
    Moving& own = moving_[i];
    Spatial<T> acceleration = parent.acceleration;
    if (!a.empty()) acceleration += joint_motion(body, a);
    if (!v.empty()) {
      const Spatial<T> relative = joint_motion(body, v);
      acceleration += cross_motion(parent.velocity, relative);
      own.velocity = parent.velocity + relative;
    }
    own.acceleration = acceleration;
    own.force = inertia * acceleration;
    if (!v.empty()) own.force += cross_force(own.velocity, inertia * own.velocity);
  }
  std::fill(force.begin(), force.end(), T(0.0));
  for (std::size_t i = bodies_.size(); --i > 0;) {
    const Body& body = bodies_[i];
    for (std::size_t k = 0; k < body.axis_count; ++k)
      force[body.velocity + k] += geared(body, power(factors_.axes[body.axis + k].motion, moving_[i].force));
    if (body.parent != 0) moving_[body.parent].force += moving_[i].force;
  }
}

template <class T>
const typename Dynamics<T>::Factors& Dynamics<T>::factor() {
  if (is_factored_) return factors_;
  is_factored_ = true;
  for (std::size_t k = 0; k < size_; ++k)
    diagonal_[k] = added_.empty() ? mechanism_->armature[k] : mechanism_->armature[k] + added_[k];
  if (is_dense()) {
    gather_mass_matrix();
    factor_dense();
  } else {
    factor_articulated();
  }
  return factors_;
}

template <class T>
typename Dynamics<T>::Factors& Dynamics<T>::restore() {
  is_placed_ = false;
  is_factored_ = true;
  return factors_;
}

template <class T>
void Dynamics<T>::factor_articulated() {
  for (std::size_t i = 1; i < bodies_.size(); ++i) articulated_[i] = ArticulatedInertia<T>::rigid(factors_.inertias[i]);
  for (std::size_t i = bodies_.size(); --i > 0;) {
    const Body& body = bodies_[i];
    for (std::size_t k = body.axis_count; k-- > 0;) {
      Axis& axis = factors_.axes[body.axis + k];
      const Spatial<T> resistance = articulated_[i] * axis.motion;
      const T inverse_pivot = 1.0 / (power(axis.motion, resistance) + diagonal_[body.velocity + k]);
      const Spatial<T> gain = inverse_pivot * resistance;
      factors_.inverse_pivots[body.velocity + k] = inverse_pivot;
      axis.gain = gain;
      if (k > 0) {
        articulated_[i].reduce(gain, resistance);
      } else if (body.parent != 0) {
        articulated_[body.parent].add_reduced(articulated_[i], gain, resistance);
      }
    }
  }
}

/// The composite-body algorithm: adds M's diagonal to diagonal_, and sets `lower` to what is below, if it has room.
template <class T>
void Dynamics<T>::gather_mass_matrix() {
  std::fill(factors_.lower.begin(), factors_.lower.end(), T(0.0));
  composite_ = factors_.inertias;
  for (std::size_t i = bodies_.size(); --i > 0;) {
    const Body& body = bodies_[i];
    for (std::size_t k = 0; k < body.axis_count; ++k)
      add_mass_entries(i, k, composite_[i] * factors_.axes[body.axis + k].motion);
    if (body.parent != 0) composite_[body.parent] += composite_[i];
  }
}

/// Between the k-th axis of a body, whose unit acceleration takes `force`, and itself and each axis before it.
template <class T>
void Dynamics<T>::add_mass_entries(std::size_t index, std::size_t k, const Spatial<T>& force) {
  const Body& body = bodies_[index];
  const std::size_t end = mechanism_->tree->has_mimic() ? 0 : body.parent;
  for (std::size_t j = index; j != end; j = bodies_[j].parent) {
    const Body& other = bodies_[j];
    for (std::size_t l = 0; l < (j == index ? k + 1 : other.axis_count); ++l) {
      const auto [column, row] = std::minmax({body.velocity + k, other.velocity + l});
      if (row != column && factors_.lower.empty()) continue;
      const T entry = geared(body, geared(other, power(factors_.axes[other.axis + l].motion, force)));
      if (row != column) {
        factors_.lower[row * size_ + column] += entry;
      } else {
        diagonal_[row] += j == index ? entry : entry + entry;
      }
    }
  }
}

/// Written out, since Eigen's solvers skip entries that equal zero, and their derivatives with them.
template <class T>
void Dynamics<T>::factor_dense() {
  for (std::size_t row = 0; row < size_; ++row) {
    if (!factors_.lower.empty()) {
      T* own = &factors_.lower[row * size_];  // Holds L D at first, and then L.
      for (std::size_t column = 0; column < row; ++column) {
        for (std::size_t k = 0; k < column; ++k) own[column] -= own[k] * factors_.lower[column * size_ + k];
      }
      for (std::size_t column = 0; column < row; ++column) {
        const T entry = own[column] * factors_.inverse_pivots[column];
        diagonal_[row] -= entry * own[column];
        own[column] = entry;
      }
    }
    factors_.inverse_pivots[row] = 1.0 / diagonal_[row];
  }
}

template <class T>
void Dynamics<T>::solve(const Group& group, std::span<T> x) {
  factor();
  const std::size_t count = group.block.count;
  if constexpr (!is_differentiated<T>) {
    if (x.size() > count && !is_dense()) return solve_side_by_side(bodies_, factors_, group, x);
  }
  for (std::size_t first = 0; first < x.size(); first += count) {
    is_dense() ? solve_dense(x.subspan(first, count))
               : solve_articulated<T, T>(bodies_, factors_, group, &x[first], passed_.data());
  }
}

template <class T>
void Dynamics<T>::solve_dense(std::span<T> x) const {
  const std::vector<T>& lower = factors_.lower;
  const std::size_t rows = lower.empty() ? 0 : size_;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t k = 0; k < row; ++k) x[row] -= lower[row * size_ + k] * x[k];
  }
  for (std::size_t k = 0; k < size_; ++k) x[k] *= factors_.inverse_pivots[k];
  for (std::size_t row = rows; row-- > 0;) {
    for (std::size_t k = 0; k < row; ++k) x[k] -= lower[row * size_ + k] * x[row];
  }
}

template <class T>
T Dynamics<T>::kinetic_energy(Numbers v) {
  T twice(0.0);
  if (mechanism_->simplified) {
    factor();
    for (std::size_t k = 0; k < size_; ++k) twice += v[k] * v[k] / factors_.inverse_pivots[k];
    return 0.5 * twice;
  }
  std::vector<T>& momentum = diagonal_;
  inverse({}, v, {}, momentum);
  for (std::size_t k = 0; k < size_; ++k) twice += v[k] * (momentum[k] + mechanism_->armature[k] * v[k]);
  return 0.5 * twice;
}

template class Dynamics<double>;
template class Dynamics<Jet>;
template class Dynamics<Var>;

}  // namespace saltus::multibody
