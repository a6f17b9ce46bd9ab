#include "jobs/learn/adam.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <saltus/threads.hpp>

namespace saltus::inline jobs {

void AdamMoments::step(std::span<float> weights, std::span<const float> gradient, double rate, double weight_decay) {
  constexpr double first_decay = 0.9, second_decay = 0.999;
  constexpr float epsilon = 1e-8F;
  constexpr std::size_t chunk = 1U << 15U;
  first.resize(weights.size());
  second.resize(weights.size());
  ++steps;
  const auto length = static_cast<float>(rate / (1 - std::pow(first_decay, steps)));
  const auto correction = static_cast<float>(1 / (1 - std::pow(second_decay, steps)));
  const auto kept = static_cast<float>(1 - rate * weight_decay);
  parallel_for((weights.size() + chunk - 1) / chunk, [&](std::size_t index) {
    const std::size_t at = index * chunk;
    const auto size = static_cast<Eigen::Index>(std::min(chunk, weights.size() - at));
    Eigen::Map<Eigen::ArrayXf> w(&weights[at], size), m(&first[at], size), v(&second[at], size);
    const Eigen::Map<const Eigen::ArrayXf> g(&gradient[at], size);
    m += static_cast<float>(1 - first_decay) * (g - m);
    v += static_cast<float>(1 - second_decay) * (g * g - v);
    w = kept * w - length * m / ((correction * v).sqrt() + epsilon);
  });
}

}  // namespace saltus::inline jobs
