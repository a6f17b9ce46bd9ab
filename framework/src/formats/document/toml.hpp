// toml++, set up alike for reading and writing.
#pragma once

// Without this it writes 0.1 as 0.10000000000000001, as its prebuilt library does. So toml.cpp compiles it.
#define TOML_FLOAT_CHARCONV 1
#define TOML_HEADER_ONLY 0
#define TOML_ASSERT(condition) static_cast<void>(0)  // Some fire on input that it goes on to refuse.
#include <toml++/toml.h>
