// The plugins that a scene gets without naming them.
#pragma once

namespace saltus::inline scene {

inline constexpr const char* default_integrator = "verlet";
inline constexpr const char* default_contact = "toi";
inline constexpr const char* body_model = "rigid";

}  // namespace saltus::inline scene
