// Run under mpirun by ranks_test.cpp: does the one thing that its argument names.
#include <unistd.h>

#include <iostream>
#include <string>

#include "base/rank_job.hpp"
#include "base/ranks.hpp"

using namespace saltus;

namespace {

/// Task k gives k copies of its rank, after sharing work of its own.
void share() {
  const auto results = share_numbers(5, [](std::size_t index) {
    const std::size_t inner = share_bytes(index, [](std::size_t) { return "x"; }).size();
    return std::vector<double>(inner, rank());
  });
  std::string line;
  for (const std::vector<double>& result : results) {
    for (const double number : result) line += std::to_string(static_cast<int>(number));
    line += ',';
  }
  line += std::to_string(share_bytes(1, [](std::size_t) { return std::string(1 << 20, '\0'); })[0].size());
  line += on_any_rank(rank() == 1) && !on_any_rank(false) ? ",agreed" : ",disagreed";
  try {
    share_bytes(4,
                [](std::size_t index) { return index == 0 ? "" : throw InputError("task " + std::to_string(index)); });
  } catch (const InputError& error) {
    line += std::string(",") + error.what();
  }
  std::cout << line + '\n';
}

int probe(const std::string& what) {
  if (what == "share") {
    share();
    return 0;
  }
  if (rank() == 1) throw JobError("the disk is full");
  if (what == "fail_while_busy") pause();
  share_bytes(2, [](std::size_t) { return ""; });
  std::cout << "went on\n";
  return 0;
}

}  // namespace

int main(int, char** words) {
  return run_on_ranks([&] { return probe(words[1]); }, [](const std::string& message) { std::cerr << message + '\n'; });
}
