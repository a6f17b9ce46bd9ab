// What Mechanics offers to implicit integrators.
#include "autodiff/newton_krylov.hpp"
#include "engine/mechanics.hpp"

namespace saltus::inline engine {
namespace {

/// The share of the state by which a central difference moves it.
constexpr double difference_share = 1e-6;
/// A velocity that moves the positions by this share in a step counts as ordinary, even at rest.
constexpr double ordinary_travel = 1e-2;

template <class T>
double largest_of(const Vector<T>& numbers) {
  double largest = 0;
  for (std::size_t i = 0; i < numbers.size(); ++i) largest = std::max(largest, std::abs(value(numbers[i])));
  return largest;
}

}  // namespace

template <class T>
double Mechanics<T>::largest_rate(std::size_t handle) {
  double largest = 0;
  for_rates(handle, [&](const Vector<T>& numbers) { largest = std::max(largest, largest_of(numbers)); });
  return largest;
}

template <class T>
double Mechanics<T>::largest_position(std::size_t handle) const {
  double largest = 0;
  for (const Part<T>* part : *parts_) largest = std::max(largest, largest_of(part->q[handle]));
  return largest;
}

template <class T>
void Mechanics<T>::multiply_jacobian(Rate out, Position at, Rate moving, const T& lead, Rate along) {
  constexpr std::size_t moved = position_handles, changed = rate_handles, behind = rate_handles + 1;
  const std::size_t result = rate_index(out), direction = rate_index(along);
  const double scale =
      largest_rate(rate_index(moving)) + largest_position(position_index(at)) / assembly_.step_length();
  const double length = largest_rate(direction);
  const double spacing = difference_share * (scale > 0.0 && length > 0.0 ? scale / length : 1.0);
  for (const double side : {-spacing, spacing}) {
    displace_from(moved, position_index(at), side * lead, direction);
    combine_rates(changed, rate_index(moving), T(side), direction);
    accelerate_at(side < 0.0 ? behind : result, moved, changed);
  }
  combine_rates(behind, result, T(-1.0), behind);
  combine_rates(result, behind, T(0.5 / spacing - 1.0), behind);
}

template <class T>
void Mechanics<T>::solve(Rate x, Rate residual, const std::function<void()>& evaluate) {
  const auto gather = [&](Rate handle, std::vector<T>& out) {
    out.clear();
    for_rates(rate_index(handle), [&](const Vector<T>& numbers) {
      for (std::size_t i = 0; i < numbers.size(); ++i) out.push_back(numbers[i]);
    });
  };
  const Residual<T> residual_at = [&](std::span<const T> given, std::vector<T>& out) {
    const T* next = given.data();
    for_rates(rate_index(x), [&](Vector<T>& numbers) {
      for (std::size_t i = 0; i < numbers.size(); ++i) numbers.set(i, *next++);
    });
    for (Part<T>* part : *parts_) ++part->stamp;
    if (stage_forces != nullptr) stage_forces->forget_stages();
    if (constraint_ != nullptr) constraint_->forget_stages();
    evaluate();
    gather(residual, out);
    if (out.size() != given.size()) throw JobError("its residual is a scratch vector that it has not written");
  };
  std::vector<T> unknowns;
  gather(x, unknowns);
  if (!solve_for_root<T>(residual_at, ordinary_travel * largest_position(0) / assembly_.step_length(), unknowns))
    throw JobError("its implicit equation has no solution near the state; raise world.steps");
}

template void Mechanics<double>::multiply_jacobian(Rate, Position, Rate, const double&, Rate);
template void Mechanics<Jet>::multiply_jacobian(Rate, Position, Rate, const Jet&, Rate);
template void Mechanics<Var>::multiply_jacobian(Rate, Position, Rate, const Var&, Rate);
template void Mechanics<double>::solve(Rate, Rate, const std::function<void()>&);
template void Mechanics<Jet>::solve(Rate, Rate, const std::function<void()>&);
template void Mechanics<Var>::solve(Rate, Rate, const std::function<void()>&);

}  // namespace saltus::inline engine
