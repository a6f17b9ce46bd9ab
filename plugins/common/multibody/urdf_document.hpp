// A URDF as XML: its elements with their lines, checked numbers, and a record of what was used.
#pragma once

#include <filesystem>
#include <optional>
#include <pugixml.hpp>
#include <set>
#include <string>
#include <vector>

namespace saltus::multibody {

inline constexpr std::size_t largest_urdf = std::size_t{32} << 20U;  ///< Bytes.
inline constexpr std::size_t most_attributes = 100;                  ///< Of one element.

/// Each failure is an InputError that names the file, the line, and the link or joint.
class UrdfDocument {
 public:
  using Element = pugi::xml_node;
  enum class Allowed { any, not_negative, above_zero, endless };

  explicit UrdfDocument(const std::filesystem::path& file);

  Element robot() const { return document_.document_element(); }
  std::size_t line(Element element) const { return line_at(element.offset_debug()); }
  /// `arm.urdf:12: joint 'elbow'`
  std::string where(Element element) const;
  [[noreturn]] void fail(Element element, std::string_view message) const;

  // These mark what they return as used.
  std::vector<Element> children(Element parent, const char* name = nullptr);
  /// It is empty if there is none, and may be asked for children and attributes all the same.
  Element optional_child(Element parent, const char* name);
  Element required_child(Element parent, const char* name);
  std::string text(Element element, const char* attribute);
  /// As many numbers as `fallback` has, which stands in for a missing attribute unless that is `required`.
  std::vector<double> numbers(Element element, const char* attribute, std::vector<double> fallback,
                              Allowed allowed = Allowed::any, bool required = false);
  double number(Element element, const char* attribute, std::optional<double> fallback,
                Allowed allowed = Allowed::any) {
    return numbers(element, attribute, {fallback.value_or(0.0)}, allowed, !fallback)[0];
  }
  /// Takes back the mark of an element that turned out to be of an unknown kind.
  void leave_unused(Element element) { used_.erase(element.internal_object()); }

  /// The kinds of element and attribute that were never used.
  std::vector<std::string> unused() const;

 private:
  std::size_t line_at(std::ptrdiff_t offset) const;
  void check_element(Element element) const;
  void collect_unused(Element element, std::set<std::string>& unused) const;

  std::string file_;
  std::vector<std::ptrdiff_t> line_ends_;
  pugi::xml_document document_;
  std::set<const void*> used_;
};

}  // namespace saltus::multibody
