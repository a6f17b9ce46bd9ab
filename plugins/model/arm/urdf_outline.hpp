// The pass over a URDF before urdfdom sees it.
//
// urdfdom knows no line numbers, skips what it does not know, returns a "valid" model after a bad number, and uses the
// file's text as a printf format. So every element is checked here, and urdfdom gets a copy that holds only checked
// numbers, and each name as its index in the file.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

namespace saltus::arm {

inline constexpr std::size_t none = ~std::size_t{0};
inline constexpr std::size_t most_links = 2000;
inline constexpr std::size_t largest_urdf = std::size_t{32} << 20U;  ///< Bytes.

struct Outline {
  struct Part {
    std::string name;
    std::string where;  ///< `arm.urdf:12: link 'hand'`
  };
  std::vector<Part> links, joints;  ///< In the file's order.
  std::vector<std::size_t> order;   ///< Of the links: the root first, and each after its parent.
  std::string xml;
  std::vector<std::string> warnings;
};

Outline outline_urdf(const std::filesystem::path& file);

}  // namespace saltus::arm
