// Every exchange is one all-gather of tagged messages. So a rank that fails can answer whichever exchange the others
// come to next, and all end together with its message.
#include "base/ranks.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <saltus/threads.hpp>

#include "base/module.hpp"
#include "base/rank_job.hpp"
#include "base/transport.hpp"

namespace saltus::inline base {
namespace {

/// s: how long a failed rank waits for the others before it ends them by force.
constexpr double patience_after_failure = 5;

/// The first byte of a message, and of each task's result in it.
enum Tag : char { tasks = 't', vote = 'v', done = 'd', value = '=', bad_input = '2', failed_job = '1' };

/// No saltus::Error, so that a job which recovers from those lets it pass.
struct RankFailure {
  std::string tagged_message;
};

std::unique_ptr<Transport> transport;
std::optional<RankFailure> known_failure;
std::atomic<bool> sharing{false};

bool alone() { return transport == nullptr || sharing; }
bool is_error(const std::string& tagged) { return tagged[0] == bad_input || tagged[0] == failed_job; }
int status_of(const std::string& tagged_error) { return tagged_error[0] == bad_input ? 2 : 1; }

std::string tagged_current_error() {
  try {
    throw;
  } catch (const InputError& error) {
    return static_cast<char>(bad_input) + std::string(error.what());
  } catch (const std::bad_alloc&) {
    return static_cast<char>(failed_job) + std::string("out of memory; for a gradient, try a smaller --memory");
  } catch (const std::exception& error) {
    return static_cast<char>(failed_job) + std::string(error.what());
  } catch (...) {
    return static_cast<char>(failed_job) + std::string("a plugin threw something that is no exception");
  }
}

std::string naming_rank(std::string tagged_error, std::size_t failed_rank) {
  return tagged_error.insert(1, fmt::format("rank {} failed: ", failed_rank));
}

/// Throws RankFailure if a rank has failed, or is at another kind of exchange.
void check(const std::vector<std::string>& messages) {
  const bool alike = std::all_of(messages.begin(), messages.end(), [&](const auto& one) { return one == messages[0]; });
  for (std::size_t k = 0; k < messages.size() && !known_failure; ++k) {
    if (is_error(messages[k])) known_failure = {alike ? messages[k] : naming_rank(messages[k], k)};
  }
  for (std::size_t k = 0; k < messages.size() && !known_failure; ++k) {
    if (messages[k][0] == messages[0][0]) continue;
    known_failure = {naming_rank(
        static_cast<char>(failed_job) + std::string("it is out of step; give all ranks the same program and files"),
        k)};
  }
  if (known_failure) throw RankFailure(*known_failure);
}

std::vector<std::string> exchange(Tag tag, const std::string& body) {
  if (known_failure) throw RankFailure(*known_failure);
  std::vector<std::string> messages = *transport->all_gather(static_cast<char>(tag) + body, INFINITY);
  check(messages);
  return messages;
}

void append_part(std::string& message, const std::string& part) {
  const std::size_t size = part.size();
  message.append(reinterpret_cast<const char*>(&size), sizeof size).append(part);
}

std::string take_part(const std::string& message, std::size_t& offset) {
  std::size_t size = 0;
  if (offset + sizeof size > message.size()) {
    throw JobError("the ranks have different amounts of work; give them all the same files");
  }
  std::memcpy(&size, message.data() + offset, sizeof size);
  offset += sizeof size + size;
  return message.substr(offset - size, size);
}

template <class Value>
std::vector<Value> run_here(std::size_t count, const std::function<Value(std::size_t)>& task) {
  std::vector<Value> results(count);
  parallel_for(count, [&](std::size_t index) { results[index] = task(index); });
  return results;
}

/// Tasks are dealt out in turn, so that a run of long ones is spread over all ranks.
std::string run_my_tasks(std::size_t count, const std::function<std::string(std::size_t)>& task) {
  const auto ranks = static_cast<std::size_t>(rank_count());
  const auto first = static_cast<std::size_t>(rank());
  sharing = true;
  const auto results = run_here<std::string>((count + ranks - 1 - first) / ranks, [&](std::size_t turn) {
    try {
      return static_cast<char>(value) + task(first + turn * ranks);
    } catch (...) {
      return tagged_current_error();
    }
  });
  sharing = false;
  std::string body;
  for (const std::string& result : results) append_part(body, result);
  return body;
}

/// PMIx tells a process its rank but not how many there are; only MPI itself can, unless Slurm does.
bool started_as_rank() {
  const auto count_in = [](const char* name) {
    const char* count = std::getenv(name);
    return count != nullptr ? std::atoi(count) : 0;
  };
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (count_in(name) > 0) return count_in(name) > 1;
  }
  return std::getenv("PMIX_RANK") != nullptr && count_in("SLURM_STEP_NUM_TASKS") != 1;
}

void join_ranks() {
  // Open MPI's own components need its symbols to be global.
  void* open = module_symbol("libsaltus_mpi.so", open_transport_symbol, RTLD_GLOBAL);
  if (open == nullptr) {
    throw InputError(fmt::format(
        "started by mpirun or srun, but this build has no MPI; install Open MPI and build the target saltus_mpi ({})",
        dlerror()));
  }
  transport.reset(reinterpret_cast<OpenTransport*>(open)());
}

/// Tells the other ranks of this one's error, unless it came from them, and returns the error that all agree on.
std::string agree_on_failure(const std::string& mine, const std::function<void(const std::string&)>& complain) {
  if (transport == nullptr) return mine;
  if (known_failure) return known_failure->tagged_message;
  const auto messages = transport->all_gather(mine, patience_after_failure);
  if (!messages) {
    complain(naming_rank(mine, rank()).substr(1));
    transport->abort(status_of(mine));
  }
  try {
    check(*messages);
  } catch (const RankFailure& failure) {
    return failure.tagged_message;
  }
  return mine;
}

}  // namespace

