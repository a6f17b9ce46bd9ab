// Checks a scene against the settings that its weights were trained with.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <saltus/plugin/parameters.hpp>

namespace saltus::network {

/// Relative. Loose enough for times that were rounded in a file.
inline constexpr double frame_time_tolerance = 1e-4;

/// Runs make(), and gives an error in it the file and the line of `key`.
template <class Make>
auto blaming(const Node& key, Make make) -> decltype(make()) {
  try {
    return make();
  } catch (const InputError& error) {
    key.fail(error.what());
  }
}

/// Reads what the key `weights` names with make(file), once for the scene.
template <class Stored, class T, class Make>
std::shared_ptr<const Stored> read_stored(Setup<T>& setup, const Node& weights, Make make) {
  const std::filesystem::path file = weights.as_file();
  return setup.template shared<Stored>("weights", [&] { return blaming(weights, [&] { return make(file); }); });
}

/// A setting that the scene leaves out is the stored one, and one that it gives must agree.
template <class Setting>
void adopt(const Section& section, std::string_view key, Setting& member, Setting stored) {
  if (section.node(key) && member != stored) {
    section.fail(key, fmt::format("the weights were trained with {} = {}; remove this key, or remove `weights` and "
                                  "train again",
                                  key, stored));
  }
  member = stored;
}

inline void check_frame_time(const Section& section, double trained) {
  if (std::abs(section.step() - trained) <= frame_time_tolerance * trained) return;
  section.fail("weights",
               fmt::format("they were trained at a frame time of {:.6g} s, but duration / steps is {:.6g} s; "
                           "change world.steps or world.duration to match",
                           trained, section.step()));
}

}  // namespace saltus::network
