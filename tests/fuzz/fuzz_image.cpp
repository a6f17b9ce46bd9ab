#include <cstdlib>

#include "fuzz.hpp"
#include "io/image.hpp"

void read_input(const std::string& bytes) {
  for (const double level : saltus::parse_image(bytes, "input").data) {
    if (level < 0 || level > 1) std::abort();
  }
}
