// How a host, such as an interpreter, gets a word in during a long call.
#pragma once

#include <functional>
#include <saltus/error.hpp>

namespace saltus {

/// While it lives, every step that this thread takes first calls `hook`. To end the call in progress, the hook throws
/// something that is no std::exception, which passes through every job.
class SALTUS_API StepHook {
 public:
  explicit StepHook(std::function<void()> hook);
  StepHook(const StepHook&) = delete;
  StepHook& operator=(const StepHook&) = delete;
  ~StepHook();

 private:
  std::function<void()> hook_;
  const std::function<void()>* outer_;
};

}  // namespace saltus
