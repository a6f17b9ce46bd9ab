// How `fit` and `eval` show predictions beside recordings.
#pragma once

#include <saltus/fit.hpp>

#include "command.hpp"

namespace saltus::cli {

/// `error` and `recordings` in the JSON, and a table of the errors.
void show_errors(Session& session, const Evaluation& evaluation, const std::vector<Recording>& recordings);

/// The errors, and plots of the first recordings with their predictions.
void report_predictions(Report& report, const Evaluation& evaluation, const std::vector<Recording>& recordings);

}  // namespace saltus::cli
