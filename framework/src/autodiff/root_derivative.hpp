// The derivative of a root: where g(t, inputs) = 0, dt = -dg / g', with g' from a tangent.
#pragma once

#include <functional>
#include <saltus/plugin/scalar.hpp>

namespace saltus::inline autodiff {

/// `root` with its derivative; without one if g does not fall there. g may be called several times. Whatever else its
/// last call computes has the derivative of that time too.
Jet differentiated_root(double root, const std::function<Jet(const Jet&)>& g);
Var differentiated_root(double root, const std::function<Var(const Var&)>& g);

}  // namespace saltus::inline autodiff
