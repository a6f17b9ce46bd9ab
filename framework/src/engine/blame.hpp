// Keeps track of which plugin is running, so that an error can name it.
#pragma once

#include <saltus/detail/tape.hpp>
#include <string>
#include <vector>

namespace saltus::inline engine {

class Blame {
 public:
  /// Where on the tape a plugin took over.
  struct Handover {
    detail::Tape::Mark mark;
    const std::string* plugin;
    long step;
  };

  const std::string* plugin = nullptr;
  long step = 0;
  /// Set only while a gradient that is not finite is traced to its source.
  std::vector<Handover>* trail = nullptr;

  /// Returns the plugin that was running.
  const std::string* enter(const std::string* next) {
    if (trail != nullptr) [[unlikely]] {
      trail->push_back({detail::active_tape->mark(), next, step});
    }
    const std::string* before = plugin;
    plugin = next;
    return before;
  }
};

}  // namespace saltus::inline engine
