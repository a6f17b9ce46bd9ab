// The World that a contact model steps: one island at a time.
#pragma once

#include "engine/mechanics.hpp"
#include "engine/problem.hpp"

namespace saltus::inline engine {

/// What is kept of a lasting contact from one step to the next.
template <class T>
struct Lasting {
  ContactId id;
  Vec3<double> force;
  std::array<T, World<T>::contact_state_size> state{};
};

/// What the islands of a step leave behind.
template <class T>
struct StepRecord {
  struct Hit {
    ContactId id;
    T time, impulse;
    double speed;
    ImpactTraits traits;
  };
  /// An impulse in world axes on a contact's second shape; its first gets the opposite.
  struct Push {
    ContactId id;
    Vec3<T> impulse;
  };

  std::vector<Lasting<T>> lasting;
  std::vector<Hit> hits;
  std::vector<Push> pushes;
  T split_loss{};  ///< What means over time gain from being split at the impacts.
  bool touched = false, approximate = false;

  void clear() {
    lasting.clear();
    hits.clear();
    pushes.clear();
    split_loss = T(0.0);
    touched = approximate = false;
  }
};

class Sweep;

template <class T>
class Island final : public World<T> {
 public:
  static constexpr std::size_t search_slot = World<T>::slots, step_slot = World<T>::slots + 1;

  Island(Assembly<T>& assembly, Mechanics<T>& mechanics, Shapes<T>& shapes, EventLog<T>& log, Notes& notes);

  Parts<T> parts;
  /// For the pass in doubles: the pairs that may touch, sorted, and the models' rows that act.
  std::vector<Candidate> candidates;
  std::vector<std::uint32_t> rows;
  bool keeps_pushes = false;
  /// If set, Scorer::lopsidedness at a time within the current step.
  std::function<T(const T&)> lopsidedness;

  /// Takes `parts` through a step with the scene's contact model. `before` is sorted.
  void step(const Tick& tick, const std::vector<Lasting<T>>& before, StepRecord<T>& record);

  EventLog<T>& log() override { return log_; }
  void warn(std::string_view message) override { notes_.warn_now(message); }
  void warn_approximate(std::string_view message) override {
    warn(message);
    record_->approximate = true;
  }
  void find_touching(std::vector<ContactId>& out) override { find_contacts(lasting_gap, out); }
  void advance(const T& h) override;
  void coast(const T& h) override { mechanics_.coast(parts, h); }
  void kick(const T& h) override { mechanics_.kick(parts, h); }
  void save(std::size_t slot) override;
  void restore(std::size_t slot) override;
  void find_contacts(double margin, std::vector<ContactId>& out) override;
  void measure(std::span<const ContactId> ids, std::vector<Contact<T>>& out) override;
  ContactProblem<T>& problem(std::span<const ContactId> ids) override;
  std::optional<Touch> advance_to_touch(double h, std::span<const ContactId> ignored) override;
  void apply_impulses(std::span<const T> impulses) override;
  void apply_displacement(std::span<const T> amounts) override;
  void hold(std::span<const T> forces) override;
  void release() override;
  void report_impact(std::span<const T> impulses, ImpactTraits traits) override;
  std::span<T, World<T>::contact_state_size> contact_state(ContactId id) override;

  Shapes<T>& shapes() { return shapes_; }

 private:
  struct Bookmark {
    T clock{}, split_loss{};
    std::size_t hits = 0, pushes = 0;
  };

  const Lasting<T>* lasting(const ContactId& id) const;
  void identify(std::span<const ContactId> ids, std::vector<Contact<T>>& out) const;
  void search_contacts(double margin, std::vector<ContactId>& out);

  Assembly<T>& assembly_;
  Mechanics<T>& mechanics_;
  Shapes<T>& shapes_;
  EventLog<T>& log_;
  Notes& notes_;
  Problem<T> problem_;
  std::shared_ptr<Sweep> sweep_;

  T clock_{};
  bool impact_reported_ = false;  ///< The next impulses are an impact's.
  std::array<Bookmark, search_slot + 1> bookmarks_;
  StepRecord<T>* record_ = nullptr;
  /// Until the first hold() or release(), the contacts of the step before are the lasting ones.
  const std::vector<Lasting<T>>* inherited_ = nullptr;
  std::vector<Lasting<T>> lasting_, next_lasting_;
  std::vector<typename StepRecord<T>::Push> held_forces_;
  std::vector<std::uint32_t> features_;
  std::vector<T> jacobian_;
};

}  // namespace saltus::inline engine
