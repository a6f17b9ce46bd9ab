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

  /// Adds a checkpoint here. Once the log has more than `most_log_bytes`, what it gains up to each is dropped.
  void add_checkpoint(std::size_t most_log_bytes);
  /// Whether the log lacks the steps that follow a checkpoint.
  bool has_dropped(const Checkpoint& from) const { return from.tick.index >= first_dropped; }
  /// Takes the steps of `original` from one of its checkpoints up to the step `end` again, to fill its log with them.
  /// This pass has been started as that one was.
  void refill(PlainPass& original, const Checkpoint& from, long end);

  static constexpr long none_dropped = std::numeric_limits<long>::max();

  Rollout<double> rollout;
  RolloutLog log;
  long first_dropped = none_dropped;  ///< The step at which the log ends.
  Checkpoints checkpoints;
  Vector<double> x;
};

}  // namespace saltus::inline rollout
