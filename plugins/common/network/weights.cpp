// A safetensors file is the header's length in 8 bytes, a JSON header, and the tensors' bytes, all little-endian.
#include "network/weights.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <nlohmann/json.hpp>
#include <saltus/plugin/files.hpp>

namespace saltus::network {
namespace {

static_assert(std::endian::native == std::endian::little, "weights are read and written in memory order");

using Json = nlohmann::json;
constexpr std::size_t length_bytes = sizeof(std::uint64_t);
constexpr std::size_t longest_header = std::size_t{1} << 24U;
constexpr int layout_version = 1;

template <class Number>
std::vector<double> decode(std::string_view bytes) {
  std::vector<double> numbers(bytes.size() / sizeof(Number));
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    Number number;
    std::memcpy(&number, bytes.data() + i * sizeof(Number), sizeof(Number));
    numbers[i] = number;
  }
  return numbers;
}

}  // namespace

void WeightLayout::check_size() const {
  if (size_ <= most_weights) return;
  throw InputError(fmt::format("the network would have {} weights, and the limit is {}; make it narrower or shallower",
                               size_, most_weights));
}

std::string to_safetensors(const std::string& model, Metadata metadata, const WeightLayout& layout,
                           std::span<const float> weights, const Values& constants) {
  metadata["format"] = "pt";
  metadata["saltus_model"] = model;
  metadata["saltus_version"] = std::to_string(layout_version);
  Json header = {{"__metadata__", metadata}};
  std::string data;
  const auto append = [&](const std::string& name, const Extents& shape, const char* type, auto* numbers) {
    const std::size_t first = data.size();
    data.append(reinterpret_cast<const char*>(numbers), element_count(shape) * sizeof(*numbers));
    header[name] = {{"dtype", type}, {"shape", shape}, {"data_offsets", {first, data.size()}}};
  };
  // The wider type goes first, so that every tensor is aligned.
  for (const auto& [name, array] : constants) append(name, array.shape, "F64", array.data.data());
  for (const auto& entry : layout.entries()) append(entry.name, entry.shape, "F32", weights.data() + entry.first);

  std::string text = header.dump();
  text.resize((text.size() + length_bytes - 1) / length_bytes * length_bytes, ' ');
  const std::uint64_t length = text.size();
  return std::string(reinterpret_cast<const char*>(&length), length_bytes) + text + data;
}

WeightsFile::WeightsFile(const std::filesystem::path& file, const std::string& model) : file_(file.string()) {
  try {
    parse(read_bytes(file));
  } catch (const Json::exception& error) {
    fail(fmt::format("it is no safetensors file, or its header is damaged ({})", error.what()));
  }
  const auto written_for = metadata_.find("saltus_model");
  if (written_for == metadata_.end()) fail("its metadata name no saltus_model; use a file that `saltus train` wrote");
  if (written_for->second != model) {
    fail(fmt::format("it holds the weights of a {} model, not of a {} model", written_for->second, model));
  }
  if (number("saltus_version", positive) > layout_version) fail("a later saltus wrote it; upgrade to read it");
}

void WeightsFile::parse(const std::string& bytes) {
  if (bytes.size() <= length_bytes || bytes[length_bytes] != '{') fail("it is no safetensors file, or is truncated");
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), length_bytes);
  if (length > longest_header) fail("it is no safetensors file");
  if (length > bytes.size() - length_bytes) fail("it is truncated, inside its header; copy or train it again");
  const std::string_view data = std::string_view(bytes).substr(length_bytes + length);
  const Json header = Json::parse(std::string_view(bytes).substr(length_bytes, length));

  std::size_t claimed = 0;
  for (const auto& [name, entry] : header.items()) {
    if (name == "__metadata__") {
      metadata_ = entry.get<Metadata>();
      continue;
    }
    const auto type = entry.at("dtype").get<std::string>();
    if (type != "F32" && type != "F64") fail(fmt::format("{} is {}; save it as float32", name, type));
    const auto shape = entry.at("shape").get<Extents>();
    const auto [first, end] = entry.at("data_offsets").get<std::array<std::size_t, 2>>();
    if (end > data.size()) fail(fmt::format("it is truncated, at or before {}; copy or train it again", name));
    double size = type == "F32" ? sizeof(float) : sizeof(double);  // A product of integers could wrap round.
    for (const std::size_t extent : shape) size *= static_cast<double>(extent);
    if (first > end || size != static_cast<double>(end - first) || (claimed += end - first) > data.size()) {
      fail(fmt::format("the shape of {} does not match its bytes, so the file is damaged", name));
    }
    const std::string_view numbers = data.substr(first, end - first);
    tensors_[name] = {shape, type == "F32" ? decode<float>(numbers) : decode<double>(numbers)};
  }
}

double WeightsFile::number(const std::string& key, const Range& range) const {
  const auto found = metadata_.find(key);
  if (found == metadata_.end()) fail(fmt::format("its metadata lack {}", key));
  const std::string& text = found->second;
  double result = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), result);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(result) || !range.contains(result)) {
    fail(fmt::format("the {} in its metadata cannot be '{}'", key, text));
  }
  return result;
}

int WeightsFile::integer(const std::string& key, int lowest, int highest) const {
  const double result = number(key, {static_cast<double>(lowest), static_cast<double>(highest)});
  if (result != std::floor(result)) fail(fmt::format("the {} in its metadata is no whole number", key));
  return static_cast<int>(result);
}

const Array& WeightsFile::tensor(const std::string& name, const Extents& shape, const Range& range) const {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) fail(fmt::format("it lacks the tensor {}", name));
  const Array& array = found->second;
  if (array.shape != shape) {
    fail(fmt::format("{} has the shape [{}], but the settings in its metadata need [{}]", name,
                     fmt::join(array.shape, ", "), fmt::join(shape, ", ")));
  }
  for (const double x : array.data) {
    if (!(std::abs(x) <= std::numeric_limits<float>::max()) || !range.contains(x)) {
      fail(fmt::format("{} holds {}, so the file is damaged", name, x));
    }
  }
  return array;
}

std::vector<float> WeightsFile::weights(const WeightLayout& layout) const {
  std::vector<float> all;
  for (const auto& entry : layout.entries()) {
    for (const double x : tensor(entry.name, entry.shape).data) all.push_back(static_cast<float>(x));
  }
  return all;
}

void WeightsFile::fail(const std::string& message) const { throw InputError(file_ + ": " + message); }

}  // namespace saltus::network
