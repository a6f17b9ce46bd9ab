// The warnings of one rollout.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

namespace saltus::inline engine {

class Notes {
 public:
  double time = 0;  ///< s, of the current step.

  void clear() { notes_.clear(); }
  void warn(std::string_view message) { add(message, false); }
  /// Kept once for each message, with the time of its first occurrence.
  void warn_now(std::string_view message) { add(message, true); }

  void append_to(std::vector<std::string>& warnings) const {
    for (const Note& note : notes_) {
      warnings.push_back(note.timed ? fmt::format("first at t = {:.6g} s: {}", note.time, note.message) : note.message);
    }
  }

 private:
  static constexpr std::size_t most_notes = 50;
  struct Note {
    std::string message;
    double time;
    bool timed;
  };

  [[gnu::cold, gnu::noinline]] void add(std::string_view message, bool timed) {
    const bool known =
        std::any_of(notes_.begin(), notes_.end(), [&](const Note& note) { return note.message == message; });
    if (!known && notes_.size() < most_notes) notes_.push_back({std::string(message), time, timed});
  }

  std::vector<Note> notes_;
};

}  // namespace saltus::inline engine
