#include "fuzz.hpp"
#include "network/weights.hpp"

void read_input(const std::string& bytes) {
  const saltus::network::WeightsFile file(as_file("input.safetensors", bytes), "residual");
  file.integer("width", 1, 4096);
  file.tensor("scale", {2});
}
