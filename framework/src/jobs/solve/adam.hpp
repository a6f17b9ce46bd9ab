// Adam (Kingma and Ba, 2015) with decoupled weight decay: on doubles for optimize, and on float32 weights for train.
#pragma once

#include <saltus/error.hpp>
#include <span>
#include <vector>

namespace saltus::inline jobs {

template <class Number>
struct SALTUS_API Adam {
  std::vector<Number> first, second;  ///< The moments of the gradient.
  long steps = 0;

  void step(std::span<Number> weights, std::span<const Number> gradient, double rate, double weight_decay);
};

extern template struct Adam<float>;
extern template struct Adam<double>;

}  // namespace saltus::inline jobs
