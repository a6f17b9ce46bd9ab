// Makes a tape the thread's own for a while.
#pragma once

#include <utility>

#include "autodiff/vector_access.hpp"

namespace saltus::inline autodiff {

class Taping {
 public:
  explicit Taping(Tape& tape) : outer_(std::exchange(active_tape, &tape)) {}
  Taping(const Taping&) = delete;
  Taping& operator=(const Taping&) = delete;
  ~Taping() { active_tape = outer_; }

 private:
  Tape* outer_;
};

}  // namespace saltus::inline autodiff
