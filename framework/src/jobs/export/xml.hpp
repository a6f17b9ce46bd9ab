// Edits XML and leaves the rest as it was: comments, order and the space between elements.
#pragma once

#include <filesystem>
#include <pugixml.hpp>
#include <saltus/array.hpp>
#include <string>
#include <vector>

namespace saltus::inline jobs {

/// Throws InputError.
void read_xml(const std::filesystem::path& file, pugi::xml_document& document);
std::string xml_text(pugi::xml_document& document);

/// All elements below `root`, in the file's order.
std::vector<pugi::xml_node> elements_in(const pugi::xml_node& root, std::string_view name = {});
/// The first child of that name. If there is none, it is added as the first, indented as its siblings.
pugi::xml_node child_of(pugi::xml_node parent, const char* name);
void set_text(pugi::xml_node element, const char* attribute, const std::string& text);
/// With digits that round-trip.
void set_numbers(const pugi::xml_node& element, const char* attribute, const Array& numbers);
/// Replaces the first numbers of a list, and keeps any further ones.
void set_leading_numbers(const pugi::xml_node& element, const char* attribute, const Array& numbers);

}  // namespace saltus::inline jobs
