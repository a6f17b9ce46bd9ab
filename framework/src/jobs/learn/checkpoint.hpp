// All that a training run needs to go on.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <saltus/learn.hpp>
#include <span>
#include <string_view>

#include "jobs/solve/adam.hpp"

namespace saltus::inline jobs {

/// FNV-1a, which is the same in every process.
class Digest {
 public:
  void add(std::string_view bytes) {
    for (const char byte : bytes) value_ = (value_ ^ static_cast<unsigned char>(byte)) * 0x100000001b3U;
  }
  template <class Number>
  void add(const std::vector<Number>& numbers) {
    add({reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)});
  }
  std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0xcbf29ce484222325U;
};

struct TrainingState {
  std::uint64_t job = 0;  ///< A digest of the data, the settings and the first weights.
  std::vector<float> weights, best_weights;
  Adam<float> adam;
  std::vector<Training::Check> curve;
  double error = 0, count = 0;  ///< On the batches since the last check.
};

void write_checkpoint(const TrainingState& state, const std::filesystem::path& file);
/// Nothing if the file is damaged. Throws InputError if it is no checkpoint at all.
std::optional<TrainingState> read_checkpoint(const std::filesystem::path& file);

}  // namespace saltus::inline jobs
