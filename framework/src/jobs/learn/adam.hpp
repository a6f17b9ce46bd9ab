// Adam (Kingma and Ba, 2015) on float32 weights, with decoupled weight decay.
#pragma once

#include <saltus/error.hpp>
#include <span>
#include <vector>

namespace saltus::inline jobs {

struct SALTUS_API AdamMoments {
  std::vector<float> first, second;
  long steps = 0;

  void step(std::span<float> weights, std::span<const float> gradient, double rate, double weight_decay);
};

}  // namespace saltus::inline jobs
