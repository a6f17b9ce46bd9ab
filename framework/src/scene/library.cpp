#include "scene/library.hpp"

#define BOOST_DLL_USE_STD_FS
#include <elf.h>
#include <fmt/format.h>
#include <link.h>

#include <boost/dll/shared_library.hpp>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>

#include "base/module.hpp"

namespace saltus::inline scene {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const std::string& source, std::string_view why) {
  throw PluginError(fmt::format("{}: {}", source, why));
}

/// The loader maps a library without looking at its length, and a half-copied one would end the process.
void check_whole(const fs::path& file) {
  std::ifstream in(file, std::ios::binary);
  if (!in) refuse(file.string(), "cannot read this plugin");
  ElfW(Ehdr) header{};
  if (!in.read(reinterpret_cast<char*>(&header), sizeof header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    refuse(file.string(), "this is not a saltus plugin: it is no shared library");
  }
  if (header.e_phentsize != sizeof(ElfW(Phdr))) return;  // For another machine, which the loader will say.
  std::error_code failure;
  const std::uintmax_t size = fs::file_size(file, failure);
  in.seekg(static_cast<std::streamoff>(header.e_phoff));
  for (int i = 0; i < header.e_phnum; ++i) {
    ElfW(Phdr) segment{};
    if (!in.read(reinterpret_cast<char*>(&segment), sizeof segment) || segment.p_offset + segment.p_filesz > size) {
      refuse(file.string(), "this library is cut short; build or copy it again");
    }
  }
}

std::string difference(const detail::Fingerprint& theirs) {
  const detail::Fingerprint ours;
  if (theirs.string_size != ours.string_size || theirs.vector_size != ours.vector_size) {
    return "another C++ standard library, or its debug mode";
  }
  if (theirs.eigen_version != ours.eigen_version) return "another version of Eigen";
  if (theirs.eigen_alignment != ours.eigen_alignment) {
    return fmt::format("EIGEN_MAX_ALIGN_BYTES={}, not {}", theirs.eigen_alignment, ours.eigen_alignment);
  }
  return fmt::format("Jets of {} bytes, not {}", theirs.jet_size, ours.jet_size);
}

boost::dll::shared_library open(const fs::path& file) {
  check_whole(file);
  try {
    return boost::dll::shared_library(file, boost::dll::load_mode::rtld_now | boost::dll::load_mode::rtld_local);
  } catch (const std::system_error& error) {
    // Boost's code is always "Bad file descriptor"; the loader's own words stand in brackets before it.
    std::string_view why = error.what();
    if (const std::size_t start = why.find("dlerror: "); start != std::string_view::npos) {
      why = why.substr(start + 9, why.rfind(')') - start - 9);
    }
    refuse(file.string(), fmt::format("cannot load this plugin ({}); rebuild it against this saltus", why));
  }
}

}  // namespace

std::string_view kind_name(PluginKind kind) {
  constexpr std::array<std::string_view, 4> names{"integrator", "contact", "model", "loss"};
  return names.at(static_cast<std::size_t>(kind));
}

void check_descriptor(const Descriptor& descriptor, const std::string& source) {
  if (descriptor.abi != detail::abi_version) {
    refuse(source, fmt::format("this plugin was built for ABI version {}, and this saltus has version {}; rebuild it "
                               "against this saltus",
                               descriptor.abi, detail::abi_version));
  }
  if (descriptor.fingerprint != detail::Fingerprint{}) {
    refuse(source, fmt::format("this plugin has another ABI: it was built with {}; rebuild it with saltus_add_plugin",
                               difference(descriptor.fingerprint)));
  }
  if (descriptor.kind > PluginKind::loss || descriptor.name == nullptr || *descriptor.name == '\0' ||
      descriptor.summary == nullptr || !descriptor.create_double || !descriptor.create_jet || !descriptor.create_var) {
    refuse(source,
           "this plugin's descriptor is incomplete; export it with SALTUS_PLUGIN(Class, \"name\", \"summary\")");
  }
}

const Descriptor& load_library(const fs::path& file) {
  // Recursive, since a library's constructors may load others. Never freed, so that objects may outlive main().
  static std::recursive_mutex mutex;
  static auto& libraries = *new std::map<fs::path, boost::dll::shared_library>;
  const std::lock_guard lock(mutex);
  auto found = libraries.find(file);
  if (found == libraries.end()) {
    boost::dll::shared_library library = open(file);
    if (!library.has(detail::descriptor_symbol)) {
      refuse(file.string(), "this library is not a saltus plugin: it has no SALTUS_PLUGIN line");
    }
    check_descriptor(library.get<const Descriptor>(detail::descriptor_symbol), file.string());
    found = libraries.emplace(file, std::move(library)).first;
  }
  return found->second.get<const Descriptor>(detail::descriptor_symbol);
}

const fs::path& installed_folder() {
  static const fs::path folder = core_folder() / "saltus";
  return folder;
}

}  // namespace saltus::inline scene
