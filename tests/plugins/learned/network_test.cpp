// The hand-written transposes and tangents, against the same networks written plainly on Ceres Jets.
#pragma GCC visibility push(default)
#include <ceres/jet.h>
#pragma GCC visibility pop

#include <saltus/threads.hpp>

#include "network/graph_network.hpp"
#include "support/support.hpp"

extern "C" int openblas_get_num_threads();
extern "C" void openblas_set_num_threads(int count);

namespace saltus::network {
namespace {

using Dual = ceres::Jet<double, 1>;
using Row = std::vector<Dual>;
using Rows = std::vector<Row>;

std::vector<float> random_numbers(std::size_t count, std::mt19937_64& random) {
  std::vector<float> numbers(count);
  for (float& x : numbers) x = std::uniform_real_distribution<float>(-1, 1)(random);
  return numbers;
}

Matrix random_matrix(std::size_t rows, std::size_t columns, std::mt19937_64& random) {
  Matrix matrix;
  matrix.resize(rows, columns);
  std::ranges::copy(random_numbers(matrix.size(), random), matrix.row(0));
  return matrix;
}

Array as_array(const Matrix& x) { return {Extents{x.size()}, std::vector<double>(x.row(0), x.row(0) + x.size())}; }

double inner(const float* x, const float* y, std::size_t count) { return std::inner_product(x, x + count, y, 0.0); }

Rows seeded(const Matrix& values, const Matrix& changes) {
  Rows rows(values.rows(), Row(values.columns()));
  for (std::size_t i = 0; i < values.size(); ++i) {
    Dual& x = rows[i / values.columns()][i % values.columns()] = Dual(values.row(0)[i]);
    x.v[0] = changes.row(0)[i];
  }
  return rows;
}

Array part_of(const Rows& rows, bool derivative) {
  Array all;
  for (const Row& row : rows) {
    for (const Dual& x : row) all.data.push_back(derivative ? x.v[0] : x.a);
  }
  return all;
}

/// Finds its tensors by the names that PyTorch would give them.
class Reference {
 public:
  Reference(const WeightLayout& layout, const std::vector<float>& weights, const std::vector<float>& changes) {
    for (const auto& [name, shape, first] : layout.entries()) {
      for (std::size_t i = first; i < first + element_count(shape); ++i) {
        tensors_[name].emplace_back(weights[i]).v[0] = changes[i];
      }
    }
  }

  Row mlp(const std::string& name, Row x, bool smooth = false) const {
    for (const char* layer : {".0", ".2", ".4"}) {
      const Row& matrix = tensors_.at(name + layer + ".weight");
      Row y = tensors_.at(name + layer + ".bias");
      for (std::size_t i = 0; i < matrix.size(); ++i) y[i / x.size()] += matrix[i] * x[i % x.size()];
      for (Dual& number : y) {
        if (layer[1] != '4') number = smooth ? tanh(number) : number.a > 0 ? number : Dual(0.0);
      }
      x = y;
    }
    return tensors_.contains(name + ".5.weight") ? layer_norm(name + ".5", x) : x;
  }

  Rows graph_network(const Graph& graph, Rows nodes, Rows edges, int blocks) const {
    for (Row& node : nodes) node = mlp("node_encoder", node);
    for (Row& edge : edges) edge = mlp("edge_encoder", edge);
    for (int k = 0; k < blocks; ++k) {
      const std::string block = "blocks." + std::to_string(k);
      Rows received(nodes.size(), Row(nodes[0].size()));
      for (std::size_t e = 0; e < edges.size(); ++e) {
        const std::size_t from = graph.senders.index[e], to = graph.receivers.index[e];
        const Row message = mlp(block + ".edge", joined(joined(edges[e], nodes[from]), nodes[to]));
        add(received[to], message);
        add(edges[e], message);
      }
      for (std::size_t n = 0; n < nodes.size(); ++n) add(nodes[n], mlp(block + ".node", joined(nodes[n], received[n])));
    }
    for (Row& node : nodes) node = mlp("decoder", node);
    return nodes;
  }

 private:
  static Row joined(Row x, const Row& y) {
    x.insert(x.end(), y.begin(), y.end());
    return x;
  }
  static void add(Row& sum, const Row& x) {
    for (std::size_t i = 0; i < x.size(); ++i) sum[i] += x[i];
  }
  Row layer_norm(const std::string& name, Row x) const {
    Dual mean(0.0), variance(0.0);
    for (const Dual& number : x) mean += number / static_cast<double>(x.size());
    for (const Dual& number : x) variance += (number - mean) * (number - mean) / static_cast<double>(x.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
      x[i] = (x[i] - mean) / sqrt(variance + 1e-5) * tensors_.at(name + ".weight")[i] + tensors_.at(name + ".bias")[i];
    }
    return x;
  }

  std::map<std::string, Row> tensors_;
};

struct GraphCase {
  GraphCase(std::size_t nodes, std::size_t edges)
      : network({.node_features = 3, .edge_features = 2, .outputs = 2, .width = 5, .hidden_layers = 2, .blocks = 2},
                layout),
        weights(random_numbers(layout.size(), random)),
        features{random_matrix(nodes, 3, random), random_matrix(edges, 2, random)},
        adjoint(random_matrix(nodes, 2, random)),
        gradient(layout.size()) {
    for (Gather* ends : {&graph.senders, &graph.receivers}) {
      for (std::size_t e = 0; e < edges; ++e) ends->index.push_back(static_cast<std::uint32_t>(random() % nodes));
      ends->invert(nodes);
    }
    network.forward(weights.data(), graph, features, true, trace, output);
    network.backward(weights.data(), graph, features, trace, adjoint, &feature_adjoints, gradient.data());
  }

