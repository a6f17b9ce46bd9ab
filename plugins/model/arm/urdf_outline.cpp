#include "urdf_outline.hpp"

#include <fmt/format.h>
#include <tinyxml2.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <saltus/plugin/files.hpp>
#include <saltus/plugin/node.hpp>
#include <set>

namespace saltus::arm {
namespace {

using Element = tinyxml2::XMLElement;
using Indices = std::map<std::string, std::size_t>;

enum class Allowed { any, not_negative, above_zero, endless };

struct Attribute {
  const char* name;
  std::size_t count = 1;
  const char* fallback = nullptr;  ///< Required if there is none.
  Allowed allowed = Allowed::any;
};

constexpr double largest_number = 1e12;
constexpr double endless_number = 1e300;  // Stands for "inf", which urdfdom cannot read.

std::string_view text_of(const Element& element, const char* attribute) {
  const char* text = element.Attribute(attribute);
  return text == nullptr ? "" : text;
}

std::vector<const Element*> children(const Element& parent, const char* name = nullptr) {
  std::vector<const Element*> found;
  for (const Element* child = parent.FirstChildElement(name); child != nullptr; child = child->NextSiblingElement(name))
    found.push_back(child);
  return found;
}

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

/// tinyxml2 refuses a declaration that follows a comment, as in many generated files.
void blank_declarations(std::string& text) {
  for (std::size_t start = text.find("<?xml"); start != std::string::npos; start = text.find("<?xml", start)) {
    const std::size_t end = text.find('>', start);
    if (end == std::string::npos || text[end - 1] != '?') return;
    for (; start <= end; ++start) text[start] = text[start] == '\n' ? '\n' : ' ';
  }
}

std::string listed(const std::vector<std::string>& names) {
  constexpr std::size_t most = 24;
  const auto end = names.begin() + static_cast<std::ptrdiff_t>(std::min(names.size(), most));
  std::string list = fmt::format("{}", fmt::join(names.begin(), end, ", "));
  return names.size() > most ? fmt::format("{} and {} more", list, names.size() - most) : list;
}

class Reader {
 public:
  explicit Reader(const std::filesystem::path& file) : file_(file.string()) {}

  Outline read(std::string text) {
    blank_declarations(text);
    if (text.find('<') == std::string::npos) throw InputError(file_ + ": it holds no XML; a URDF starts with <robot>");
    tinyxml2::XMLDocument document;
    const Element& robot = parse(document, text);
    const std::vector<const Element*> links = children(robot, "link"), joints = children(robot, "joint");
    if (links.empty()) fail(robot, "<robot> has no <link>");
    if (std::max(links.size(), joints.size()) > most_links) {
      fail(robot, fmt::format("<robot> has more than {} links or joints, which is the limit", most_links));
    }
    link_index_ = name_all(links, outline_.links);
    joint_index_ = name_all(joints, outline_.joints);
    joint_of_link_.assign(links.size(), none);
    links_below_.resize(links.size());

    printer_.OpenElement("robot");
    printer_.PushAttribute("name", "robot");
    for (std::size_t i = 0; i < links.size(); ++i) copy_link(*links[i], i);
    for (std::size_t i = 0; i < joints.size(); ++i) copy_joint(*joints[i], i);
    printer_.CloseElement();
    outline_.xml = printer_.CStr();
    order_links();
    warn_of_the_rest(robot);
    return std::move(outline_);
  }

 private:
  /// The file, the line, and the link or joint that the element belongs to.
  std::string where(const Element& element) const {
    std::string place = fmt::format("{}:{}", file_, element.GetLineNum());
    for (const Element* part = &element; part != nullptr; part = part->Parent()->ToElement()) {
      const std::string_view kind = part->Name();
      if (kind == "link" || kind == "joint") return fmt::format("{}: {} '{}'", place, kind, text_of(*part, "name"));
    }
    return place;
  }

  [[noreturn]] void fail(const Element& element, std::string_view message) const {
    throw InputError(fmt::format("{}: {}", where(element), message));
  }

