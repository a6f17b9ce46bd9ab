#include "formats/units.hpp"

#include <fmt/format.h>
#include <udunits2.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <clocale>
#include <cmath>
#include <memory>
#include <mutex>

#include "formats/number.hpp"
#include "formats/text.hpp"

namespace saltus::inline formats {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t longest_unit = 80;

using ParsedUnit = std::unique_ptr<ut_unit, void (*)(ut_unit*)>;

/// The table of UDUNITS, with the words of robots' logs. It minds the case of a symbol, and not that of a name.
ut_system* read_system() {
  ut_system* const system = ut_read_xml(nullptr);
  if (system == nullptr) {
    throw JobError("cannot read the table of units of UDUNITS-2; install it, or set UDUNITS2_XML_PATH to udunits2.xml");
  }
  const auto define = [&](auto map, const char* word, const char* meaning) {
    map(word, UT_ASCII, ParsedUnit(ut_parse(system, meaning, UT_ASCII), ut_free).get());
  };
  using Words = std::initializer_list<std::pair<const char*, const char*>>;
  for (const auto& [symbol, meaning] : Words{{"Nm", "N.m"}, {"Nmm", "N.mm"}, {"Ncm", "N.cm"}, {"Nms", "N.m.s"}})
    define(ut_map_symbol_to_unit, symbol, meaning);
  for (const auto& [name, meaning] :
       Words{{"deg", "degree"}, {"dps", "degree/s"}, {"rev", "turn"}, {"hrs", "h"}, {"mins", "min"}})
    define(ut_map_name_to_unit, name, meaning);
  // In a header MS is no megasiemens, and (a), (d) and (force) are labels.
  for (const char* symbol : {"km", "cm", "mm", "um", "m", "in", "ft", "h", "min", "ms", "us", "ns", "s", "kg", "g",
                             "mrad", "rad", "rpm", "lbf"})
    define(ut_map_name_to_unit, symbol, symbol);
  for (const char* label : {"a", "b", "d", "e", "l", "L", "t", "u"}) ut_unmap_symbol_to_unit(system, label, UT_ASCII);
  for (const char* label : {"force", "gravity"}) ut_unmap_name_to_unit(system, label, UT_ASCII);
  return system;
}

/// Multiplies the Unit at `into` by `unit`. Fails on kelvins, decibels and the like.
ut_status expand(const ut_unit* unit, void* into) {
  static constexpr auto base = [](const ut_unit* basic, int power, void* out) {
    const char* name = ut_get_symbol(basic, UT_ASCII);
    const std::string symbol = name != nullptr ? name : "";
    static_cast<Unit*>(out)->powers[symbol] = power;
    return symbol == "m" || symbol == "kg" || symbol == "s" || symbol == "rad" ? UT_SUCCESS : UT_MEANINGLESS;
  };
  static constexpr ut_visitor visitor{
      .visit_basic = [](const ut_unit* basic, void* out) { return base(basic, 1, out); },
      .visit_product =
          [](const ut_unit*, int count, const ut_unit* const* factors, const int* powers, void* out) {
            for (int i = 0; i < count; ++i) {
              if (base(factors[i], powers[i], out) != UT_SUCCESS) return UT_MEANINGLESS;
            }
            return UT_SUCCESS;
          },
      .visit_galilean =
          [](const ut_unit*, double scale, const ut_unit* underlying, double offset, void* out) {
            static_cast<Unit*>(out)->scale *= scale;
            return offset == 0 ? expand(underlying, out) : UT_MEANINGLESS;
          },
      .visit_timestamp = [](const ut_unit*, const ut_unit* tick, double, void* out) { return expand(tick, out); },
      .visit_logarithmic = [](const ut_unit*, double, const ut_unit*, void*) { return UT_MEANINGLESS; }};
  return ut_accept_visitor(unit, &visitor, into);
}

/// UDUNITS has global state, prints its complaints, and reads numbers by the locale.
class UdunitsCall {
 public:
  UdunitsCall() = default;
  UdunitsCall(const UdunitsCall&) = delete;
  UdunitsCall& operator=(const UdunitsCall&) = delete;
  ~UdunitsCall() {
    ut_set_error_message_handler(handler_);
    freelocale(uselocale(locale_));
  }

 private:
  inline static std::mutex mutex;
  std::lock_guard<std::mutex> lock_{mutex};
  locale_t locale_ = uselocale(newlocale(LC_ALL_MASK, "C", nullptr));
  ut_error_message_handler handler_ = ut_set_error_message_handler(ut_ignore);
};

}  // namespace

std::optional<Unit> parse_unit(std::string_view text) {
  text = trimmed(text);
  if (text.empty() || text.size() > longest_unit) return std::nullopt;
  std::string spelling(text == "n" ? "N" : text.substr(0, text.find_last_not_of('.') + 1));
  boost::replace_all(spelling, "./", "/");  // As in in./s.
  for (char& c : spelling) c = c == '[' ? '(' : c == ']' ? ')' : static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  const UdunitsCall call;
  static ut_system* const system = read_system();
  const ParsedUnit parsed(ut_parse(system, spelling.c_str(), UT_UTF8), ut_free);
  Unit unit;
  if (!parsed || expand(parsed.get(), &unit) != UT_SUCCESS || !std::isnormal(unit.scale) || unit.scale < 0) {
    return std::nullopt;
  }
  return unit;
}

bool converts(const Unit& unit, std::string_view expected) {
  if (const std::size_t at = expected.find(" or "); at != npos) {
    return converts(unit, expected.substr(0, at)) || converts(unit, expected.substr(at + 4));
  }
  std::optional<Unit> own = expected.find('.') == npos ? parse_unit(expected) : std::nullopt;  // Not N/m^1.5.
  if (!own) return true;
  // Hz and 1/min count turns and not radians, but N m s and N m s/rad are the same.
  std::map<std::string, int> powers = unit.powers;
  for (auto* each : {&powers, &own->powers}) {
    std::erase_if(*each, [](const auto& power) { return power.first == "rad" && power.second < 0; });
  }
  return powers == own->powers;
}

bool is_blank_unit(std::string_view text) { return means_missing(text) || text.find_first_not_of("-:=()[] ") == npos; }

Conversion conversion(std::string_view text, std::string_view expected) {
  if (is_blank_unit(text) || text == expected) return {};
  const std::optional<Unit> unit = parse_unit(text);
  if (!unit) return {.fault = "has the unknown unit " + in_quotes(text)};
  if (converts(*unit, expected)) return {.scale = unit->scale};
  return {.fault = fmt::format("is in {}, which does not convert to {}", in_quotes(text), expected)};
}

Heading split_unit(std::string_view header) {
  if (!header.ends_with(')') && !header.ends_with(']')) return {header, {}};
  const char closing = header.back(), opening = closing == ')' ? '(' : '[';
  std::size_t open = header.size() - 1;
  for (int depth = 1; depth > 0 && open > 0;) {
    --open;
    depth += header[open] == closing ? 1 : header[open] == opening ? -1 : 0;
  }
  if (open == 0) return {header, {}};
  const std::string_view inside = trimmed(header.substr(open + 1, header.size() - open - 2));
  if (all_digits(inside)) return {header, {}};  // An index.
  return {trimmed(header.substr(0, open)), inside};
}

}  // namespace saltus::inline formats
