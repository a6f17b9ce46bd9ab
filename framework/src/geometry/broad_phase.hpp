// Which shapes may touch during a step. It keeps a list of near pairs, which lasts for many steps.
#pragma once

#include "geometry/shapes.hpp"

namespace saltus::inline geometry {

class BroadPhase {
 public:
  BroadPhase(const Topology& topology, Shapes<double>& shapes);

  /// At the start of a rollout. `range` is the widest gap that the contact model acts across.
  void start(double range);

  /// Guesses how far each shape can go in the next h, from its speed now. Nothing earlier counts, so that the islands
  /// follow from the state alone.
  void guess_reach(double h, double acceleration);
  /// The pairs within reach of each other at the current state, sorted.
  const std::vector<Candidate>& select();
  /// After the step: whether the pairs selected were enough for the speeds seen. If not, the reach has grown, and
  /// the step must be taken again.
  bool sufficed(double h);

 private:
  struct Ball {
    Vec3<double> home;  ///< The centre when the list was made.
    double radius = 0;
    double skin = -1;    ///< How far from home it may reach before the list is stale.
    double strayed = 0;  ///< From home, at the start of the step.
    double reach = 0;
    double travel = 0;  ///< The most that it has moved in the latest step, with its slack.
    double slack = 0;   ///< The part of its reach that stands for the tolerances of contact.
  };
  struct NearPair {
    std::uint32_t a, b;
    double distance;  ///< A lower bound at the start of the step; infinite if selected.
  };
  struct Box {
    Vec3<double> low, high;
    std::size_t first = 0, count = 0;  ///< Of `order_`.
    std::size_t right = 0;             ///< The left child follows its parent. Zero in a leaf.
  };

  void list_near_pairs();
  std::size_t build_tree(std::size_t first, std::size_t count);
  void pair_with_tree(std::uint32_t shape, std::size_t node);
  void add_if_near(std::uint32_t a, std::uint32_t b);
  bool stayed_apart(const NearPair& pair);
  double rough_distance(std::uint32_t a, std::uint32_t b);
  double extent(std::uint32_t shape) const { return balls_[shape].radius + balls_[shape].skin + range_; }

  const Topology& topology_;
  Shapes<double>& shapes_;
  double range_ = 0;
  std::vector<Ball> balls_;
  std::vector<std::uint32_t> moving_, planes_, order_;
  std::vector<Box> tree_;
  std::vector<NearPair> near_;
  std::vector<Candidate> selected_;
};

}  // namespace saltus::inline geometry
