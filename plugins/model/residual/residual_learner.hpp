// How a residual learns from recordings of the model that it corrects.
#pragma once

#include <memory>
#include <saltus/plugin/learner.hpp>
#include <saltus/plugin/node.hpp>

#include "correction.hpp"

namespace saltus::residual {

/// The model as its scene has it.
struct Subject {
  std::string name;
  Correction correction;
  bool trained = false;  ///< If so, training goes on from the correction's weights and keeps its normalisation.
  std::size_t horizon = 1;
  std::vector<Quantity> states, signals;
  Node overriding;  ///< A key of the scene that replaces numbers of the weights file, if any.
};

std::unique_ptr<Learner> make_learner(Subject subject);

}  // namespace saltus::residual
