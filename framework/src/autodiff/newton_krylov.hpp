// The root of a system of equations whose Jacobian A is never formed, with its derivative: dx = -A^-1 dr.
#pragma once

#include <functional>
#include <saltus/plugin/scalar.hpp>
#include <span>
#include <vector>

namespace saltus::inline autodiff {

template <class T>
using Residual = std::function<void(std::span<const T> x, std::vector<T>& out)>;

/// By Newton's method with GMRES, from x. `scale` is an ordinary size of its numbers, for where they are zero.
/// The first call of `residual` is at x as given, and the last at the root. False if none was found.
template <class T>
bool solve_for_root(const Residual<T>& residual, double scale, std::vector<T>& x);

}  // namespace saltus::inline autodiff
