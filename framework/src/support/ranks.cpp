#include "support/ranks.hpp"

#include <saltus/threads.hpp>

namespace saltus {
namespace {

template <class Value>
std::vector<Value> run_here(std::size_t count, const std::function<Value(std::size_t)>& task) {
  std::vector<Value> results(count);
  parallel_for(count, [&](std::size_t index) { results[index] = task(index); });
  return results;
}

}  // namespace

int rank() { return 0; }
int rank_count() { return 1; }

std::vector<std::vector<double>> share_numbers(std::size_t count,
                                               const std::function<std::vector<double>(std::size_t)>& task) {
  return run_here(count, task);
}

std::vector<std::string> share_bytes(std::size_t count, const std::function<std::string(std::size_t)>& task) {
  return run_here(count, task);
}

bool on_any_rank(bool condition) { return condition; }

}  // namespace saltus
