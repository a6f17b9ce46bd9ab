// The file is a signature, the members in memory order, and a digest of all that. It is for this machine's use only.
#include "jobs/learn/checkpoint.hpp"

#include <saltus/plugin/files.hpp>

#include "base/packing.hpp"
#include "base/write_file.hpp"

namespace saltus::inline jobs {
namespace {

constexpr std::string_view signature = "saltus checkpoint 1\n";
constexpr std::size_t largest_checkpoint = std::size_t{1} << 31U;

std::uint64_t digest_of(std::string_view bytes) {
  Digest digest;
  digest.add(bytes);
  return digest.value();
}

template <class State, class Archive>
void transfer(State& state, Archive& archive) {
  archive(state.job, state.weights, state.best_weights, state.adam.first, state.adam.second, state.adam.steps,
          state.curve, state.error, state.count);
}

}  // namespace

void write_checkpoint(const TrainingState& state, const std::filesystem::path& file) {
  Packer packer{std::string(signature)};
  transfer(state, packer);
  packer(digest_of(packer.bytes));
  write_file(file, packer.bytes);
}

std::optional<TrainingState> read_checkpoint(const std::filesystem::path& file) {
  const std::string bytes = read_bytes(file, largest_checkpoint);
  if (!bytes.starts_with(signature)) {
    throw InputError(file.string() +
                     ": saltus did not write this file, and would replace it; move it, or choose another folder");
  }
  Unpacker unpacker{std::string_view(bytes).substr(signature.size())};
  TrainingState state;
  std::uint64_t digest = 0;
  transfer(state, unpacker);
  unpacker(digest);
  if (unpacker.ran_out || digest != digest_of({bytes.data(), bytes.size() - sizeof(digest)})) return std::nullopt;
  return state;
}

}  // namespace saltus::inline jobs
