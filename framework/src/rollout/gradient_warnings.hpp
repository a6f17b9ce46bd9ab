// What is to be said of a gradient, from the facts of its rollout.
#pragma once

#include "rollout/evaluator.hpp"

namespace saltus::inline rollout {

/// After a rollout with contact: if the contact model's gradients are not those of the physics, or of first order.
void warn_of_contact_model(const Assembly<double>& assembly, std::vector<std::string>& warnings);

/// Of impacts at which the loss has no gradient. `x` is where `evaluator` made the result.
void warn_of_impacts(Evaluator& evaluator, std::span<const double> x, Result& result);

/// If the gradient at the request's start holds for so small a change that it is useless. May take one more rollout.
void warn_of_chaos(Evaluator& evaluator, std::span<const double> gradient, Result& result);

}  // namespace saltus::inline rollout
