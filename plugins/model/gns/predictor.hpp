// From particles to their normalised accelerations: the features, and the graph network on them.
// The unit of time is the frame.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "network/graph_network.hpp"

namespace saltus::gns {

inline constexpr int type_count = 9;
inline constexpr int obstacle_type = 3;
inline constexpr int widest = 1024, most_layers = 8, most_blocks = 64, longest_history = 32, most_properties = 64;

inline bool is_type(double number) { return number >= 0 && number < type_count && number == static_cast<int>(number); }

/// The defaults are the paper's.
struct Settings {
  int dimension = 2;
  int width = 128, layers = 2, blocks = 10;
  int history = 5;
  double radius = 0.015;
  double noise = 6.7e-4;
  double frame_time = 0;  ///< s
};

/// For each axis.
struct Moments {
  std::vector<double> mean, deviation;
};

struct Normalization {
  Moments velocity, acceleration, gravity;
  Moments material;  ///< For each property; empty if the network takes none.
};

/// The numbers that a prediction depends on, or their changes or adjoints. An empty one of those is left out.
template <class Number>
struct Particles {
  std::span<Number> position;  ///< [particle][axis]
  std::span<Number> velocity;  ///< [frames ago][particle][axis]: differences of successive positions.
  std::span<Number> gravity;   ///< m/s^2
  std::span<Number> bounds;    ///< [axis][lower, upper]; empty without walls.
  std::span<Number> material;  ///< [particle][property]
};

/// One evaluation. Its matrices have a row for each node, and node i is the particle order[i].
struct Pass {
  Particles<const double> particles;
  std::span<const int> types;
  std::vector<std::size_t> order;
  network::Graph graph;
  network::GraphValues features, feature_changes;
  network::GraphNetwork::Trace trace;
  network::Matrix output, output_change;
};

class Predictor {
 public:
  Predictor(const Settings& settings, Normalization normalization);

  const Settings& settings() const { return settings_; }
  const Normalization& normalization() const { return normalization_; }
  std::size_t properties() const { return normalization_.material.mean.size(); }
  const network::WeightLayout& layout() const { return layout_; }
  /// `constant` lists the material's properties that are the same throughout the data.
  std::vector<float> initial_weights(std::uint64_t seed, std::span<const std::size_t> constant) const;

  /// Sets pass.output from its particles and types. `keep` allows the derivatives below.
  void forward(const float* weights, bool keep, Pass& pass) const;
  /// Takes the output's adjoint from pass.output_change. Adds to the particles' adjoints, times `unit`, and to
  /// `gradient` unless it is null.
  void backward(const float* weights, Pass& pass, double unit, const Particles<double>& adjoints,
                float* gradient) const;
  /// Sets pass.output_change.
  void tangent(const float* weights, Pass& pass, const Particles<const double>& changes) const;

 private:
  template <class Visit>
  void for_derivatives(const Pass& pass, Visit visit) const;
  void node_features(const float* weights, const Pass& pass, std::size_t particle, float* out) const;
  double wall_distance(const Pass& pass, std::size_t particle, std::size_t wall) const;

  Settings settings_;
  Normalization normalization_;
  std::size_t axes_, history_;
  std::size_t walls_at_, gravity_at_, type_at_, material_at_;  ///< Where they start among a node's features.
  network::WeightLayout layout_;
  std::size_t embedding_;
  network::GraphNetwork network_;
};

}  // namespace saltus::gns
