// A residual's network, its normalisation, and their file:
//   correction of one frame = output_scale * MLP((states and signals - input_mean) / input_deviation)
#pragma once

#include <filesystem>

#include "network/mlp.hpp"

namespace saltus::residual {

inline constexpr int widest = 4096, most_layers = 8;

struct Settings {
  std::size_t inputs = 0, outputs = 0;  ///< The outputs are the states, which are the first inputs too.
  int width = 64, layers = 2;
  double frame_time = 0;    ///< s
  std::string input_names;  ///< As "position 2, velocity 2, torque 2"; a file may leave it out.
};

struct Correction {
  /// With zero weights and no normalisation. Throws InputError if it is too large.
  static Correction untrained(const Settings& chosen);
  static Correction read(const std::filesystem::path& file);
  std::string to_file(std::span<const float> numbers) const;

  Settings settings;
  network::WeightLayout layout;
  network::Mlp mlp;
  std::vector<float> weights;
  Array input_mean, input_deviation, output_scale;

 private:
  explicit Correction(const Settings& chosen);
};

Array as_array(std::span<const float> weights);

}  // namespace saltus::residual
