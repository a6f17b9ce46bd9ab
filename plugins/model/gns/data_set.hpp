// The public layout of particle data, with plain arrays in place of pickles: a folder with metadata.json, and for each
// trajectory NAME.position.npy, as [frames, particles, axes], and optionally NAME.type.npy and NAME.material.npy.
#pragma once

#include <filesystem>
#include <saltus/recording.hpp>

namespace saltus::gns {

struct DataSet {
  /// Besides MODEL.position they hold MODEL.types and MODEL.bounds, once and not for each row, and one row of
  /// MODEL.material.
  std::vector<Recording> recordings;
  double radius = 0;  ///< 0 if the metadata give none.
  std::vector<std::string> warnings;
};

bool is_data_set(const std::filesystem::path& path);
/// `frame_time` serves if the metadata give none.
DataSet read_data_set(const std::filesystem::path& folder, const std::string& model, std::size_t dimension,
                      double frame_time);

}  // namespace saltus::gns
