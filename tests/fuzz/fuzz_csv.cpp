#include <cstdlib>

#include "formats/csv.hpp"
#include "formats/text.hpp"
#include "fuzz.hpp"

void read_input(const std::string& bytes) {
  const saltus::Array array = saltus::parse_csv_array(saltus::decode_text(bytes, "input"), "input");
  const std::vector<std::string> header(array.shape.size() == 2 ? array.shape[1] : 1, "name");
  if (saltus::parse_csv_array(saltus::to_csv(header, array), "copy") != array) std::abort();
}
