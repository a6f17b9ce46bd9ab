// The augmented Lagrangian of multiple shooting, as a sparse sum of squares. Its numbers z are the variables, followed
// by the nodes of each world in turn. A defect is how far a segment ends from its node, over Segments::Carried::size.
#pragma once

#include "jobs/solve/shooting/guess.hpp"
#include "jobs/solve/shooting/segment_pass.hpp"

namespace saltus::inline jobs {

/// Segments are shared over threads and ranks, so all ranks must call it together. It throws as a rollout does.
class ShootingProblem {
 public:
  ShootingProblem(const std::vector<Scene>& worlds, const std::vector<std::string>& paths, const Point& x,
                  std::size_t segments);

  /// With the nodes on the run from x, or where the guess has them.
  Point start(const Point& x, const StateGuess* guess);
  Space space(const Space& of_variables) const;
  /// z with the initial positions among its variables as a run starts from them, inside their bounds.
  Point as_started(Point z, const Space& space) const;
  /// It refers to this object.
  SparseSquares squares();

  /// One segment of one world.
  struct Piece {
    Linearization term;
    double loss = 0, remainder = 0, violation = 0;
    std::vector<double> defects;
    std::vector<Misses> misses;
    Contacts contacts;  ///< At its end.
  };
  struct Survey {
    std::vector<Piece> pieces;
    double loss = 0;                   ///< The scene's own.
    double merit = 0;                  ///< With the penalties.
    double violation = 0, defect = 0;  ///< The greatest.
  };
  Survey survey(const Point& z);

  struct Weights {
    double constraints = 0, defects = 0;
  };
  /// Takes the multipliers and the contacts' warm starts from `found`, and new weights.
  void update(const Survey& found, const Weights& weights);
  /// Leaves all multipliers zero.
  void reset(const Weights& weights);
  /// What squares() adds to the merit, so that a loss which is no sum of squares can be written as one.
  double offset() const;

 private:
  struct World {
    std::shared_ptr<Program> program;
    Request request;
  };
  struct Memory {
    std::vector<double> shifts;  ///< Of the defects: the multiplier over twice the weight.
    Contacts contacts;           ///< At the segment's start.
    double offset = 0;
    std::vector<double> accepted, tried;  ///< The defects at the latest points with and without derivatives.
  };

  /// Calls visit(index in x, index in Segments::carried, whether it is a position) for each initial value in x.
  template <class Visit>
  void for_each_initial(Visit visit) const;
  std::vector<Piece> evaluate(const Point& z, bool derivatives);
  Piece piece_of(const SegmentPass& pass, std::size_t index, std::span<const double> nodes, bool derivatives) const;
  std::optional<Point> across_jumps(Point z) const;
  std::size_t rows_of(const Segments::Segment& segment) const;
  std::size_t first_node(std::size_t world) const { return variable_count_ + world * segments_.node_numbers; }

  std::size_t variable_count_;
  Segments segments_;
  std::vector<World> worlds_;
  std::vector<Memory> memories_;  ///< For each piece.
  Weights weights_;
};

}  // namespace saltus::inline jobs