  Rows reference(const std::vector<float>& weight_changes, const GraphValues& changes) const {
    return Reference(layout, weights, weight_changes)
        .graph_network(graph, seeded(features.nodes, changes.nodes), seeded(features.edges, changes.edges), 2);
  }
  double along_adjoint(const Rows& rows) const {
    const Array derivatives = part_of(rows, true);
    return std::inner_product(derivatives.data.begin(), derivatives.data.end(), adjoint.row(0), 0.0);
  }

  std::mt19937_64 random{7};
  WeightLayout layout;
  GraphNetwork network;
  std::vector<float> weights;
  Graph graph;
  GraphValues features, feature_adjoints;
  Matrix adjoint, output;
  std::vector<float> gradient;
  GraphNetwork::Trace trace;
};

TEST_CASE("a product leaves OpenBLAS's threads as the program set them") {
  const int before = openblas_get_num_threads();
  openblas_set_num_threads(3);
  const int wanted = openblas_get_num_threads();
  const float weight = 2, x = 3;
  float y = 0;
  multiply(&weight, {.outputs = 1, .inputs = 1, .stride = 1}, 1, &x, &y, false);
  CHECK(y == 6);
  CHECK(openblas_get_num_threads() == wanted);
  openblas_set_num_threads(before);
}

TEST_CASE("the graph network's gradient for each tensor matches Jets") {
  GraphCase test(4, 7);
  GraphValues still;
  still.nodes.reset(4, 3);
  still.edges.reset(7, 2);
  for (const auto& entry : test.layout.entries()) {
    std::vector<float> changes(test.layout.size());
    std::ranges::copy(random_numbers(element_count(entry.shape), test.random), &changes[entry.first]);
    CAPTURE(entry.name);
    CHECK(inner(changes.data(), test.gradient.data(), changes.size()) ==
          doctest::Approx(test.along_adjoint(test.reference(changes, still))).epsilon(1e-4));
  }
}

TEST_CASE("over several chunks, the graph network's output, tangent and transpose match Jets") {
  GraphCase test(260, 300);
  const GraphValues changes{random_matrix(260, 3, test.random), random_matrix(300, 2, test.random)};
  const Rows by_features = test.reference(std::vector<float>(test.layout.size()), changes);
  CHECK(test::relative_error(as_array(test.output), part_of(by_features, false)) < 1e-4);

  Matrix result;
  test.network.tangent(test.weights.data(), test.graph, changes, test.trace, result);
  CHECK(test::relative_error(as_array(result), part_of(by_features, true)) < 1e-4);

  const std::vector<float> weight_changes = random_numbers(test.layout.size(), test.random);
  const double transposed = inner(changes.nodes.row(0), test.feature_adjoints.nodes.row(0), changes.nodes.size()) +
                            inner(changes.edges.row(0), test.feature_adjoints.edges.row(0), changes.edges.size()) +
                            inner(weight_changes.data(), test.gradient.data(), weight_changes.size());
  CHECK(transposed == doctest::Approx(test.along_adjoint(test.reference(weight_changes, changes))).epsilon(1e-4));

  test.network.forward(test.weights.data(), test.graph, test.features, false, test.trace, result);
  CHECK(as_array(result) == as_array(test.output));
}

TEST_CASE("the graph network gives the same bits on one thread and on four") {
  set_thread_count(1);
  const GraphCase one(700, 5000);
  set_thread_count(4);
  const GraphCase four(700, 5000);
  set_thread_count(0);
  CHECK(as_array(one.output) == as_array(four.output));
  CHECK(one.gradient == four.gradient);
}

TEST_CASE("a tanh perceptron's tangent and transpose, in its weights too, match Jets") {
  std::mt19937_64 random(3);
  WeightLayout layout;
  const Mlp mlp("net", {.inputs = 3, .width = 9, .outputs = 2, .activation = Mlp::Activation::tanh}, layout);
  const std::vector<float> weights = random_numbers(layout.size(), random);
  const std::vector<float> weight_changes = random_numbers(layout.size(), random);
  const Matrix input = random_matrix(5, 3, random), changes = random_matrix(5, 3, random);
  const Matrix adjoint = random_matrix(5, 2, random);
  Rows expected = seeded(input, changes);
  for (Row& row : expected) row = Reference(layout, weights, weight_changes).mlp("net", row, true);

  Mlp::Trace trace;
  Matrix output, tangent, input_adjoint;
  output.resize(5, 2);
  input_adjoint.reset(5, 3);
  std::vector<float> gradient(layout.size());
  mlp.forward(weights.data(), {{&input}}, trace, Mlp::into(output));
  mlp.tangent(weights.data(), weight_changes.data(), input, changes, trace, tangent);
  mlp.backward(weights.data(), {{&input, nullptr, &input_adjoint}}, trace, Mlp::from(adjoint), gradient.data());

  const Array derivatives = part_of(expected, true);
  CHECK(test::relative_error(as_array(output), part_of(expected, false)) < 1e-5);
  CHECK(test::relative_error(as_array(tangent), derivatives) < 1e-5);
  CHECK(inner(changes.row(0), input_adjoint.row(0), changes.size()) +
            inner(weight_changes.data(), gradient.data(), gradient.size()) ==
        doctest::Approx(std::inner_product(derivatives.data.begin(), derivatives.data.end(), adjoint.row(0), 0.0))
            .epsilon(1e-5));
}

}  // namespace
}  // namespace saltus::network
