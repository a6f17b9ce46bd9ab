// Encode, process, decode (Sanchez-Gonzalez et al., ICML 2020):
//   h = MLP(node features)      g = MLP(edge features)
//   in each block:   m = MLP(g, h[sender], h[receiver])      h += MLP(h, sum of the m received)      g += m
//   output = MLP(h)
// Every MLP but the last ends in LayerNorm.
#pragma once

#include "network/mlp.hpp"

namespace saltus::network {

struct Graph {
  Gather senders, receivers;  ///< One of each for each edge, inverted.
};

/// One row for each node and for each edge.
struct GraphValues {
  Matrix nodes, edges;
};

class GraphNetwork {
 public:
  struct Shape {
    std::size_t node_features = 0, edge_features = 0, outputs = 0;
    std::size_t width = 0, hidden_layers = 0, blocks = 0;
  };

  /// What a pass keeps, and its scratch space. Reuse one, and a warm pass allocates nothing.
  struct Trace {
    struct Block {
      GraphValues input;
      Matrix received;
      Mlp::Trace edge, node;
    };
    Mlp::Trace node_encoder, edge_encoder, decoder;
    std::vector<Block> blocks;
    Matrix final_nodes, messages, received_change;
    GraphValues change;
  };

  GraphNetwork() = default;
  GraphNetwork(const Shape& shape, WeightLayout& layout);

  void initialize(std::span<float> weights, std::mt19937_64& random) const;
  const Mlp& node_encoder() const { return node_encoder_; }

  /// Without `keep` no derivative may follow, and the memory does not grow with the blocks.
  /// Throws JobError if the pass would need more than 16 GiB.
  void forward(const float* weights, const Graph& graph, const GraphValues& features, bool keep, Trace& trace,
               Matrix& output) const;
  /// Sets `feature_adjoints` and adds to `gradient`; either may be null.
  void backward(const float* weights, const Graph& graph, const GraphValues& features, Trace& trace,
                const Matrix& output_adjoint, GraphValues* feature_adjoints, float* gradient) const;
  void tangent(const float* weights, const Graph& graph, const GraphValues& feature_changes, Trace& trace,
               Matrix& output_change) const;

 private:
  struct Block {
    Mlp edge, node;
  };
  void check_memory(const GraphValues& features, bool keep) const;

  Shape shape_;
  Mlp node_encoder_, edge_encoder_, decoder_;
  std::vector<Block> blocks_;
};

}  // namespace saltus::network
