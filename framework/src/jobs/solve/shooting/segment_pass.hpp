// Runs a segment from its nodes. Its derivatives come from the Jacobian of each step, chained forward.
#pragma once

#include <Eigen/Core>

#include "jobs/solve/shooting/segments.hpp"

namespace saltus::inline jobs {

using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Contacts = std::vector<Lasting<double>>;

/// For one thread. It changes speed, never results.
class SegmentPass {
 public:
  explicit SegmentPass(const SceneSource& source) : plain_(source), taped_(source) {}

  /// `segments` and `request` must last for as long as it runs.
  void start(const Segments& segments, const Request& request, std::span<const double> x, bool derivatives);
  /// `nodes` has the numbers of all nodes, and `contacts` are the warm start. Throws as a rollout does.
  void run(std::size_t segment, std::span<const double> nodes, const Contacts& contacts);

  const State& initial() const { return first_.state; }

  // Of the latest run.
  const Scorer<double>& scorer() const { return plain_.scorer; }
  const State& end() const { return now_.state; }
  /// With a column for each of the segment's variables, then for each number of its inputs.
  struct Jacobians {
    RowMatrix residuals, carried;
    Eigen::RowVectorXd remainder;  ///< Of the part of the loss that is no square.
  };
  const Jacobians& jacobians() const { return jacobians_; }

 private:
  void enter(const Segments::Segment& segment, std::span<const double> nodes, const Contacts& contacts);
  /// Replays the step from `now_`, or with `at_start` the scene's start, and takes the Jacobians past it.
  void differentiate(const Segments::Segment& segment, bool at_start);
  /// Carries the seeded adjoints back, adds the derivative to `row`, and leaves them all zero.
  void sweep(const Segments::Segment& segment, Eigen::Ref<Eigen::RowVectorXd> row);

  const Segments* segments_ = nullptr;
  const Request* request_ = nullptr;
  bool derivatives_ = false;

  RolloutLog log_;
  Rollout<double> plain_;
  Vector<double> x_;
  Checkpoint first_, now_;

  Tape tape_;
  Rollout<Var> taped_;
  Vector<Var> taped_x_;
  std::vector<Vector<Var>> initial_state_;
  /// The tape has the slots of x, the preparation, the slots of the state, one step, and the losses after it.
  Tape::Mark seeded_, prepared_, entered_, stepped_;
  std::vector<double> adjoints_;
  std::vector<Slot> state_slots_;
  Jacobians jacobians_;
  RowMatrix next_;
  Eigen::Index residual_rows_ = 0;
};

}  // namespace saltus::inline jobs
