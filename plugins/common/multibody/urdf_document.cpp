#include "multibody/urdf_document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <saltus/plugin/files.hpp>

namespace saltus::multibody {
namespace {

constexpr double largest_number = 1e12;

std::vector<std::string_view> words_of(std::string_view text) {
  constexpr std::string_view spaces = " \t\n\r";
  std::vector<std::string_view> words;
  for (std::size_t start = text.find_first_not_of(spaces); start != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(spaces, start);
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(spaces, end);
  }
  return words;
}

bool is_element(pugi::xml_node node) { return node.type() == pugi::node_element; }

}  // namespace

UrdfDocument::UrdfDocument(const std::filesystem::path& file) : file_(file.string()) {
  const std::string xml = read_text(file, largest_urdf);
  if (xml.find('<') == std::string::npos) throw InputError(file_ + ": it holds no XML; a URDF starts with <robot>");
  for (std::size_t at = xml.find('\n'); at != std::string::npos; at = xml.find('\n', at + 1))
    line_ends_.push_back(static_cast<std::ptrdiff_t>(at));
  const pugi::xml_parse_result parsed =
      document_.load_buffer(xml.data(), xml.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!parsed) {
    throw InputError(fmt::format("{}:{}: this is not well-formed XML ({}); check the tags and quotes there", file_,
                                 line_at(parsed.offset), parsed.description()));
  }
  if (std::string_view(robot().name()) != "robot")
    fail(robot(), fmt::format("a URDF starts with <robot>, not <{}>", robot().name()));
  if (!robot().next_sibling().empty()) fail(robot().next_sibling(), "nothing may follow </robot>");
  document_.find_node([&](Element node) {
    check_element(node);
    return false;
  });
  text(robot(), "name");
  text(robot(), "version");
}

void UrdfDocument::check_element(Element element) const {
  if (std::string_view(element.name()).starts_with("xacro:"))
    fail(element, fmt::format("<{}> is a xacro macro; expand the file with `xacro` first", element.name()));
  std::set<std::string_view> names;
  for (const pugi::xml_attribute attribute : element.attributes()) {
    if (!names.insert(attribute.name()).second)
      fail(element, fmt::format("<{}> has `{}` twice; keep one", element.name(), attribute.name()));
    if (names.size() > most_attributes)
      fail(element,
           fmt::format("<{}> has more than {} attributes, which is the limit", element.name(), most_attributes));
  }
}

std::size_t UrdfDocument::line_at(std::ptrdiff_t offset) const {
  return static_cast<std::size_t>(std::ranges::lower_bound(line_ends_, offset) - line_ends_.begin()) + 1;
}

std::string UrdfDocument::where(Element element) const {
  std::string place = fmt::format("{}:{}", file_, line(element));
  for (Element part = element; !part.empty(); part = part.parent()) {
    const std::string_view kind = part.name();
    if (kind == "link" || kind == "joint")
      return fmt::format("{}: {} '{}'", place, kind, part.attribute("name").value());
  }
  return place;
}

void UrdfDocument::fail(Element element, std::string_view message) const {
  throw InputError(fmt::format("{}: {}", where(element), message));
}

std::vector<UrdfDocument::Element> UrdfDocument::children(Element parent, const char* name) {
  std::vector<Element> found;
  for (const Element child : parent.children()) {
    if (!is_element(child) || (name != nullptr && std::string_view(child.name()) != name)) continue;
    used_.insert(child.internal_object());
    found.push_back(child);
  }
  return found;
}

UrdfDocument::Element UrdfDocument::optional_child(Element parent, const char* name) {
  const std::vector<Element> found = children(parent, name);
  if (found.size() > 1) fail(found[1], fmt::format("<{}> has a second <{}>; keep one", parent.name(), name));
  return found.empty() ? Element{} : found[0];
}

UrdfDocument::Element UrdfDocument::required_child(Element parent, const char* name) {
  const Element child = optional_child(parent, name);
  if (child.empty()) fail(parent, fmt::format("<{}> needs a <{}>", parent.name(), name));
  return child;
}

std::string UrdfDocument::text(Element element, const char* attribute) {
  used_.insert(element.attribute(attribute).internal_object());
  return element.attribute(attribute).value();
}

std::vector<double> UrdfDocument::numbers(Element element, const char* attribute, std::vector<double> fallback,
                                          Allowed allowed, bool required) {
  if (element.attribute(attribute).empty()) {
    if (required) fail(element, fmt::format("<{}> needs `{}`", element.name(), attribute));
    return fallback;
  }
  const std::string written = text(element, attribute);
  const auto refuse = [&](std::string_view why) {
    fail(element, fmt::format("<{} {}=\"{}\"> {}", element.name(), attribute, written.substr(0, 80), why));
  };
  if (written.find('$') != std::string::npos) refuse("holds a xacro expression; expand the file with `xacro` first");
  if (written.find(',') != std::string::npos) refuse("has a comma; write 1.5, and part numbers by spaces");
  std::vector<double> read;
  for (std::string_view word : words_of(written)) {
    if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
    double x = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), x);
    if (error != std::errc{} || end != word.data() + word.size() || std::isnan(x)) refuse("is not a number");
    if (allowed != Allowed::endless && std::abs(x) > largest_number) refuse("is too large; use SI units");
    if (allowed == Allowed::not_negative && x < 0) refuse("must not be negative");
    if (allowed == Allowed::above_zero && x <= 0) refuse("must be positive");
    read.push_back(x);
  }
  if (read.size() != fallback.size())
    refuse(fallback.size() == 1   ? "must be one number"
           : fallback.size() == 3 ? "must be three numbers"
                                  : "must be four numbers");
  return read;
}

void UrdfDocument::collect_unused(Element element, std::set<std::string>& unused) const {
  for (const pugi::xml_attribute attribute : element.attributes()) {
    const std::string_view name = attribute.name();
    if (used_.contains(attribute.internal_object()) || name.starts_with("xmlns") || name.starts_with("xsi:")) continue;
    unused.insert(fmt::format("`{}` of <{}>", name, element.name()));
  }
  const bool is_fixed = std::string_view(element.attribute("type").value()) == "fixed";
  for (const Element child : element.children()) {
    // Reports read these, when they are drawn.
    if (const std::string_view name = child.name(); name == "visual" || name == "material") continue;
    if (used_.contains(child.internal_object())) {
      collect_unused(child, unused);
    } else if (is_element(child)) {
      unused.insert(fmt::format("<{}>{}", child.name(), is_fixed ? " of a fixed joint" : ""));
    }
  }
}

std::vector<std::string> UrdfDocument::unused() const {
  std::set<std::string> found;
  collect_unused(robot(), found);
  return {found.begin(), found.end()};
}

}  // namespace saltus::multibody
