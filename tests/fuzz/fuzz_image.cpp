#include <cstdlib>

#include "formats/image.hpp"
#include "fuzz.hpp"

void read_input(const std::string& bytes) {
  for (const double level : saltus::parse_image(bytes, "input").data) {
    if (level < 0 || level > 1) std::abort();
  }
}
