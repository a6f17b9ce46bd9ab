// What `audit` and `compare` both show of an audit.
#pragma once

#include <saltus/audit.hpp>
#include <string>

#include "command.hpp"

namespace saltus::cli {

/// What `grad` gives, and under `audit` by path: gradient, reference, error, cosine, verdict and the words about them.
Json to_json(const Audit& audit);
/// A short one in full, a long one by its norm.
std::string gradient_text(const Array& gradient);
std::string error_text(const PathAudit& audit);
/// A share as a percentage, for a person.
std::string percent(double share);
/// The verdict, marked if the reference is unsure.
std::string verdict_text(const PathAudit& audit);
/// Declares --reference-steps.
void declare_reference_steps(Arguments& arguments, long& steps);

}  // namespace saltus::cli
