// The contacts that an impact is solved over: those that close and those that carry load, as far as its impulses reach.
// One that touches without load has its own impact next.
#pragma once

#include "engine/island.hpp"
#include "engine/mode.hpp"

namespace saltus::inline engine {

class ImpactSet {
 public:
  explicit ImpactSet(Island<double>& island) : island_(island) {}

  /// When time has passed since the latest impact.
  void forget();
  /// At the state in which `lead` closes, in the mode `lists.held`: sets the other lists.
  ImpactTraits find(const ContactId& lead, SegmentContacts& lists);
  /// Of that contact, in its frame.
  const Vec3<double>& lead_velocity() const { return lead_velocity_; }

 private:
  bool approaches(const Contact<double>& contact) const;
  void keep_involved(const ContactId& lead, const std::vector<HeldContact>& held);
  void group(Problem<double>& problem);

  Island<double>& island_;
  std::vector<ContactId> ids_;
  std::vector<Contact<double>> measured_;
  std::vector<std::size_t> groups_, owner_;  ///< By contact; and for each row that acts, its contact.
  std::vector<char> strikes_;                ///< By group.
  Vec3<double> lead_velocity_;

  // Of the impacts at this instant so far. Both lists are sorted.
  std::vector<ContactId> struck_, idle_;
  std::size_t impacts_ = 0;
  double first_speed_ = 0;
};

}  // namespace saltus::inline engine
