// How multiple shooting cuts a rollout: the segments, the nodes between them, and what each segment depends on.
#pragma once

#include "jobs/solve/minimize.hpp"
#include "rollout/evaluator.hpp"

namespace saltus::inline jobs {

struct Segments {
  /// `evaluator` gives the scene and its variables, and is run once at x. Throws InputError for a scene whose state is
  /// too large, or cannot be put into a node.
  Segments(Evaluator& evaluator, std::span<const double> x, std::size_t count);

  /// A number that passes from step to step. All positions, velocities and fields come first, as in State::numbers.
  struct Carried {
    std::size_t index = 0;  ///< In State::numbers.
    double size = 1;        ///< The unit in which its defects are weighed.
  };
  /// A run of carried numbers that are unknowns: the state at a boundary, or a value that a loss holds for later.
  struct Node {
    std::size_t first = 0, count = 0;  ///< In `carried`.
    std::size_t offset = 0;            ///< Among the numbers of all nodes.
  };
  /// It takes its steps and samples the losses after each. The first one also samples them at the start.
  struct Segment {
    Checkpoint start;
    long steps = 0;
    std::size_t residuals = 0;
    std::vector<std::size_t> blocks;           ///< Of `variable_blocks`.
    std::vector<std::size_t> variables;        ///< Their numbers, in x.
    std::vector<std::size_t> inputs, outputs;  ///< Of `nodes`. The state comes first.
  };

  std::size_t size_of(const std::vector<std::size_t>& some_nodes) const;

  std::vector<Carried> carried;
  std::vector<std::size_t> quaternions;               ///< Where each starts in `carried`.
  std::map<std::size_t, std::size_t> first_of_entry;  ///< The same for each state's entry in the schema.
  std::map<std::size_t, std::size_t> rate_of;         ///< A position's velocity, where that is its derivative.
  std::vector<Sparsity::Block> variable_blocks;
  std::vector<Node> nodes;
  std::size_t node_numbers = 0;
  std::vector<Segment> list;
  bool only_squares = true;

 private:
  void cut(Rollout<double>& rollout, std::size_t count);
  void carry_state(Engine<double>& engine);
  void carry_results(Rollout<double>& rollout);
  void add_nodes(Rollout<double>& rollout);
  void add_variables(const Request& request, const Assembly<double>& assembly);
};

std::size_t state_size(const Scene& scene);
/// Empty if the scene's state fits into nodes.
std::string why_not_in_segments(const Scene& scene);

}  // namespace saltus::inline jobs
