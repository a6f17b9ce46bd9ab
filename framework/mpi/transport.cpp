// Bytes between ranks, over MPI. MPI's default handler ends the job with a message if a call fails.
#include "base/transport.hpp"

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <thread>

namespace saltus {
namespace {

class MpiTransport : public Transport {
 public:
  MpiTransport() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &count_);
    sizes_.resize(count_);
  }
  ~MpiTransport() override { MPI_Finalize(); }

  int rank() const override { return rank_; }
  int rank_count() const override { return count_; }

  std::optional<std::vector<std::string>> all_gather(const std::string& message, double patience) override {
    sizes_[rank_] = message.size();
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallgather(MPI_IN_PLACE, 1, MPI_UINT64_T, sizes_.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD, &request);
    if (!wait(request, patience)) return std::nullopt;

    std::vector<std::string> messages(count_);
    const std::size_t longest = *std::max_element(sizes_.begin(), sizes_.end());
    // In rounds, because MPI counts bytes in an int.
    const std::size_t round_size = (std::size_t{1} << 30U) / count_;
    std::vector<int> counts(count_);
    std::vector<int> offsets(count_ + 1);
    for (std::size_t sent = 0; sent < longest; sent += round_size) {
      for (int k = 0; k < count_; ++k) {
        counts[k] = static_cast<int>(std::min(sizes_[k] - std::min(sizes_[k], sent), round_size));
        offsets[k + 1] = offsets[k] + counts[k];
      }
      std::string received(offsets[count_], '\0');
      MPI_Allgatherv(message.data() + std::min(message.size(), sent), counts[rank_], MPI_BYTE, received.data(),
                     counts.data(), offsets.data(), MPI_BYTE, MPI_COMM_WORLD);
      for (int k = 0; k < count_; ++k) messages[k].append(received, offsets[k], counts[k]);
    }
    return messages;
  }

  void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  /// Spins only briefly, so that a rank that is early leaves its core to those still at work.
  static bool wait(MPI_Request& request, double patience) {
    const double start = MPI_Wtime();
    for (int finished = 0;;) {
      MPI_Test(&request, &finished, MPI_STATUS_IGNORE);
      if (finished != 0) return true;
      const double waited = MPI_Wtime() - start;
      if (waited > patience) return false;
      if (waited > 1e-3) std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }

  int rank_ = 0;
  int count_ = 1;
  std::vector<std::uint64_t> sizes_;  ///< A member, since a request that is given up still points at it.
};

}  // namespace
}  // namespace saltus

extern "C" __attribute__((visibility("default"))) saltus::Transport* saltus_open_transport() {
  return new saltus::MpiTransport;
}
