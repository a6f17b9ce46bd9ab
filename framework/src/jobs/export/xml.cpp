#include "jobs/export/xml.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <saltus/plugin/files.hpp>
#include <sstream>

#include "formats/text.hpp"

namespace saltus::inline jobs {

void read_xml(const std::filesystem::path& file, pugi::xml_document& document) {
  const std::string text = read_text(file);
  constexpr unsigned everything = pugi::parse_full | pugi::parse_ws_pcdata | pugi::parse_fragment;
  const pugi::xml_parse_result parsed = document.load_buffer(text.data(), text.size(), everything, pugi::encoding_utf8);
  if (!parsed) throw InputError(fmt::format("{}: {}", file.string(), parsed.description()));
}

std::string xml_text(pugi::xml_document& document) {
  for (const pugi::xml_node& node : document.children()) {
    pugi::xml_attribute encoding = node.attribute("encoding");
    if (node.type() == pugi::node_declaration && lower_case(encoding.value()) != "utf-8") encoding.set_value("UTF-8");
  }
  std::ostringstream text;
  document.save(text, "", pugi::format_raw | pugi::format_no_declaration, pugi::encoding_utf8);
  return text.str();
}

std::vector<pugi::xml_node> elements_in(const pugi::xml_node& root, std::string_view name) {
  std::vector<pugi::xml_node> found;
  root.find_node([&](const pugi::xml_node& node) {
    if (node.type() == pugi::node_element && (name.empty() || node.name() == name)) found.push_back(node);
    return false;
  });
  return found;
}

pugi::xml_node child_of(pugi::xml_node parent, const char* name) {
  if (const pugi::xml_node child = parent.child(name)) return child;
  const pugi::xml_node indent = parent.first_child();
  const pugi::xml_node child = parent.prepend_child(name);
  if (indent.type() == pugi::node_pcdata) parent.prepend_copy(indent);
  return child;
}

void set_text(pugi::xml_node element, const char* attribute, const std::string& text) {
  (element.attribute(attribute) ? element.attribute(attribute) : element.append_attribute(attribute))
      .set_value(text.c_str());
}

void set_numbers(const pugi::xml_node& element, const char* attribute, const Array& numbers) {
  set_text(element, attribute, fmt::format("{}", fmt::join(numbers.data, " ")));
}

void set_leading_numbers(const pugi::xml_node& element, const char* attribute, const Array& numbers) {
  std::string text = fmt::format("{}", fmt::join(numbers.data, " "));
  std::istringstream before(element.attribute(attribute).value());
  std::size_t count = 0;
  for (std::string word; before >> word;) {
    if (++count > numbers.size()) text += ' ' + word;
  }
  set_text(element, attribute, text);
}

}  // namespace saltus::inline jobs
