// `[optimize] guess`: the states that multiple shooting starts from, where they are not those of a run.
#pragma once

#include "jobs/solve/shooting/segments.hpp"

namespace saltus::inline jobs {

class StateGuess {
 public:
  /// Throws InputError for a wrong path, shape or file.
  explicit StateGuess(const Scene& scene);

  /// Overwrites the guessed numbers of a state at this time, by linear interpolation. A position without its velocity
  /// gives that too.
  void apply(const Segments& segments, double time, std::span<double> state) const;

 private:
  struct Column {
    std::size_t entry = 0, index = 0;
    std::vector<double> time, value;
  };

  void add(const Selection& selection, const std::vector<double>& time, const Array& rows);

  std::vector<Column> columns_;
};

/// Checks a guess that is written as a table. A file is read only by the search.
void check_guess(const Scene& scene);

}  // namespace saltus::inline jobs