  const Element& parse(tinyxml2::XMLDocument& document, const std::string& text) {
    if (document.Parse(text.data(), text.size()) != tinyxml2::XML_SUCCESS || document.RootElement() == nullptr) {
      const std::string_view report = document.ErrorStr();
      const std::size_t detail = report.find("XMLElement name=");
      throw InputError(
          fmt::format("{}:{}: this is not well-formed XML ({}{}); check the tags and quotes there", file_,
                      std::max(1, document.ErrorLineNum()), document.ErrorName(),
                      detail == std::string_view::npos ? "" : fmt::format(" in <{}>", report.substr(detail + 16))));
    }
    const Element& robot = *document.RootElement();
    if (std::string_view(robot.Name()) != "robot") {
      fail(robot, fmt::format("a URDF starts with <robot>, not <{}>", robot.Name()));
    }
    if (robot.NextSiblingElement() != nullptr) fail(*robot.NextSiblingElement(), "nothing may follow </robot>");
    refuse_macros(robot);
    use(robot, "name");
    use(robot, "version");
    return robot;
  }

  void refuse_macros(const Element& parent) const {
    for (const Element* child : children(parent)) {
      if (std::string_view(child->Name()).starts_with("xacro:")) {
        fail(*child, fmt::format("<{}> is a xacro macro; expand the file with `xacro` first", child->Name()));
      }
      refuse_macros(*child);
    }
  }

  std::string_view use(const Element& element, const char* attribute) {
    used_.insert(element.FindAttribute(attribute));
    return text_of(element, attribute);
  }

  const Element* optional_child(const Element& parent, const char* name) {
    const Element* child = parent.FirstChildElement(name);
    if (child == nullptr) return nullptr;
    if (const Element* second = child->NextSiblingElement(name)) {
      fail(*second, fmt::format("<{}> has a second <{}>; keep one", parent.Name(), name));
    }
    used_.insert(child);
    return child;
  }

  const Element& required_child(const Element& parent, const char* name) {
    const Element* child = optional_child(parent, name);
    if (child == nullptr) fail(parent, fmt::format("<{}> needs a <{}>", parent.Name(), name));
    return *child;
  }

  Indices name_all(const std::vector<const Element*>& elements, std::vector<Outline::Part>& parts) {
    Indices indices;
    for (const Element* element : elements) {
      used_.insert(element);
      const std::string name(use(*element, "name"));
      if (name.empty()) fail(*element, "it needs a name");
      const auto [earlier, is_new] = indices.emplace(name, parts.size());
      if (!is_new) {
        fail(*element,
             fmt::format("the name is taken by line {}; rename one", elements[earlier->second]->GetLineNum()));
      }
      parts.push_back({name, where(*element)});
    }
    return indices;
  }

  /// Copies an attribute that names a link or a joint.
  std::size_t copy_reference(const Element& element, const char* kind, const Indices& indices) {
    const std::string name(use(element, kind));
    const auto found = indices.find(name);
    if (found == indices.end()) {
      std::vector<std::string> known;
      for (const auto& entry : indices) known.push_back(entry.first);
      fail(element, fmt::format("<{}> names the {} '{}', which is never defined{}", element.Name(), kind, name,
                                suggestion(name, known)));
    }
    printer_.PushAttribute(kind, std::to_string(found->second).c_str());
    return found->second;
  }

  void copy_attribute(const Element& element, const Attribute& attribute) {
    if (element.Attribute(attribute.name) == nullptr) {
      if (attribute.fallback == nullptr) fail(element, fmt::format("<{}> needs `{}`", element.Name(), attribute.name));
      return printer_.PushAttribute(attribute.name, attribute.fallback);
    }
    const std::string_view text = use(element, attribute.name);
    const auto refuse = [&](std::string_view why) {
      fail(element, fmt::format("<{} {}=\"{}\"> {}", element.Name(), attribute.name, text.substr(0, 80), why));
    };
    if (text.find('$') != std::string_view::npos)
      refuse("holds a xacro expression; expand the file with `xacro` first");
    if (text.find(',') != std::string_view::npos) refuse("has a comma; write 1.5, and part numbers by spaces");
    std::vector<double> numbers;
    for (std::string_view word : words_of(text)) {
      if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
      double x = 0;
      const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), x);
      if (error != std::errc{} || end != word.data() + word.size() || std::isnan(x)) refuse("is not a number");
      if (attribute.allowed != Allowed::endless && std::abs(x) > largest_number) refuse("is too large; use SI units");
      if (attribute.allowed == Allowed::not_negative && x < 0) refuse("must not be negative");
      if (attribute.allowed == Allowed::above_zero && x <= 0) refuse("must be positive");
      numbers.push_back(std::clamp(x, -endless_number, endless_number));
    }
    if (numbers.size() != attribute.count)
      refuse(attribute.count == 1 ? "must be one number" : "must be three numbers");
    printer_.PushAttribute(attribute.name, fmt::format("{}", fmt::join(numbers, " ")).c_str());
  }

