#include "correction.hpp"

#include <fmt/format.h>

namespace saltus::residual {

// The activation is tanh: a plan is optimised through the correction, which should have no kinks and stay bounded.
Correction::Correction(const Settings& chosen)
    : settings(chosen),
      mlp("network",
          {.inputs = chosen.inputs,
           .width = static_cast<std::size_t>(chosen.width),
           .outputs = chosen.outputs,
           .hidden_layers = static_cast<std::size_t>(chosen.layers),
           .activation = network::Mlp::Activation::tanh},
          layout) {
  layout.check_size();
}

Correction Correction::untrained(const Settings& chosen) {
  Correction correction(chosen);
  correction.weights.resize(correction.layout.size());
  correction.input_mean = Array::filled({chosen.inputs}, 0.0);
  correction.input_deviation = Array::filled({chosen.inputs}, 1.0);
  correction.output_scale = Array::filled({chosen.outputs}, 1.0);
  return correction;
}

Correction Correction::read(const std::filesystem::path& path) {
  const network::WeightsFile file(path, "residual");
  const auto count = [&](const char* key) {
    return static_cast<std::size_t>(file.integer(key, 1, network::most_weights));
  };
  Correction correction({.inputs = count("inputs"),
                         .outputs = count("outputs"),
                         .width = file.integer("width", 1, widest),
                         .layers = file.integer("layers", 1, most_layers),
                         .frame_time = file.number("frame_time", positive),
                         .input_names = file.text("input_names")});
  correction.weights = file.weights(correction.layout);
  correction.input_mean = file.tensor("input_mean", {correction.settings.inputs});
  correction.input_deviation = file.tensor("input_deviation", {correction.settings.inputs}, positive);
  correction.output_scale = file.tensor("output_scale", {correction.settings.outputs});
  return correction;
}

std::string Correction::to_file(std::span<const float> numbers) const {
  return network::to_safetensors(
      "residual",
      {{"inputs", fmt::to_string(settings.inputs)},
       {"outputs", fmt::to_string(settings.outputs)},
       {"input_names", settings.input_names},
       {"width", fmt::to_string(settings.width)},
       {"layers", fmt::to_string(settings.layers)},
       {"frame_time", fmt::to_string(settings.frame_time)}},
      layout, numbers,
      {{"input_mean", input_mean}, {"input_deviation", input_deviation}, {"output_scale", output_scale}});
}

Array as_array(std::span<const float> weights) {
  return {Extents{weights.size()}, std::vector<double>(weights.begin(), weights.end())};
}

}  // namespace saltus::residual
