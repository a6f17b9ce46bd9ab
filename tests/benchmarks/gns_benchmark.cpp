// One training step of the paper-sized graph network, on the workload of the peers' gns.py: the loss, its gradient with
// respect to every weight, and Adam. The counters are those of the first step, to show that the work is the same.
#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <cmath>

#include "jobs/solve/adam.hpp"
#include "network/graph_network.hpp"

namespace {

using namespace saltus::network;

constexpr std::size_t node_count = 2000, width = 128;

/// Entry n of the peers' stream of values, spread evenly over [-1, 1).
float filled(std::size_t n, std::size_t stream) {
  const std::size_t q = (n + 7919 * stream) % 65521;
  return static_cast<float>(2.0 * static_cast<double>((31 * q * q * q + 17 * q) % 65521) / 65521 - 1.0);
}

Matrix filled(std::size_t rows, std::size_t columns, std::size_t stream) {
  Matrix matrix;
  matrix.resize(rows, columns);
  for (std::size_t n = 0; n < matrix.size(); ++n) matrix.row(0)[n] = filled(n, stream);
  return matrix;
}

Graph banded_graph() {
  Graph graph;
  for (long receiver = 0; receiver < static_cast<long>(node_count); ++receiver) {
    for (const long offset : {-46, -45, -44, -1, 1, 44, 45, 46}) {
      graph.receivers.index.push_back(static_cast<std::uint32_t>(receiver));
      graph.senders.index.push_back(static_cast<std::uint32_t>((receiver + offset + node_count) % node_count));
    }
  }
  graph.senders.invert(node_count);
  graph.receivers.invert(node_count);
  return graph;
}

// The peers store each matrix with one row for each input, and ours have one for each output.
std::vector<float> peers_weights(const WeightLayout& layout) {
  std::vector<float> weights(layout.size());
  std::size_t stream = 10;
  for (const auto& [name, shape, first] : layout.entries()) {
    if (shape.size() == 1) {
      std::fill_n(&weights[first], shape[0], name.ends_with(".weight") ? 1.0F : 0.0F);
      continue;
    }
    const auto scale = static_cast<float>(std::sqrt(3.0 / static_cast<double>(shape[1])));
    for (std::size_t i = 0; i < shape[0] * shape[1]; ++i) {
      weights[first + i] = scale * filled(i % shape[1] * shape[0] + i / shape[1], stream);
    }
    ++stream;
  }
  return weights;
}

void gns_training_step(benchmark::State& state) {
  const Graph graph = banded_graph();
  const GraphValues features{filled(node_count, 30, 1), filled(graph.senders.index.size(), 3, 2)};
  const Matrix targets = filled(node_count, 2, 3);
  WeightLayout layout;
  const GraphNetwork network(
      {.node_features = 30, .edge_features = 3, .outputs = 2, .width = width, .hidden_layers = 2, .blocks = 10},
      layout);
  std::vector<float> weights = peers_weights(layout), gradient;
  GraphNetwork::Trace trace;
  Matrix output;
  saltus::Adam<float> adam;

  const auto train = [&] {
    network.forward(weights.data(), graph, features, true, trace, output);
    const auto count = static_cast<float>(output.size());
    double loss = 0;
    for (std::size_t i = 0; i < output.size(); ++i) {
      const float error = output.row(0)[i] - targets.row(0)[i];
      loss += error * error / count;
      output.row(0)[i] = 2 * error / count;
    }
    gradient.assign(weights.size(), 0.0F);
    network.backward(weights.data(), graph, features, trace, output, nullptr, gradient.data());
    adam.step(weights, gradient, 1e-4, 0.0);
    return loss;
  };

  state.counters["loss"] = train();
  double square = 0;
  for (const double derivative : gradient) square += derivative * derivative;
  state.counters["gradient_norm"] = std::sqrt(square);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(train());

  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_rss_mb"] = static_cast<double>(usage.ru_maxrss) / 1024;
  state.SetLabel(std::string("OpenBLAS kernel ") + blas_kernel());
}
BENCHMARK(gns_training_step)->Unit(benchmark::kMillisecond)->UseRealTime()->MeasureProcessCPUTime();

}  // namespace
