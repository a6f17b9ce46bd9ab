// Forward mode over a function of Jets.
#pragma once

#include <functional>
#include <saltus/plugin/scalar.hpp>
#include <span>

namespace saltus::inline autodiff {

/// Fills `jacobian` (row by row; one row for each output) by Ceres' automatic differentiation of
/// `function(x, outputs)`, which takes Jets.
void jet_jacobian(std::span<const double> x, std::size_t outputs, const std::function<void(const Jet*, Jet*)>& function,
                  std::span<double> jacobian);

}  // namespace saltus::inline autodiff
