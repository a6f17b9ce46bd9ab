// All of a network's weights are one flat vector. These name its parts, and store them as a safetensors file.
#pragma once

#include <filesystem>
#include <map>
#include <saltus/array.hpp>
#include <span>
#include <string>
#include <vector>

namespace saltus::network {

/// A larger network is refused before it is allocated.
inline constexpr std::size_t most_weights = 100'000'000;

class WeightLayout {
 public:
  struct Entry {
    std::string name;
    Extents shape;
    std::size_t first = 0;
  };

  /// Returns where the tensor starts.
  std::size_t add(std::string name, Extents shape) {
    entries_.push_back({std::move(name), std::move(shape), size_});
    size_ += element_count(entries_.back().shape);
    return entries_.back().first;
  }

  /// Throws InputError for more than most_weights.
  void check_size() const;
  std::size_t size() const { return size_; }
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;
  std::size_t size_ = 0;
};

using Metadata = std::map<std::string, std::string>;

/// The bytes of a safetensors file: the weights as float32, and `constants` as float64.
std::string to_safetensors(const std::string& model, Metadata metadata, const WeightLayout& layout,
                           std::span<const float> weights, const Values& constants);

/// A safetensors file, read whole. Every member throws an InputError that names the file.
class WeightsFile {
 public:
  /// Refuses a file that was written for another type of model.
  WeightsFile(const std::filesystem::path& file, const std::string& model);

  /// Settings, from the metadata.
  double number(const std::string& key, const Range& range) const;
  int integer(const std::string& key, int lowest, int highest) const;

  /// Empty if the file has none.
  std::string text(const std::string& key) const { return metadata_.contains(key) ? metadata_.at(key) : ""; }

  bool has(const std::string& name) const { return tensors_.contains(name); }
  const Array& tensor(const std::string& name, const Extents& shape, const Range& range = {}) const;
  std::vector<float> weights(const WeightLayout& layout) const;

 private:
  void parse(const std::string& bytes);
  [[noreturn]] void fail(const std::string& message) const;

  std::string file_;
  Metadata metadata_;
  Values tensors_;
};

}  // namespace saltus::network
