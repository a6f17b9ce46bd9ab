// What a Simulator's flat vectors mean: where each of their numbers goes in an engine.
#pragma once

#include <saltus/simulator.hpp>

#include "engine/engine.hpp"
#include "scene/program.hpp"

namespace saltus::inline rollout {

using Numbers = std::span<const double>;

/// A remembered contact in a flat state: its id, in whole numbers that float32 keeps, and then the law's own numbers.
struct ContactSlot {
  static constexpr std::size_t id_size = 4, memory_size = World<double>::contact_state_size;
  static constexpr std::size_t size = id_size + memory_size;

  static void write(const ContactId& id, double* slot);
  /// Nothing if the slot is free.
  static std::optional<ContactId> read(const double* slot);
};

/// Immutable, and shared by all threads.
class StepPlan {
 public:
  /// With `from_scene`, a step starts at the scene's initial state, whose paths may then be parameters.
  StepPlan(const Scene& scene, const SimulatorOptions& options, bool from_scene = false);

  /// Checks u and p, and puts them one after the other: the vector that `inputs` refers to.
  void join(Numbers u, Numbers p, std::vector<double>& out) const;
  void check_state(Numbers x) const;
  /// The step of the scene that starts `count` steps after the scene does.
  Tick tick(long index, long count) const;

  /// In x, of one remembered contact.
  std::size_t slot_offset(std::size_t slot) const { return vectors_size + slot * ContactSlot::size; }

  std::shared_ptr<Program> program;
  SimulatorLayout layout;
  Inputs inputs;
  std::vector<Selection> outputs;
  long substeps = 1;

  std::size_t vector_count = 0, vectors_size = 0;  ///< Of those Engine::vectors that x begins with.
  std::size_t contact_slots = 0;
  bool has_clock = false;                ///< x ends with the count of steps, since a signal changes with time.
  Timeline endless;                      ///< For signals with a period.
  std::vector<std::size_t> quaternions;  ///< Where each starts in x.

  /// A part's positions and velocities, by where they start in x and in dx.
  struct Coordinates {
    std::size_t part = 0, position = 0, position_count = 0, tangent = 0, velocity_count = 0;
    bool additive = false;  ///< Displacing them is adding.
  };
  std::vector<Coordinates> coordinates;

  std::vector<double> initial_state;
  std::vector<std::string> warnings;

 private:
  void add_controls(const Scene& scene, const std::vector<std::string>& paths);
  void add_parameters(const Scene& scene, const std::vector<std::string>& paths);
  void add_outputs(const std::vector<std::string>& paths);
  void check_inputs(bool from_scene) const;
  void lay_out_state(Engine<double>& engine, const SimulatorOptions& options);
  bool needs_clock() const;

  double substep_ = 0;              ///< s
  const Timeline* rows_ = nullptr;  ///< The uneven steps of a scene that follows a recording.
};

/// Throws InputError unless `numbers` are `size` finite ones. `slices` name them.
void check_numbers(std::string_view what, Numbers numbers, std::size_t size, const std::vector<Slice>& slices = {});

}  // namespace saltus::inline rollout