  void copy_leaf(const Element* element, const char* name, std::initializer_list<Attribute> attributes) {
    if (element == nullptr) return;
    used_.insert(element);
    printer_.OpenElement(name);
    for (const Attribute& attribute : attributes) copy_attribute(*element, attribute);
    printer_.CloseElement();
  }

  void copy_origin(const Element& parent) {
    copy_leaf(optional_child(parent, "origin"), "origin", {{"xyz", 3, "0 0 0"}, {"rpy", 3, "0 0 0"}});
  }

  void copy_link(const Element& link, std::size_t index) {
    printer_.OpenElement("link");
    printer_.PushAttribute("name", std::to_string(index).c_str());
    if (const Element* inertial = optional_child(link, "inertial")) {
      printer_.OpenElement("inertial");
      copy_origin(*inertial);
      constexpr Allowed moment = Allowed::not_negative;
      copy_leaf(&required_child(*inertial, "mass"), "mass", {{"value", 1, nullptr, moment}});
      copy_leaf(&required_child(*inertial, "inertia"), "inertia",
                {{"ixx", 1, nullptr, moment},
                 {"iyy", 1, nullptr, moment},
                 {"izz", 1, nullptr, moment},
                 {"ixy", 1, "0"},
                 {"ixz", 1, "0"},
                 {"iyz", 1, "0"}});
      printer_.CloseElement();
    }
    for (const Element* collision : children(link, "collision")) copy_collision(*collision, outline_.links[index].name);
    printer_.CloseElement();
  }

  void copy_collision(const Element& collision, const std::string& link) {
    used_.insert(&collision);
    use(collision, "name");
    const Element& geometry = required_child(collision, "geometry");
    if (children(geometry).size() != 1) fail(geometry, "<geometry> must hold one shape");
    const Element& shape = *geometry.FirstChildElement();
    const std::string_view kind = shape.Name();
    const bool is_round = kind == "cylinder" || kind == "capsule" || kind == "drake:capsule";
    if (kind == "mesh") {
      named_.insert(&collision);
      if (meshes_.empty() || meshes_.back() != link) meshes_.push_back(link);
    }
    if (!is_round && kind != "sphere" && kind != "box") {
      optional_child(collision, "origin");
      return;
    }
    printer_.OpenElement("collision");
    copy_origin(collision);
    printer_.OpenElement("geometry");
    const Attribute radius{"radius", 1, nullptr, Allowed::above_zero};
    if (kind == "sphere") copy_leaf(&shape, "sphere", {radius});
    if (kind == "box") copy_leaf(&shape, "box", {{"size", 3, nullptr, Allowed::above_zero}});
    if (is_round) copy_leaf(&shape, "cylinder", {radius, {"length", 1, nullptr, Allowed::not_negative}});
    printer_.CloseElement();
    printer_.CloseElement();
  }

  std::size_t copy_end(const Element& joint, const char* end) {
    printer_.OpenElement(end);
    const std::size_t link = copy_reference(required_child(joint, end), "link", link_index_);
    printer_.CloseElement();
    return link;
  }

  void copy_joint(const Element& joint, std::size_t index) {
    const std::string type(use(joint, "type"));
    if (type != "revolute" && type != "continuous" && type != "prismatic" && type != "fixed") {
      fail(joint, fmt::format("the type '{}' is not supported; use revolute, continuous, prismatic or fixed", type));
    }
    printer_.OpenElement("joint");
    printer_.PushAttribute("name", std::to_string(index).c_str());
    printer_.PushAttribute("type", type.c_str());
    const std::size_t parent = copy_end(joint, "parent"), child = copy_end(joint, "child");
    if (joint_of_link_[child] != none) {
      fail(joint,
           fmt::format(
               "the link '{}' already hangs from the joint '{}'; a URDF is a tree, so close a loop with a spring",
               outline_.links[child].name, outline_.joints[joint_of_link_[child]].name));
    }
    joint_of_link_[child] = index;
    links_below_[parent].push_back(child);
    copy_origin(joint);
    if (type != "fixed") copy_motion(joint, type != "continuous");
    printer_.CloseElement();
  }

