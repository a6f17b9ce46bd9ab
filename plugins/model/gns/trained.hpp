// What a weights file holds.
#pragma once

#include <filesystem>

#include "predictor.hpp"

namespace saltus::gns {

struct Trained {
  Predictor predictor;
  std::vector<float> weights;
  std::vector<double> bounds;  ///< Of the training data: the default for a scene.
  std::vector<double> types;   ///< For each type, 1 if the training data had it; empty if the file does not say.
};

Trained read_trained(const std::filesystem::path& file);
std::string to_file(const Predictor& predictor, std::span<const float> weights, std::span<const double> bounds,
                    const std::vector<double>& types);

}  // namespace saltus::gns
