// Input past these is refused before anything large is allocated. docs/limits.md states them.
#pragma once

#include <cstddef>

namespace saltus::inline base {

inline constexpr long most_steps = 1'000'000'000;
inline constexpr long most_recorded_steps = 5'000'000;  ///< In one recording or window, whose steps are stored.
inline constexpr std::size_t most_paired_names = 4000;  ///< Bodies, models and links that pairs name.
inline constexpr std::size_t most_numbers = std::size_t{1} << 27U;       ///< In one array or one recording.
inline constexpr std::size_t most_columns = std::size_t{1} << 22U;       ///< In one line of a table.
inline constexpr std::size_t largest_scene = std::size_t{8} << 20U;      ///< Bytes of TOML.
inline constexpr std::size_t most_scene_values = std::size_t{1} << 20U;  ///< Written out in a scene.
inline constexpr std::size_t deepest_nesting = 32;                       ///< Of a scene's tables and lists.

}  // namespace saltus::inline base
