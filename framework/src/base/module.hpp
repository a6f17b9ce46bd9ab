// Parts of the core that are libraries of their own, so that only a job which needs one pays for loading it.
#pragma once

#include <dlfcn.h>

#include <filesystem>
#include <saltus/error.hpp>

namespace saltus::inline base {

/// Where libsaltus.so is. It is found once, since the path may be relative to a working folder that changes.
inline const std::filesystem::path& core_folder() {
  static const std::filesystem::path folder = [] {
    static const char in_core = 0;
    Dl_info core{};
    if (dladdr(&in_core, &core) == 0) throw PluginError("cannot locate libsaltus");
    std::error_code ignored;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(core.dli_fname, ignored), ignored).parent_path();
  }();
  return folder;
}

/// A symbol of a module in that folder, which then stays loaded. If it is null, dlerror() says why.
inline void* module_symbol(const char* file, const char* symbol, int visibility = RTLD_LOCAL) {
  void* library = dlopen((core_folder() / file).c_str(), RTLD_NOW | visibility);
  return library == nullptr ? nullptr : dlsym(library, symbol);
}

}  // namespace saltus::inline base
