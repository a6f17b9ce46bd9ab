#include "formats/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <saltus/plugin/files.hpp>

#include "base/limits.hpp"
#include "formats/text.hpp"

namespace saltus::inline formats {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t npos = std::string_view::npos;

struct Element {
  char kind = 'f';
  std::size_t width = 8;
  bool big_endian = false;
};

[[noreturn]] void refuse(const std::string& name, std::string_view why) {
  throw InputError(fmt::format("{}: {}", name, why));
}

std::uint64_t bits_of(std::string_view bytes, bool big_endian = false) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    bits = (bits << 8U) | static_cast<unsigned char>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  }
  return bits;
}

double half_precision(std::uint64_t bits) {
  const auto exponent = static_cast<int>((bits >> 10U) & 0x1FU);
  const auto fraction = static_cast<double>(bits & 0x3FFU);
  double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 0x1F) size = fraction == 0 ? HUGE_VAL : std::nan("");
  return (bits & 0x8000U) != 0 ? -size : size;
}

double number_of(std::string_view bytes, const Element& element) {
  const std::uint64_t bits = bits_of(bytes, element.big_endian);
  if (element.kind == 'f') {
    if (element.width == 8) return std::bit_cast<double>(bits);
    return element.width == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : half_precision(bits);
  }
  if (element.kind != 'i') return static_cast<double>(bits);
  const std::size_t spare = 64 - 8 * element.width;
  return static_cast<double>(static_cast<std::int64_t>(bits << spare) >> spare);
}

/// What follows `'key':` in the header, which is a Python dictionary.
std::string_view field(std::string_view header, std::string_view key, const std::string& name) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == npos) refuse(name, fmt::format("the .npy header is damaged: it has no '{}'", key));
  return trimmed(header.substr(colon + 1));
}

Element read_element(std::string_view text, const std::string& name) {
  const bool is_text = text.starts_with('\'') || text.starts_with('"');
  const std::string_view type = is_text ? text.substr(1, text.find(text[0], 1) - 1) : "records";
  if (type.size() == 3 && std::string_view("<>|=").find(type[0]) != npos) {
    const Element element{type[1], parse_index(type.substr(2)), type[0] == '>'};
    const bool whole = element.kind == 'i' || element.kind == 'u' || element.kind == 'b';
    if (std::has_single_bit(element.width) && (whole || (element.kind == 'f' && element.width > 1))) return element;
  }
  refuse(name, fmt::format("it holds {}, not real numbers; save it with numpy.save(file, array.astype(float))",
                           type.starts_with("|O") ? "pickled objects" : "the type " + in_quotes(type)));
}

Extents read_shape(std::string_view text, const std::string& name) {
  const std::size_t close = text.find(')');
  if (!text.starts_with('(') || close == npos) refuse(name, "the .npy header is damaged: its shape is no tuple");
  Extents shape;
  for (std::string_view rest = trimmed(text.substr(1, close - 1)); !rest.empty();) {
    std::string_view word = trimmed(rest.substr(0, rest.find(',')));
    rest = rest.find(',') == npos ? "" : trimmed(rest.substr(rest.find(',') + 1));
    if (word.ends_with('L')) word.remove_suffix(1);  // As Python 2 wrote it.
    shape.push_back(parse_index(word));
    if (shape.back() == npos || shape.size() > 32) refuse(name, "the .npy header is damaged: its shape is unreadable");
  }
  return shape;
}

/// Where the element that row-major order puts at `index` lies in column-major order.
std::size_t column_major(std::size_t index, const Extents& shape) {
  std::size_t place = 0;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    place = place * shape[axis] + index % shape[axis];
    index /= shape[axis];
  }
  return place;
}

}  // namespace

Array parse_npy(std::string_view bytes, const std::string& name) {
  if (bytes.starts_with("PK")) refuse(name, "this is an .npz archive; save the one array with numpy.save");
  if (!bytes.starts_with(magic) || bytes.size() < 12) refuse(name, "this is not a .npy file; write it with numpy.save");
  if (bytes[6] < 1 || bytes[6] > 3) refuse(name, "its .npy format is none of the versions 1 to 3");
  const std::size_t length_width = bytes[6] == 1 ? 2 : 4;
  const std::size_t header_length = bits_of(bytes.substr(8, length_width));
  bytes.remove_prefix(8 + length_width);
  if (header_length > bytes.size()) refuse(name, "the file is cut short inside its header");
  const std::string_view header = bytes.substr(0, header_length);
  bytes.remove_prefix(header_length);

  const Element element = read_element(field(header, "descr", name), name);
  const bool fortran_order = field(header, "fortran_order", name).starts_with("True");
  const Extents shape = read_shape(field(header, "shape", name), name);
  double count = 1;  // A product of integers could overflow.
  for (const std::size_t length : shape) count *= static_cast<double>(std::max<std::size_t>(length, 1));
  if (count > static_cast<double>(most_numbers)) {
    refuse(name,
           fmt::format("its shape ({}) is too large: the limit is {} numbers", fmt::join(shape, ", "), most_numbers));
  }
  if (element_count(shape) * element.width != bytes.size()) {
    refuse(name, fmt::format("its shape ({}) needs {} bytes of numbers, but it has {}; save it again",
                             fmt::join(shape, ", "), element_count(shape) * element.width, bytes.size()));
  }

  Array array = Array::filled(shape, 0.0);
  for (std::size_t i = 0; i < array.size(); ++i) {
    const std::size_t place = fortran_order ? column_major(i, shape) : i;
    array[i] = number_of(bytes.substr(place * element.width, element.width), element);
  }
  return array;
}

Array read_npy(const std::filesystem::path& file) { return parse_npy(read_bytes(file), file.string()); }

std::string to_npy(const Array& array) {
  std::string header = fmt::format("{{'descr': '{}f8', 'fortran_order': False, 'shape': ({}{}), }}",
                                   std::endian::native == std::endian::big ? '>' : '<', fmt::join(array.shape, ", "),
                                   array.shape.size() == 1 ? "," : "");
  header.append(63 - (header.size() + 10) % 64, ' ').push_back('\n');  // The numbers start at a multiple of 64.
  std::string bytes(magic);
  bytes += {'\1', '\0', static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  bytes += header;
  if (array.size() > 0) bytes.append(reinterpret_cast<const char*>(array.data.data()), array.size() * sizeof(double));
  return bytes;
}

}  // namespace saltus::inline formats
