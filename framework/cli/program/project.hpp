// Writes a plugin project from sdk/templates.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace saltus::cli {

/// Writes into ./`name`, and returns the files. `kind` is contact, integrator, loss or model.
/// Throws InputError if the name cannot serve as a key and a file name, or the folder holds anything.
std::vector<std::filesystem::path> new_project(const std::string& kind, const std::string& name, bool force_law);

}  // namespace saltus::cli
