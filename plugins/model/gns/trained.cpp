#include "trained.hpp"

#include <fmt/format.h>

namespace saltus::gns {

Trained read_trained(const std::filesystem::path& path) {
  const network::WeightsFile file(path, "gns");
  const Settings settings{.dimension = file.integer("dimension", 2, 3),
                          .width = file.integer("width", 1, widest),
                          .layers = file.integer("layers", 1, most_layers),
                          .blocks = file.integer("blocks", 1, most_blocks),
                          .history = file.integer("history", 1, longest_history),
                          .radius = file.number("radius", positive),
                          .noise = file.number("noise", non_negative),
                          .frame_time = file.number("frame_time", positive)};
  const auto axes = static_cast<std::size_t>(settings.dimension);
  const auto moments = [&](const std::string& name, std::size_t count) {
    return Moments{file.tensor(name + "_mean", {count}).data, file.tensor(name + "_deviation", {count}, positive).data};
  };
  Normalization normalization{moments("velocity", axes), moments("acceleration", axes), moments("gravity", axes)};
  if (file.has("material_mean")) {
    normalization.material =
        moments("material", static_cast<std::size_t>(file.integer("properties", 1, most_properties)));
  }
  Trained trained{Predictor(settings, std::move(normalization))};
  trained.weights = file.weights(trained.predictor.layout());
  if (file.has("bounds")) trained.bounds = file.tensor("bounds", {axes, 2}).data;
  if (file.has("types")) trained.types = file.tensor("types", {type_count}, zero_to_one).data;
  return trained;
}

std::string to_file(const Predictor& predictor, std::span<const float> weights, std::span<const double> bounds,
                    const std::vector<double>& types) {
  const Settings& settings = predictor.settings();
  const auto axes = static_cast<std::size_t>(settings.dimension);
  Values constants;
  const auto store = [&](const std::string& name, const Moments& moments) {
    constants[name + "_mean"] = Array(moments.mean);
    constants[name + "_deviation"] = Array(moments.deviation);
  };
  store("velocity", predictor.normalization().velocity);
  store("acceleration", predictor.normalization().acceleration);
  store("gravity", predictor.normalization().gravity);
  if (predictor.properties() > 0) store("material", predictor.normalization().material);
  if (!bounds.empty()) constants["bounds"] = {{axes, 2}, std::vector(bounds.begin(), bounds.end())};
  if (!types.empty()) constants["types"] = {{type_count}, types};
  return network::to_safetensors("gns",
                                 {{"dimension", fmt::to_string(settings.dimension)},
                                  {"width", fmt::to_string(settings.width)},
                                  {"layers", fmt::to_string(settings.layers)},
                                  {"blocks", fmt::to_string(settings.blocks)},
                                  {"history", fmt::to_string(settings.history)},
                                  {"properties", fmt::to_string(predictor.properties())},
                                  {"radius", fmt::to_string(settings.radius)},
                                  {"noise", fmt::to_string(settings.noise)},
                                  {"frame_time", fmt::to_string(settings.frame_time)}},
                                 predictor.layout(), weights, constants);
}

}  // namespace saltus::gns
