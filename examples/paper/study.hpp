// The parts of the paper that go beyond its tables. Each needs an Output with a report.
#pragma once

#include <saltus/compare.hpp>

#include "output.hpp"
#include "tasks.hpp"

namespace paper {

/// The task under each model that the paper compares. The other laws are other physics, with other exact answers.
std::vector<saltus::ContactChoice> models_of(const Task& task);

/// The errors of the loss and of the gradient under each model, as the step shrinks.
void study_steps(const Task& task, Output& output);
/// The error of the compliant model's gradient against its stiffness.
void study_stiffness(const Task& task, Output& output);
/// The paper's gradient descent beside Ceres under each model, and the cosine with the true gradient on the way.
void study_descent(const Task& task, Output& output);

}  // namespace paper
