// What carries bytes between ranks. The one implementation, on MPI, is a module that is loaded only under mpirun.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace saltus::inline base {

class Transport {
 public:
  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int rank_count() const = 0;
  /// Every rank's message, by rank; nothing if some rank has not sent its own within `patience` seconds.
  virtual std::optional<std::vector<std::string>> all_gather(const std::string& message, double patience) = 0;
  /// Ends all ranks now.
  virtual void abort(int status) = 0;
};

/// The module's one symbol. The caller owns the result, and destroys it on every rank at the end.
using OpenTransport = Transport*();
inline constexpr const char* open_transport_symbol = "saltus_open_transport";

}  // namespace saltus::inline base
