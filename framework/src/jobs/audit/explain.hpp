// Why a gradient got its verdict, and what to do, in plain words.
#pragma once

#include "jobs/audit/reference.hpp"

namespace saltus::inline jobs {

/// Fills `cause` and `advice`, given the rest. `own` is the rollout at the scene's own step.
void explain(PathAudit& audit, const Result& own, RefinementStudy& study, const AuditedPath& variable,
             const Reference& reference);

}  // namespace saltus::inline jobs
