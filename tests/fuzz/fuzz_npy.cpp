#include <cstdlib>

#include "formats/npy.hpp"
#include "fuzz.hpp"

void read_input(const std::string& bytes) {
  const saltus::Array array = saltus::parse_npy(bytes, "input");
  if (saltus::parse_npy(saltus::to_npy(array), "copy").shape != array.shape) std::abort();
}
