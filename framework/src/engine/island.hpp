// The World that a contact model steps: one island at a time.
#pragma once

#include "engine/mechanics.hpp"
#include "engine/problem.hpp"
#include "engine/step_record.hpp"

namespace saltus::inline engine {

template <class T>
class Events;
template <class T>
class SoftContacts;
class ContactFinder;
class StepControl;

template <class T>
class Island final : public World<T> {
 public:
  static constexpr std::size_t segment_slot = World<T>::slots, step_slot = World<T>::slots + 1;

  /// `control` is that of the pass in doubles, and null in the others.
  Island(Assembly<T>& assembly, Mechanics<T>& mechanics, Shapes<T>& shapes, EventLog<T>& log, Notes& notes,
         StepControl* control);
  ~Island() override;

  Parts<T> parts;
  /// For the pass in doubles: the pairs that may touch, sorted, and the models' rows that act.
  std::vector<Candidate> candidates;
  std::vector<std::uint32_t> rows;
  bool keeps_pushes = false;
  /// If set, what the means over time gain from a jump at a time within the current step; see Scorer.
  std::function<T(const T&)> trapezoid_shift;

  /// Once `parts`, `candidates` and `rows` are set, before anything below. `before` is sorted.
  void enter(const Tick& tick, const std::vector<Lasting<T>>& before, StepRecord<T>& record);
  /// Takes `parts` through the step with the scene's contact model, in so many equal pieces.
  void step(int pieces);

  EventLog<T>& log() override { return log_; }
  void warn(std::string_view message) override { notes_.warn_now(message); }
  void warn_approximate(std::string_view message) override { problem_.warn_approximate(message); }
  void advance(const T& h) override;
  void coast(const T& h) override { mechanics_.coast(parts, h); }
  void kick(const T& h) override { mechanics_.kick(parts, h); }
  void save(std::size_t slot) override;
  void restore(std::size_t slot) override;
  void find_contacts(double margin, std::vector<ContactId>& out) override;
  void find_touching(std::vector<ContactId>& out) override;
  void measure(std::span<const ContactId> ids, std::vector<Contact<T>>& out) override;
  ContactProblem<T>& problem(std::span<const ContactId> ids) override;
  ForcePoint<T> force_point(std::size_t contact) override { return problem_.force_point(contact); }
  void apply_impulses(std::span<const T> impulses) override;
  void apply_displacement(std::span<const T> amounts) override;
  void hold(std::span<const T> forces) override;
  void hold_torque(std::size_t contact, const Vec3<T>& torque) override;
  void release() override;
  void report_impact(std::span<const T> impulses, ImpactTraits traits) override;
  std::span<T, World<T>::contact_state_size> contact_state(ContactId id) override;
  Event<T> advance_to_event(ImpulseLaw<T>& law, const T& left, const EventLimits& limits) override;

  // For the rest of the engine.
  Assembly<T>& assembly() { return assembly_; }
  Mechanics<T>& mechanics() { return mechanics_; }
  Shapes<T>& shapes() { return shapes_; }
  ContactGeometry<T>& geometry() { return geometry_; }
  StepRecord<T>& record() { return *record_; }
  SoftContacts<T>& soft() { return *soft_; }
  StepControl& control() { return *control_; }
  double step_length() const { return step_length_; }
  /// Grows whenever its state changes.
  std::uint64_t stamp() const {
    std::uint64_t sum = 0;
    for (const Part<T>* part : parts) sum += part->stamp;
    return sum;
  }
  Problem<T>& pose(std::span<const ContactId> ids, const ProblemOptions& options);
  /// Runs the integrator, with a constraint at each of its stages if one is given.
  void integrate(const T& h, StageConstraint* constraint, StageForces* friction = nullptr);
  /// After an evaluation: moves the state and the clock for a time that has only a derivative.
  void shift(const T& time);
  /// Makes the latest problem's loaded contacts this island's in the record; or adds those of any.
  void list_loaded(std::span<const T> forces);
  void add_loaded(const Problem<T>& problem, std::span<const T> forces);

  /// In doubles: see ContactFinder.
  void find_soft(double share, std::vector<ContactId>& out);
  /// A hard contact's own law, or else `common`.
  ImpulseLaw<T>& hard_law(const ContactId& id, ImpulseLaw<T>& common) const {
    ImpulseLaw<T>* own = assembly_.law_of(id).hard;
    return own != nullptr ? *own : common;
  }
  /// By that law, where events are located.
  T lasting_friction(const Contact<T>& contact, ImpulseLaw<T>& common) {
    ImpulseLaw<T>& law = hard_law(contact.id, common);
    return law.keeps_pair_friction() ? contact.friction : ask_friction(contact.id, law);
  }
  /// Forgets the memory of all contacts but the soft ones that act and these, which are sorted.
  void keep_memory(std::span<const ContactId> held);
  /// In doubles: StepControl::error() of the worst advance() in this step.
  double error() const { return error_; }

 private:
  struct Bookmark {
    T clock{}, split_loss{};
    std::size_t hits = 0, pushes = 0;
    std::uint64_t stamp = 0;
    typename ContactMemory<T>::Saved memory;
  };

  void identify(std::span<const ContactId> ids, std::vector<Contact<T>>& out) const;
  /// Whether the problem has these contacts at the current state already.
  bool has_measured(std::span<const ContactId> ids) const;
  void bound_by_soft_loads(bool are_current);
  T ask_friction(const ContactId& id, ImpulseLaw<T>& law);
  std::span<T> state_for_law(const ContactId& id);
  void step_with_events(int pieces);

  Assembly<T>& assembly_;
  Mechanics<T>& mechanics_;
  Shapes<T>& shapes_;
  EventLog<T>& log_;
  Notes& notes_;
  StepControl* control_;
  ContactGeometry<T> geometry_;
  Problem<T> problem_;
  std::unique_ptr<ContactFinder> finder_;  ///< In doubles.
  std::unique_ptr<SoftContacts<T>> soft_;
  std::unique_ptr<Events<T>> events_;
  bool remembers_ = false;  ///< Events are located, and some law has memory.
  typename ContactMemory<T>::Numbers copied_state_{};

  T clock_{};
  double step_length_ = 0, error_ = 0;
  bool impact_reported_ = false;  ///< The next impulses are an impact's.
  std::array<Bookmark, segment_slot + 1> bookmarks_;
  StepRecord<T>* record_ = nullptr;
  std::size_t first_loaded_ = 0;  ///< This island's, among the record's contacts.
  /// The contacts of the step before, until the first hold() or release().
  const std::vector<Lasting<T>>* inherited_ = nullptr;
  const std::vector<Lasting<T>>* remembered_ = nullptr;  ///< The same, for as long as the step lasts.
  std::vector<Lasting<T>> lasting_, next_lasting_, piece_before_;
  std::vector<typename StepRecord<T>::Push> held_forces_;
  std::vector<ContactId> touching_, kept_;
  std::uint64_t touching_stamp_ = 0;  ///< The stamp when `touching_` was found.
  std::uint64_t posed_stamp_ = 0;     ///< The stamp when the problem was built, and its parts.
  Parts<T> posed_parts_;
  ContactFrame<T> frame_;
};

}  // namespace saltus::inline engine
