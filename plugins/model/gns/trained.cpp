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
  const auto moments = [&](const std::string& name) {
    return Moments{file.tensor(name + "_mean", {axes}).data, file.tensor(name + "_deviation", {axes}, positive).data};
  };
  Trained trained{Predictor(settings, {moments("velocity"), moments("acceleration"), moments("gravity")})};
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
    constants[name + "_mean"] = {{axes}, moments.mean};
    constants[name + "_deviation"] = {{axes}, moments.deviation};
  };
  store("velocity", predictor.normalization().velocity);
  store("acceleration", predictor.normalization().acceleration);
  store("gravity", predictor.normalization().gravity);
  if (!bounds.empty()) constants["bounds"] = {{axes, 2}, std::vector(bounds.begin(), bounds.end())};
  if (!types.empty()) constants["types"] = {{type_count}, types};
  return network::to_safetensors("gns",
                                 {{"dimension", fmt::to_string(settings.dimension)},
                                  {"width", fmt::to_string(settings.width)},
                                  {"layers", fmt::to_string(settings.layers)},
                                  {"blocks", fmt::to_string(settings.blocks)},
                                  {"history", fmt::to_string(settings.history)},
                                  {"radius", fmt::to_string(settings.radius)},
                                  {"noise", fmt::to_string(settings.noise)},
                                  {"frame_time", fmt::to_string(settings.frame_time)}},
                                 predictor.layout(), weights, constants);
}

}  // namespace saltus::gns