  void copy_motion(const Element& joint, bool limited) {
    copy_leaf(optional_child(joint, "axis"), "axis", {{"xyz", 3, "1 0 0"}});
    copy_leaf(optional_child(joint, "dynamics"), "dynamics",
              {{"damping", 1, "0", Allowed::not_negative}, {"friction", 1, "0", Allowed::not_negative}});
    if (limited) {
      const Element& limit = required_child(joint, "limit");
      printer_.OpenElement("limit");
      for (const char* name : {"lower", "upper", "effort", "velocity"})
        copy_attribute(limit, {name, 1, "0", Allowed::endless});
      printer_.CloseElement();
      for (const char* idle : {"effort", "velocity"}) used_.erase(limit.FindAttribute(idle));
    }
    if (const Element* mimic = optional_child(joint, "mimic")) {
      printer_.OpenElement("mimic");
      copy_reference(*mimic, "joint", joint_index_);
      copy_attribute(*mimic, {"multiplier", 1, "1"});
      copy_attribute(*mimic, {"offset", 1, "0"});
      printer_.CloseElement();
    }
  }

  void order_links() {
    std::vector<std::size_t>& order = outline_.order;
    for (std::size_t link = 0; link < joint_of_link_.size(); ++link) {
      if (joint_of_link_[link] != none) continue;
      if (!order.empty()) {
        throw InputError(fmt::format("{}: no joint joins it to the root link '{}'; add a fixed joint",
                                     outline_.links[link].where, outline_.links[order[0]].name));
      }
      order.push_back(link);
    }
    for (std::size_t next = 0; next < order.size(); ++next) {
      const std::vector<std::size_t>& below = links_below_[order[next]];
      order.insert(order.end(), below.begin(), below.end());
    }
    if (order.size() == joint_of_link_.size()) return;
    std::size_t link = 0;
    while (std::find(order.begin(), order.end(), link) != order.end()) ++link;
    throw InputError(
        fmt::format("{}: the parents of the link '{}' form a cycle and never reach a root; a URDF is a tree",
                    outline_.joints[joint_of_link_[link]].where, outline_.links[link].name));
  }

  void collect_unused(const Element& element, std::set<std::string>& unused) const {
    if (named_.contains(&element)) return;
    for (const auto* attribute = element.FirstAttribute(); attribute != nullptr; attribute = attribute->Next()) {
      const std::string_view name = attribute->Name();
      if (used_.contains(attribute) || name.starts_with("xmlns") || name.starts_with("xsi:")) continue;
      unused.insert(fmt::format("`{}` of <{}>", name, element.Name()));
    }
    const std::string_view type = text_of(element, "type");
    for (const Element* child : children(element)) {
      if (used_.contains(child)) {
        collect_unused(*child, unused);
      } else {
        unused.insert(type == "fixed" || type == "continuous" ? fmt::format("<{}> of a {} joint", child->Name(), type)
                                                              : fmt::format("<{}>", child->Name()));
      }
    }
  }

  void warn_of_the_rest(const Element& robot) {
    if (!meshes_.empty()) {
      outline_.warnings.push_back(fmt::format(
          "{}: collision meshes are skipped, on {}; add `shapes` to links that must touch", file_, listed(meshes_)));
    }
    std::set<std::string> unused;
    collect_unused(robot, unused);
    if (!unused.empty())
      outline_.warnings.push_back(fmt::format("{}: not used: {}", file_, listed({unused.begin(), unused.end()})));
  }

  std::string file_;
  Outline outline_;
  tinyxml2::XMLPrinter printer_{nullptr, true};
  Indices link_index_, joint_index_;
  std::vector<std::size_t> joint_of_link_;
  std::vector<std::vector<std::size_t>> links_below_;
  std::set<const void*> used_;       // Elements and attributes that act.
  std::set<const void*> named_;      // Elements that have a warning of their own.
  std::vector<std::string> meshes_;  // The links that have any.
};

}  // namespace

Outline outline_urdf(const std::filesystem::path& file) { return Reader(file).read(read_text(file, largest_urdf)); }

}  // namespace saltus::arm
