// What a loss looks at and when: its paths, its times, and the recordings that it compares against.
#pragma once

#include <saltus/plugin/loss.hpp>

#include "scene/table.hpp"
#include "scene/timeline.hpp"

namespace saltus::inline scene {

/// When a loss is sampled.
struct Schedule {
  enum class Kind { instants, mean, integral };
  Kind kind = Kind::instants;
  std::vector<double> times;                         ///< The instants, or the two ends of the mean.
  bool greatest = false;                             ///< Of the instants, in place of their mean.
  std::vector<std::pair<std::size_t, double>> held;  ///< Probes that keep their value at a time, and that time.
  std::vector<std::size_t> rates;                    ///< Probes that give their signal's rate.

  /// What the loss reads. It decides how a mean weighs the two ends of each step, and whether impacts split it.
  bool reads_signal = false;  ///< Holds for the step that starts at the instant.
  bool reads_force = false;   ///< Holds for the step that ends at it.
  bool reads_other = false;
  bool reads_jump = false;  ///< An impact can change it at once.

  void note(const Source& source);
};

/// The path that the key holds, as a value at one instant.
Selection observed_at(const Table& table, std::string_view key);

/// Reads one instant, [from, to] or "all".
Schedule read_schedule(const Table& table, std::string_view key, const Timeline& timeline);

/// See LossSetup::recorded.
std::shared_ptr<const Track> recorded_track(const Table& table, const Selection& selection, std::string_view file_key,
                                            const Timeline& timeline);

}  // namespace saltus::inline scene
