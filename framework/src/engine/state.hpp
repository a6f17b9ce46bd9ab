// All that passes from one step to the next, as plain data.
#pragma once

#include "engine/stepper.hpp"

namespace saltus::inline engine {

struct State {
  /// Every position, every velocity, every field, and then the contact results if they are kept.
  std::vector<double> numbers;
  /// The contacts that a law remembers, sorted.
  std::vector<Lasting<double>> contacts;
};

}  // namespace saltus::inline engine
