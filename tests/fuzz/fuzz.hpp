// Each fuzz_NAME.cpp defines read_input(). It may throw InputError; anything else that goes wrong is a finding.
#pragma once

#include <cstdint>
#include <saltus/error.hpp>
#include <string>

void read_input(const std::string& bytes);

// NOLINTNEXTLINE(misc-definitions-in-headers): each program has one source file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    read_input(std::string(data, data + size));
  } catch (const saltus::InputError&) {
    return 0;
  }
  return 0;
}