int rank() { return transport ? transport->rank() : 0; }
int rank_count() { return transport ? transport->rank_count() : 1; }

std::vector<std::string> share_bytes(std::size_t count, const std::function<std::string(std::size_t)>& task) {
  if (alone()) return run_here(count, task);
  const std::vector<std::string> messages = exchange(tasks, run_my_tasks(count, task));
  std::vector<std::size_t> offsets(messages.size(), 1);
  std::vector<std::string> results(count);
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t owner = index % messages.size();
    const std::string result = take_part(messages[owner], offsets[owner]);
    if (result[0] == bad_input) throw InputError(result.substr(1));
    if (result[0] == failed_job) throw JobError(result.substr(1));
    results[index] = result.substr(1);
  }
  return results;
}

std::vector<std::vector<double>> share_numbers(std::size_t count,
                                               const std::function<std::vector<double>(std::size_t)>& task) {
  if (alone()) return run_here(count, task);
  const std::vector<std::string> bytes = share_bytes(count, [&](std::size_t index) {
    const std::vector<double> numbers = task(index);
    return std::string(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(double));
  });
  std::vector<std::vector<double>> results(count);
  for (std::size_t index = 0; index < count; ++index) {
    results[index].resize(bytes[index].size() / sizeof(double));
    std::copy(bytes[index].begin(), bytes[index].end(), reinterpret_cast<char*>(results[index].data()));
  }
  return results;
}

bool on_any_rank(bool condition) {
  if (alone()) return condition;
  const std::vector<std::string> votes = exchange(vote, condition ? "y" : "n");
  return std::any_of(votes.begin(), votes.end(), [](const std::string& one) { return one[1] == 'y'; });
}

int run_on_ranks(const std::function<int()>& job, const std::function<void(const std::string&)>& complain) {
  int status = 0;
  try {
    if (started_as_rank()) join_ranks();
    status = job();
    if (transport) exchange(done, "");
  } catch (...) {
    const std::string failure = agree_on_failure(tagged_current_error(), complain);
    if (rank() == 0) complain(failure.substr(1));
    status = status_of(failure);
  }
  transport.reset();
  return status;
}

}  // namespace saltus::inline base
