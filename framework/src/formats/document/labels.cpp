#include "formats/document/labels.hpp"

namespace saltus::inline formats {

void label_paths(Node& node, const std::string& path, bool is_group) {
  node.path = path;
  for (std::size_t i = 0; i < node.items.size(); ++i) {
    const bool keyed = node.kind == Node::Kind::table;
    const std::string word = keyed ? node.keys[i] : std::to_string(i);
    // Past any real length a path stops growing, so that one long key is not copied into each of a million items.
    label_paths(node.items[i], is_group && keyed ? word : path.substr(0, 200) + "." + word);
  }
}

}  // namespace saltus::inline formats
