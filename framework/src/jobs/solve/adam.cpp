#include "jobs/solve/adam.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <saltus/threads.hpp>

namespace saltus::inline jobs {

template <class Number>
void Adam<Number>::step(std::span<Number> weights, std::span<const Number> gradient, double rate, double weight_decay) {
  using Numbers = Eigen::Array<Number, Eigen::Dynamic, 1>;
  constexpr double first_decay = 0.9, second_decay = 0.999;
  constexpr auto epsilon = static_cast<Number>(1e-8);
  constexpr std::size_t chunk = 1U << 15U;
  first.resize(weights.size());
  second.resize(weights.size());
  ++steps;
  const auto length = static_cast<Number>(rate / (1 - std::pow(first_decay, steps)));
  const auto correction = static_cast<Number>(1 / (1 - std::pow(second_decay, steps)));
  const auto kept = static_cast<Number>(1 - rate * weight_decay);
  parallel_for((weights.size() + chunk - 1) / chunk, [&](std::size_t index) {
    const std::size_t at = index * chunk;
    const auto size = static_cast<Eigen::Index>(std::min(chunk, weights.size() - at));
    Eigen::Map<Numbers> w(&weights[at], size), m(&first[at], size), v(&second[at], size);
    const Eigen::Map<const Numbers> g(&gradient[at], size);
    m += static_cast<Number>(1 - first_decay) * (g - m);
    v += static_cast<Number>(1 - second_decay) * (g * g - v);
    w = kept * w - length * m / ((correction * v).sqrt() + epsilon);
  });
}

template struct Adam<float>;
template struct Adam<double>;

}  // namespace saltus::inline jobs
