// How a graph network simulator learns from recorded positions.
#pragma once

#include <memory>
#include <saltus/plugin/learner.hpp>
#include <saltus/plugin/node.hpp>

#include "trained.hpp"

namespace saltus::gns {

/// The model as its scene has it.
struct Subject {
  std::string name;
  Settings settings;
  bool radius_given = false;               ///< If not, a data set's own applies.
  std::shared_ptr<const Trained> trained;  ///< What to go on from, if anything.
  // For recordings that do not have their own.
  std::vector<int> types;
  std::vector<double> gravity, bounds;
  Array material;  ///< Empty if the scene gives none.
  Node width;      ///< For messages.
};

std::unique_ptr<Learner> make_learner(Subject subject);

}  // namespace saltus::gns
