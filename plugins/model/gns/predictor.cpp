// A node's features: its normalised velocities, its distances to the walls over the radius (clipped to +-1), the
// normalised gravity, the embedding of its type, and any normalised properties of its material.
// An edge's: the displacement over the radius, and its length.
#include "predictor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <saltus/error.hpp>

#include "radius_graph.hpp"

namespace saltus::gns {
namespace {

constexpr std::size_t embedding_size = 16;

/// One number among the particles' or among the features.
template <class Owner>
struct Place {
  Owner owner;
  std::size_t index;
};
enum class Input { position, velocity, gravity, bounds, material };
using Feature = Place<network::Matrix network::GraphValues::*>;

template <class Number>
Number* find(const Particles<Number>& particles, Place<Input> place) {
  const std::span<Number> numbers = place.owner == Input::position   ? particles.position
                                    : place.owner == Input::velocity ? particles.velocity
                                    : place.owner == Input::gravity  ? particles.gravity
                                    : place.owner == Input::bounds   ? particles.bounds
                                                                     : particles.material;
  return numbers.empty() ? nullptr : &numbers[place.index];
}

float& find(network::GraphValues& values, Feature place) { return (values.*place.owner).row(0)[place.index]; }

float normalized(double x, const Moments& moments, std::size_t axis) {
  return static_cast<float>((x - moments.mean[axis]) / moments.deviation[axis]);
}

}  // namespace

Predictor::Predictor(const Settings& settings, Normalization normalization)
    : settings_(settings),
      normalization_(std::move(normalization)),
      axes_(static_cast<std::size_t>(settings.dimension)),
      history_(static_cast<std::size_t>(settings.history)),
      walls_at_(history_ * axes_),
      gravity_at_(walls_at_ + 2 * axes_),
      type_at_(gravity_at_ + axes_),
      material_at_(type_at_ + embedding_size),
      embedding_(layout_.add("type_embedding.weight", {type_count, embedding_size})),
      network_({.node_features = material_at_ + properties(),
                .edge_features = axes_ + 1,
                .outputs = axes_,
                .width = static_cast<std::size_t>(settings.width),
                .hidden_layers = static_cast<std::size_t>(settings.layers),
                .blocks = static_cast<std::size_t>(settings.blocks)},
               layout_) {
  layout_.check_size();
}

std::vector<float> Predictor::initial_weights(std::uint64_t seed, std::span<const std::size_t> constant) const {
  std::vector<float> weights(layout_.size());
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<float> draw(-0.5F, 0.5F);
  std::generate_n(&weights[embedding_], type_count * embedding_size, [&] { return draw(random); });
  network_.initialize(weights, random);
  // Data at one gravity or of one material say nothing of its effect, which must then be none and not a random one.
  for (std::size_t axis = 0; axis < axes_; ++axis) network_.node_encoder().ignore_input(weights, gravity_at_ + axis);
  for (const std::size_t k : constant) network_.node_encoder().ignore_input(weights, material_at_ + k);
  return weights;
}

// Over the radius, and positive inside.
double Predictor::wall_distance(const Pass& pass, std::size_t particle, std::size_t wall) const {
  if (pass.particles.bounds.empty()) return 1.0;
  const double beyond = pass.particles.position[particle * axes_ + wall / 2] - pass.particles.bounds[wall];
  return (wall % 2 == 0 ? beyond : -beyond) / settings_.radius;
}

void Predictor::node_features(const float* weights, const Pass& pass, std::size_t particle, float* out) const {
  const Particles<const double>& in = pass.particles;
  for (std::size_t axis = 0; axis < axes_; ++axis) {
    for (std::size_t ago = 0; ago < history_; ++ago) {
      const double velocity = in.velocity[ago * in.position.size() + particle * axes_ + axis];
      out[ago * axes_ + axis] = normalized(velocity, normalization_.velocity, axis);
    }
    out[gravity_at_ + axis] = normalized(in.gravity[axis], normalization_.gravity, axis);
  }
  for (std::size_t wall = 0; wall < 2 * axes_; ++wall) {
    out[walls_at_ + wall] = static_cast<float>(std::clamp(wall_distance(pass, particle, wall), -1.0, 1.0));
  }
  const auto type = static_cast<std::size_t>(pass.types[particle]);
  std::copy_n(weights + embedding_ + type * embedding_size, embedding_size, out + type_at_);
  for (std::size_t k = 0; k < properties(); ++k) {
    out[material_at_ + k] = normalized(in.material[particle * properties() + k], normalization_.material, k);
  }
}

void Predictor::forward(const float* weights, bool keep, Pass& pass) const {
  const std::span<const double> position = pass.particles.position;
  connect(position, axes_, settings_.radius, pass.order, pass.graph);
  auto& [nodes, edges] = pass.features;
  nodes.resize(pass.order.size(), material_at_ + properties());
  for (std::size_t node = 0; node < nodes.rows(); ++node)
    node_features(weights, pass, pass.order[node], nodes.row(node));
  edges.resize(pass.graph.senders.index.size(), axes_ + 1);
  for (std::size_t edge = 0; edge < edges.rows(); ++edge) {
    const double* const sender = &position[pass.order[pass.graph.senders.index[edge]] * axes_];
    const double* const receiver = &position[pass.order[pass.graph.receivers.index[edge]] * axes_];
    double square = 0;
    for (std::size_t axis = 0; axis < axes_; ++axis) {
      const double displacement = (sender[axis] - receiver[axis]) / settings_.radius;
      edges.row(edge)[axis] = static_cast<float>(displacement);
      square += displacement * displacement;
    }
    edges.row(edge)[axes_] = static_cast<float>(std::sqrt(square));
  }
  network_.forward(weights, pass.graph, pass.features, keep, pass.trace, pass.output);
}

/// Calls visit(feature, input, d feature / d input) for each term of the features' Jacobian.
template <class Visit>
void Predictor::for_derivatives(const Pass& pass, Visit visit) const {
  const network::Matrix &nodes = pass.features.nodes, &edges = pass.features.edges;
  const double per_radius = 1.0 / settings_.radius;
  for (std::size_t node = 0; node < nodes.rows(); ++node) {
    const auto feature = [&](std::size_t k) {
      return Feature{&network::GraphValues::nodes, node * nodes.columns() + k};
    };
    const std::size_t particle = pass.order[node];
    for (std::size_t axis = 0; axis < axes_; ++axis) {
      for (std::size_t ago = 0; ago < history_; ++ago) {
        visit(feature(ago * axes_ + axis), {Input::velocity, (ago * nodes.rows() + particle) * axes_ + axis},
              1.0 / normalization_.velocity.deviation[axis]);
      }
      visit(feature(gravity_at_ + axis), {Input::gravity, axis}, 1.0 / normalization_.gravity.deviation[axis]);
    }
    for (std::size_t k = 0; k < properties(); ++k) {
      visit(feature(material_at_ + k), {Input::material, particle * properties() + k},
            1.0 / normalization_.material.deviation[k]);
    }
    for (std::size_t wall = 0; wall < 2 * axes_; ++wall) {
      if (std::abs(wall_distance(pass, particle, wall)) >= 1.0) continue;
      const double derivative = wall % 2 == 0 ? per_radius : -per_radius;
      visit(feature(walls_at_ + wall), {Input::position, particle * axes_ + wall / 2}, derivative);
      visit(feature(walls_at_ + wall), {Input::bounds, wall}, -derivative);
    }
  }
  for (std::size_t edge = 0; edge < edges.rows(); ++edge) {
    const auto feature = [&](std::size_t k) {
      return Feature{&network::GraphValues::edges, edge * edges.columns() + k};
    };
    const std::size_t sender = pass.order[pass.graph.senders.index[edge]];
    const std::size_t receiver = pass.order[pass.graph.receivers.index[edge]];
    if (sender == receiver) continue;
    const double length = edges.row(edge)[axes_];
    for (std::size_t axis = 0; axis < axes_; ++axis) {
      const double along = length > 0.0 ? edges.row(edge)[axis] / length : 0.0;
      for (const auto& [end, derivative] : {std::pair(sender, per_radius), std::pair(receiver, -per_radius)}) {
        visit(feature(axis), {Input::position, end * axes_ + axis}, derivative);
        visit(feature(axes_), {Input::position, end * axes_ + axis}, derivative * along);
      }
    }
  }
}

void Predictor::backward(const float* weights, Pass& pass, double unit, const Particles<double>& adjoints,
                         float* gradient) const {
  network_.backward(weights, pass.graph, pass.features, pass.trace, pass.output_change, &pass.feature_changes,
                    gradient);
  for (std::size_t node = 0; gradient != nullptr && node < pass.order.size(); ++node) {
    float* const embedding =
        gradient + embedding_ + static_cast<std::size_t>(pass.types[pass.order[node]]) * embedding_size;
    for (std::size_t i = 0; i < embedding_size; ++i) embedding[i] += pass.feature_changes.nodes.row(node)[type_at_ + i];
  }
  if (adjoints.position.empty() && adjoints.velocity.empty() && adjoints.gravity.empty() && adjoints.bounds.empty() &&
      adjoints.material.empty()) {
    return;
  }
  for_derivatives(pass, [&](Feature feature, Place<Input> input, double derivative) {
    if (double* const adjoint = find(adjoints, input))
      *adjoint += unit * derivative * find(pass.feature_changes, feature);
  });
}

void Predictor::tangent(const float* weights, Pass& pass, const Particles<const double>& changes) const {
  pass.feature_changes.nodes.reset(pass.features.nodes.rows(), pass.features.nodes.columns());
  pass.feature_changes.edges.reset(pass.features.edges.rows(), pass.features.edges.columns());
  for_derivatives(pass, [&](Feature feature, Place<Input> input, double derivative) {
    if (const double* const change = find(changes, input)) {
      find(pass.feature_changes, feature) += static_cast<float>(derivative * *change);
    }
  });
  network_.tangent(weights, pass.graph, pass.feature_changes, pass.trace, pass.output_change);
}

}  // namespace saltus::gns
