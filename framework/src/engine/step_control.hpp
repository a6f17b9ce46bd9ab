// Whether a step is too long: from what the models say of their stability, and from the integrator's own error.
// An integrator that splits steps gets the number of pieces. With any other, the user is told how many steps would do.
#pragma once

#include "engine/mechanics.hpp"
#include "engine/notes.hpp"

namespace saltus::inline engine {

class StepControl {
 public:
  static constexpr int most_pieces = 1024;
  /// Below this error, a step of twice the length would do.
  static constexpr double room_to_double = 0.2;

  StepControl(Assembly<double>& assembly, Mechanics<double>& mechanics, Blame& blame, Notes& notes);

  /// At the initial state. This and start_step() throw JobError where the motion would diverge.
  void start(const Parts<double>& moving);
  void start_step(const Tick& tick);

  /// Into how many pieces the step is split for a part: for stability alone, and with what refine() has added.
  int stable_pieces(const Parts<double>& parts) const;
  const std::vector<int>& pieces() const { return pieces_; }
  bool any_split() const { return any_split_; }

  /// Whether they oscillate so fast that a step without constraints, which costs little, is worth halving.
  bool oscillates(const Parts<double>& parts) const {
    return std::ranges::any_of(parts, [&](const Part<double>* part) { return oscillates_[part->id] != 0; });
  }

  /// That of the latest advance of these parts, over its tolerance.
  double error(const Parts<double>& parts);
  /// Whether a shorter step is worth taking. `before` is the error at twice the length, if that was tried.
  bool would_gain(const Parts<double>& parts, double error, double before) const;
  /// Doubles the parts' pieces if that is worth it, and returns whether.
  bool refine(const Parts<double>& parts, double error);
  /// The same for each set of parts that forces tie together, unless it is in an island. `in_island` may be null.
  bool refine_free(const std::vector<char>* in_island);
  [[noreturn]] void fail(const Parts<double>& parts);

  /// What to do about a step that was found too long; empty if none was.
  const std::string& advice() const { return advice_; }

 private:
  struct Energies {
    double error = 0, motion = 0;
  };

  double longest_step(Part<double>& part);
  double damping_rate(Part<double>& part);
  void limit(Part<double>& part, double longest, double h, double margin);
  void advise(const Part<double>& part, double longest);
  void weigh(Part<double>& part);
  Energies energies(Part<double>& part, bool whole);
  double weighed_error(const Parts<double>& parts);

  Assembly<double>& assembly_;
  Mechanics<double>& mechanics_;
  Blame& blame_;
  Notes& notes_;
  bool splits_ = false, any_split_ = false, any_oscillates_ = false;
  double step_ = 0;
  std::string advice_;

  std::vector<Parts<double>> groups_;
  Parts<double> stiff_, turning_;  ///< Those with a limit from the start, and those that are asked at each step.
  // By part.
  std::vector<double> longest_, error_before_;
  std::vector<char> weighs_by_pose_, oscillates_;
  std::vector<int> stable_pieces_, pieces_;
  std::vector<std::vector<double>> inertias_;  ///< Each velocity's, with the others free; empty until needed.
  std::vector<double> inverse_mass_;
};

}  // namespace saltus::inline engine
