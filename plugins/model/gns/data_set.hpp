// The public layout of particle data, with plain arrays in place of pickles: a folder with metadata.json, and for each
// trajectory NAME.position.npy, as [frames, particles, axes], and optionally NAME.type.npy.
#pragma once

#include <filesystem>
#include <saltus/recording.hpp>

namespace saltus::gns {

struct DataSet {
  /// Besides MODEL.position they hold MODEL.types and MODEL.bounds, once and not for each row.
  std::vector<Recording> recordings;
  double radius = 0;  ///< 0 if the metadata give none.
};

bool is_data_set(const std::filesystem::path& path);
DataSet read_data_set(const std::filesystem::path& folder, const std::string& model, std::size_t dimension);

}  // namespace saltus::gns
