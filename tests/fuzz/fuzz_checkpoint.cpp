#include "fuzz.hpp"
#include "jobs/learn/checkpoint.hpp"

void read_input(const std::string& bytes) {
  saltus::read_checkpoint(as_file("input.checkpoint", "saltus checkpoint 1\n" + bytes));
}
