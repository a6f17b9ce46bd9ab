// Reverse mode over a whole rollout: tapes one segment of steps at a time, from checkpoints, last segment first.
#pragma once

#include "autodiff/vector_access.hpp"
#include "rollout/plain_pass.hpp"

namespace saltus::inline rollout {

/// How many steps lie between two checkpoints of the pass in doubles.
long checkpoint_spacing(const Rollout<double>& rollout, std::size_t memory);

class ReversePass {
 public:
  explicit ReversePass(const SceneSource& source) : rollout_(source) {}

  /// Sets `derivatives` to those of the loss of the finished pass `plain`. If that has dropped some of its log, `spare`
  /// refills it. Throws JobError, with the step and the plugin, if the gradient is not finite.
  void gradient(const Request& request, PlainPass& plain, PlainPass* spare, std::size_t memory,
                std::span<double> derivatives);

 private:
  void run(const Request& request, PlainPass& plain, PlainPass* spare, std::size_t memory);
  void enter(const Checkpoint& checkpoint);
  void tape_until(long end, bool is_last, std::size_t memory);
  void transpose_segment();
  void transpose(const Tape::Mark& from);
  [[noreturn]] void blame_for_not_finite(const Tape::Mark& from);
  template <class Visit>
  void for_each_state_slot(Visit visit);

  Tape tape_;
  Rollout<Var> rollout_;
  Vector<Var> x_;
  Checkpoint first_;
  std::vector<Vector<Var>> initial_state_;
  Checkpoints splits_;   ///< Made where a segment's tape outgrows the budget.
  Tape::Mark prepared_;  ///< What lies before it is the preparation, which all segments share.
  std::size_t entered_size_ = 0;
  std::vector<double> adjoints_, carried_, seeded_;
  std::vector<Blame::Handover> trail_;
};

}  // namespace saltus::inline rollout
