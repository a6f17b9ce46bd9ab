// The pass in doubles, which every rollout starts with.
#pragma once

#include "rollout/rollout.hpp"

namespace saltus::inline rollout {

/// A stack of checkpoints whose memory is reused.
class Checkpoints {
 public:
  void clear() { count_ = 0; }
  std::size_t size() const { return count_; }
  const Checkpoint& operator[](std::size_t index) const { return kept_[index]; }
  Checkpoint& push() { return ++count_ > kept_.size() ? kept_.emplace_back() : kept_[count_ - 1]; }
  void pop() { --count_; }

 private:
  std::deque<Checkpoint> kept_;
  std::size_t count_ = 0;
};

/// The pass in doubles, with what it leaves for the others.
struct PlainPass {
  explicit PlainPass(const SceneSource& source) : rollout(source) {}

  Rollout<double> rollout;
  RolloutLog log;
  Checkpoints checkpoints;
  Vector<double> x;
};

}  // namespace saltus::inline rollout
