// Not API. The one C symbol that a plugin library exports; SALTUS_PLUGIN fills it in.
#pragma once

#include <cstdint>
#include <saltus/plugin/parameters.hpp>

namespace saltus::detail {

/// Changes whenever a plugin must be recompiled.
inline constexpr std::uint32_t abi_version = 3;

/// What else must agree for C++ objects to pass between the host and a plugin.
struct Fingerprint {
  std::uint32_t string_size = sizeof(std::string);       ///< Tells standard libraries and their ABIs apart.
  std::uint32_t vector_size = sizeof(std::vector<int>);  ///< Tells debug containers apart.
  std::uint32_t eigen_version = EIGEN_WORLD_VERSION * 100 + EIGEN_MAJOR_VERSION;
  std::uint32_t eigen_alignment = EIGEN_MAX_ALIGN_BYTES;
  std::uint32_t jet_size = sizeof(Jet);

  bool operator==(const Fingerprint&) const = default;
};

enum class PluginKind : std::uint32_t { integrator, contact, model, loss };

/// The host reads `abi`, then `fingerprint`, and only then the rest.
struct Descriptor {
  std::uint32_t abi = abi_version;
  Fingerprint fingerprint{};
  PluginKind kind = PluginKind::contact;
  const char* name = "";
  const char* summary = "";
  // Each returns a new Integrator, ContactModel, Model or Loss, as `kind` says.
  Plugin<double>* (*create_double)() = nullptr;
  Plugin<Jet>* (*create_jet)() = nullptr;
  Plugin<Var>* (*create_var)() = nullptr;
};

/// The exported symbol is `extern "C" const Descriptor saltus_plugin`.
inline constexpr const char* descriptor_symbol = "saltus_plugin";

/// Makes a class of the running program available to scenes by name, before any library of that name.
/// The strings must live as long as the program.
SALTUS_API void register_descriptor(const Descriptor& descriptor);

}  // namespace saltus::detail
