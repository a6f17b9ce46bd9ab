// What `saltus new` does.
#pragma once

#include <filesystem>
#include <saltus/error.hpp>
#include <string>
#include <vector>

namespace saltus {

/// Writes a working plugin project into `parent`/`name`, and returns its files. `kind` is contact, integrator, loss
/// or model. Throws InputError if the name cannot serve as a key and a file name, or the folder holds anything.
SALTUS_API std::vector<std::filesystem::path> new_project(const std::string& kind, const std::string& name,
                                                          const std::filesystem::path& parent = {});

}  // namespace saltus
