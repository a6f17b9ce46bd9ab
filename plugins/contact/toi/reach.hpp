// Which touching contacts the impulses of an impact can reach.
#pragma once

#include <saltus/plugin/contact_model.hpp>

namespace saltus::toi {

inline bool approaches(const Contact<double>& contact) {
  return !contact.bounded && contact.velocity.x < -resting_speed;
}

class Reach {
 public:
  /// Follows the entries of W from `lead`, and leaves in `ids` the contacts that it comes to. Returns whether the
  /// outcome hangs on the order of impacts: another pair approaches too, or only just touches and is pushed shut.
  bool keep_reached(ContactProblem<double>& problem, const ContactId& lead, std::vector<ContactId>& ids);

 private:
  std::vector<std::size_t> queue_, owner_;  ///< Of contacts; and for each row that acts, its contact.
  std::vector<char> reached_;
};

}  // namespace saltus::toi
