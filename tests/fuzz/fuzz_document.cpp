#include "formats/document/document.hpp"
#include "formats/recording/format.hpp"
#include "fuzz.hpp"

namespace {

void read_numbers(const saltus::Node& node) {
  if (node.kind == saltus::Node::Kind::list) node.as_array();
  for (const saltus::Node& item : node.items) read_numbers(item);
}

}  // namespace

/// A scene; if its first line is `#PATH=VALUE`, that is also applied as --set is.
void read_input(const std::string& bytes) {
  saltus::Node root = saltus::parse_document(bytes);
  const std::string line = bytes.substr(0, bytes.find('\n'));
  if (const std::size_t equals = line.find('='); line.starts_with('#') && equals != std::string::npos) {
    saltus::put(root, line.substr(1, equals - 1), saltus::parse_value(line.substr(equals + 1), ""));
  }
  saltus::read_recording_format(root["recording"]);
  read_numbers(root);
}
