#include <cstdlib>

#include "formats/csv.hpp"
#include "formats/text.hpp"
#include "fuzz.hpp"

void read_input(const std::string& bytes) {
  const saltus::Array array = saltus::parse_csv_array(saltus::decode_text(bytes, "input"), "input");
  if (saltus::parse_csv_array(saltus::to_csv({}, array), "copy") != array) std::abort();
}
