// The contacts of force laws where events are located. Their forces are found at each stage of the integrator, and
// which of them act, and on which side of their guards, is part of a segment's mode.
#pragma once

#include "engine/island.hpp"
#include "engine/mode.hpp"

namespace saltus::inline engine {

/// Of a contact's size: a gap within this of its level has neither closed nor opened.
inline constexpr double gap_noise = 1e-9;

struct SoftContact {
  ContactId id;
  std::uint8_t fixed = 0, positive = 0;  ///< See LawGuards.
};

template <class T>
class SoftContacts final : public StageForces {
 public:
  SoftContacts(Island<T>& island, Notes& notes);

  void start_step();
  /// At the start of a segment. The result is logged.
  void choose();
  /// Sorted.
  const std::vector<SoftContact>& active() const { return active_; }
  /// In doubles: one that has just come within reach and approaches, so that its touchdown is due.
  const std::optional<ContactId>& arriving() const { return arriving_; }
  /// In doubles: the next choice takes this one in.
  void touch_down(const ContactId& id) { landed_ = id; }
  /// In doubles, at the end of a segment: warns if points have come or gone under load, other than at their guards.
  void check_features();

  void exert() override;
  /// Finds the forces at the current state. All below are of the latest evaluation.
  void evaluate();
  T guard(const Guard& guard) const;
  const ForcePoint<T>& point(std::size_t contact) const { return points_[contact]; }
  /// m: over all evaluations since start_advance().
  double least_gap(std::size_t contact) const { return least_gaps_[contact]; }
  T normal_force(const ContactId& id) const;

  /// Under the parts' `acceleration`: whether their depths swing, and do not just follow their loads.
  bool oscillates();
  /// After that: the part of the state's derivative that is a change of time along the swing. Its value is zero.
  T phase() const;

  /// Adds to the record the impulses of the stages since forget_stages(), by the trapezoidal rule.
  void forget_stages() override { first_forces_.clear(); }
  void start_advance() {
    forget_stages();
    least_gaps_.assign(active_.size(), boundless);
  }
  void push(const T& time);
  /// In doubles: adds them to the record's contacts.
  void list_loaded();

 private:
  void list_active();
  /// Within its law's reach.
  T depth_of(const Contact<T>& contact) const {
    return island_.assembly().law_of(contact.id).soft->reach() - contact.gap;
  }
  void pose(bool with_rates);
  void give_birth();
  Vec3<T> ask(std::size_t contact, double step, typename ContactMemory<T>::Numbers& state);
  /// 1/s^2: the square of a contact's frequency, from its secant stiffness.
  double frequency_squared(std::size_t contact) const;

  Island<T>& island_;
  Problem<T> problem_;
  std::vector<SoftContact> active_, before_;
  std::optional<ContactId> arriving_, landed_;

  std::vector<ContactId> ids_, found_;
  std::vector<Contact<T>> measured_;
  std::vector<ForcePoint<T>> points_;
  std::vector<detail::LawGuards<T>> guards_;
  std::vector<T> forces_;
  std::vector<double> least_gaps_;
  std::vector<Vec3<T>> torques_, accelerations_, first_forces_;  ///< The first and the last in world axes.
};

}  // namespace saltus::inline engine
