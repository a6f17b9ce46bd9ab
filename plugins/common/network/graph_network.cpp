#include "network/graph_network.hpp"

#include <fmt/format.h>

#include <saltus/error.hpp>

#include "network/rows.hpp"

namespace saltus::network {
namespace {

constexpr double gibibyte = 1U << 30U;
constexpr double most_bytes = 16 * gibibyte;

/// out = x + the MLP's output. `out` may be x.
Mlp::Sink adding(const Matrix& x, Matrix& out) {
  out.resize(x.rows(), x.columns());
  return [&x, &out](std::size_t first, std::size_t rows, const float* y) {
    add(rows * x.columns(), x.row(first), y, out.row(first));
  };
}

/// Keeps the messages, and adds them to the edges unless nothing will read those.
Mlp::Sink sending(Matrix& messages, const Matrix& edges, Matrix* next_edges) {
  messages.resize(edges.rows(), edges.columns());
  if (next_edges != nullptr) next_edges->resize(edges.rows(), edges.columns());
  return [&messages, &edges, next_edges](std::size_t first, std::size_t rows, const float* y) {
    std::copy_n(y, rows * edges.columns(), messages.row(first));
    if (next_edges != nullptr) add(rows * edges.columns(), edges.row(first), y, next_edges->row(first));
  };
}

}  // namespace

GraphNetwork::GraphNetwork(const Shape& shape, WeightLayout& layout) : shape_(shape) {
  const auto latent = [&](const std::string& name, std::size_t inputs) {
    return Mlp(name, {inputs, shape.width, shape.width, shape.hidden_layers, Mlp::Activation::relu, true}, layout);
  };
  node_encoder_ = latent("node_encoder", shape.node_features);
  edge_encoder_ = latent("edge_encoder", shape.edge_features);
  for (std::size_t k = 0; k < shape.blocks; ++k) {
    blocks_.push_back({latent(fmt::format("blocks.{}.edge", k), 3 * shape.width),
                       latent(fmt::format("blocks.{}.node", k), 2 * shape.width)});
  }
  decoder_ = Mlp("decoder", {shape.width, shape.width, shape.outputs, shape.hidden_layers}, layout);
}

void GraphNetwork::initialize(std::span<float> weights, std::mt19937_64& random) const {
  for (const Mlp* mlp : {&node_encoder_, &edge_encoder_, &decoder_}) mlp->initialize(weights, random);
  for (const Block& block : blocks_) {
    block.edge.initialize(weights, random);
    block.node.initialize(weights, random);
  }
}

void GraphNetwork::check_memory(const GraphValues& features, bool keep) const {
  const std::size_t copies = (shape_.hidden_layers + 3) * (keep ? shape_.blocks + 1 : 2);
  const double bytes = static_cast<double>(features.nodes.rows() + features.edges.rows()) *
                       static_cast<double>(copies * shape_.width * sizeof(float));
  if (bytes > most_bytes) {
    throw JobError(
        fmt::format("a graph of {} edges needs {:.0f} GiB in this network, and the limit is {:.0f}; use a "
                    "smaller radius, fewer particles or a smaller network",
                    features.edges.rows(), bytes / gibibyte, most_bytes / gibibyte));
  }
}

void GraphNetwork::forward(const float* weights, const Graph& graph, const GraphValues& features, bool keep,
                           Trace& trace, Matrix& output) const {
  check_memory(features, keep);
  trace.blocks.resize(std::max<std::size_t>(blocks_.size(), 1));
  const auto kept = [&](std::size_t k) -> Trace::Block& { return trace.blocks[keep ? k : 0]; };
  const auto nodes_before = [&](std::size_t k) -> Matrix& {
    return k < blocks_.size() ? kept(k).input.nodes : trace.final_nodes;
  };

  nodes_before(0).resize(features.nodes.rows(), shape_.width);
  kept(0).input.edges.resize(features.edges.rows(), shape_.width);
  node_encoder_.forward(weights, {{&features.nodes}}, trace.node_encoder, Mlp::into(nodes_before(0)));
  edge_encoder_.forward(weights, {{&features.edges}}, trace.edge_encoder, Mlp::into(kept(0).input.edges));
  for (std::size_t k = 0; k < blocks_.size(); ++k) {
    Trace::Block& block = kept(k);
    const Matrix &nodes = block.input.nodes, &edges = block.input.edges;
    Matrix* const next_edges = k + 1 < blocks_.size() ? &kept(k + 1).input.edges : nullptr;
    blocks_[k].edge.forward(weights, {{&edges}, {&nodes, &graph.senders}, {&nodes, &graph.receivers}}, block.edge,
                            sending(trace.messages, edges, next_edges));
    graph.receivers.sum(trace.messages, block.received);
    blocks_[k].node.forward(weights, {{&nodes}, {&block.received}}, block.node, adding(nodes, nodes_before(k + 1)));
  }
  output.resize(features.nodes.rows(), shape_.outputs);
  decoder_.forward(weights, {{&trace.final_nodes}}, trace.decoder, Mlp::into(output));
}

void GraphNetwork::backward(const float* weights, const Graph& graph, const GraphValues& features, Trace& trace,
                            const Matrix& output_adjoint, GraphValues* feature_adjoints, float* gradient) const {
  // The adjoints of h and g. A residual connection passes them on unchanged, so each block adds to them in place.
  Matrix &nodes = trace.change.nodes, &edges = trace.change.edges, &received = trace.received_change;
  nodes.reset(features.nodes.rows(), shape_.width);
  edges.reset(features.edges.rows(), shape_.width);
  const Mlp::Seed of_messages = [&](std::size_t first, std::size_t rows, float* out) {
    std::copy_n(edges.row(first), rows * shape_.width, out);
    add_picked({rows, shape_.width}, received.row(0), &graph.receivers.index[first], out);
  };

  decoder_.backward(weights, {{&trace.final_nodes, nullptr, &nodes}}, trace.decoder, Mlp::from(output_adjoint),
                    gradient);
  for (std::size_t k = blocks_.size(); k-- > 0;) {
    const Trace::Block& block = trace.blocks[k];
    const Matrix* const input_nodes = &block.input.nodes;
    received.reset(nodes.rows(), shape_.width);
    blocks_[k].node.backward(weights, {{input_nodes, nullptr, &nodes}, {&block.received, nullptr, &received}},
                             block.node, Mlp::from(nodes), gradient);
    blocks_[k].edge.backward(weights,
                             {{&block.input.edges, nullptr, &edges},
                              {input_nodes, &graph.senders, &nodes},
                              {input_nodes, &graph.receivers, &nodes}},
                             block.edge, of_messages, gradient);
  }

  Source node_features{&features.nodes}, edge_features{&features.edges};
  if (feature_adjoints != nullptr) {
    feature_adjoints->nodes.reset(nodes.rows(), shape_.node_features);
    feature_adjoints->edges.reset(edges.rows(), shape_.edge_features);
    node_features.adjoint = &feature_adjoints->nodes;
    edge_features.adjoint = &feature_adjoints->edges;
  }
  node_encoder_.backward(weights, {node_features}, trace.node_encoder, Mlp::from(nodes), gradient);
  edge_encoder_.backward(weights, {edge_features}, trace.edge_encoder, Mlp::from(edges), gradient);
}

void GraphNetwork::tangent(const float* weights, const Graph& graph, const GraphValues& feature_changes, Trace& trace,
                           Matrix& output_change) const {
  Matrix &nodes = trace.change.nodes, &edges = trace.change.edges, &received = trace.received_change;
  nodes.resize(feature_changes.nodes.rows(), shape_.width);
  edges.resize(feature_changes.edges.rows(), shape_.width);
  node_encoder_.tangent(weights, {{&feature_changes.nodes}}, trace.node_encoder, Mlp::into(nodes));
  edge_encoder_.tangent(weights, {{&feature_changes.edges}}, trace.edge_encoder, Mlp::into(edges));
  for (std::size_t k = 0; k < blocks_.size(); ++k) {
    blocks_[k].edge.tangent(weights, {{&edges}, {&nodes, &graph.senders}, {&nodes, &graph.receivers}},
                            trace.blocks[k].edge, sending(trace.messages, edges, &edges));
    graph.receivers.sum(trace.messages, received);
    blocks_[k].node.tangent(weights, {{&nodes}, {&received}}, trace.blocks[k].node, adding(nodes, nodes));
  }
  output_change.resize(nodes.rows(), shape_.outputs);
  decoder_.tangent(weights, {{&nodes}}, trace.decoder, Mlp::into(output_change));
}

}  // namespace saltus::network
