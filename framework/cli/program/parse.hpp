// A command's arguments, from the words of the command line.
#pragma once

#include <string>
#include <vector>

#include "command.hpp"

namespace saltus::cli {

struct Parsed {
  CommonArguments common;
  std::string help;  ///< If it was asked for, in place of running the command.
};

/// `words` follow the command's name. Fills in the command's own members. Throws InputError.
Parsed parse(const CommandEntry& entry, Command& command, const std::vector<std::string>& words);

}  // namespace saltus::cli
