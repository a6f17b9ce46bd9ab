#include <cmath>
#include <cstdlib>

#include "formats/npy.hpp"
#include "fuzz.hpp"
#include "model/gns/data_set.hpp"

/// The metadata.json of a particle data set.
void read_input(const std::string& bytes) {
  static const auto positions = as_file("a.position.npy", saltus::to_npy(saltus::Array::filled({3, 2, 2}, 0.5)));
  const auto data = saltus::gns::read_data_set(as_file("metadata.json", bytes).parent_path(), "sand", 2, 0.01);
  if (!std::isfinite(data.radius) || !std::isfinite(data.recordings.at(0).time.back())) std::abort();
}
