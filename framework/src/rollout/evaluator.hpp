// The three passes over one request: doubles, which search and log, and Jets and reverse mode, which replay.
#pragma once

#include "autodiff/jet_jacobian.hpp"
#include "rollout/reverse.hpp"
#include "scene/program.hpp"

namespace saltus::inline rollout {

class Evaluator {
 public:
  /// Throws InputError if a path is no input of the scene.
  Evaluator(const Scene& scene, const std::vector<std::string>& paths, const GradientOptions& options);

  /// May be extended before the first pass.
  Request request;

  const Scene& scene() const { return scene_; }
  const Schema& schema() const { return program_->schema(); }
  std::size_t size() const { return request.start.size(); }
  Values unpack(std::span<const double> x) const;

  /// The finished pass in doubles at x. It is run unless it is there already.
  Rollout<double>& evaluate(std::span<const double> x, bool with_residuals = false);
  /// The finished pass in Jets at x.
  Rollout<Jet>& evaluate(const Jet* x, bool with_residuals);
  /// Returns the loss.
  double gradient(std::span<const double> x, std::span<double> derivatives);

  /// Of the latest pass in doubles, with what is to be said of its gradient.
  Result result();
  void set_penalty(Penalty penalty) {
    request.penalty = std::move(penalty);
    evaluated_ = false;
  }
  const Scorer<double>& scorer() const { return plain_->rollout.scorer; }
  bool touched() const { return plain_->rollout.touched(); }

 private:
  void check_ranges(std::span<const double> x) const;
  /// A second pass in doubles, started as the first was.
  PlainPass& start_spare();
  void run_jets_beside_spare();
  void forward_gradient(std::span<const double> x, std::span<double> derivatives);
  void finite_gradient(std::span<const double> x, std::span<double> derivatives);

  Scene scene_;
  GradientOptions options_;
  std::shared_ptr<Program> program_;
  std::shared_ptr<PlainPass> plain_, spare_;
  std::shared_ptr<Rollout<Jet>> jets_;
  std::shared_ptr<ReversePass> reverse_;
  bool evaluated_ = false, collects_ = false;
  Vector<Jet> jet_x_;
  std::vector<double> values_;
};

}  // namespace saltus::inline rollout
