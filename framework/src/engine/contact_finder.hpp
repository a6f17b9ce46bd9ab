// Lists an island's contacts at the current state, in doubles. Each list is sorted.
#pragma once

#include "engine/island.hpp"

namespace saltus::inline engine {

class ContactFinder {
 public:
  explicit ContactFinder(Island<double>& island) : island_(island) {}

  /// Those whose gap is below `margin` plus `share` of their size, and all bounded rows. A soft contact is left out,
  /// but its rolling and spinning friction are not.
  void find_hard(double margin, double share, std::vector<ContactId>& out);
  /// Those of force laws, whose margin is the law's reach.
  void find_soft(double share, std::vector<ContactId>& out);

 private:
  const ForceLaw<double>* soft_law(const ContactId& id) const { return island_.assembly().law_of(id).soft; }
  const std::vector<std::uint32_t>& features_of(const Candidate& pair, double margin, double share);
  void add_turning(const ContactId& point, std::vector<ContactId>& out) const;

  Island<double>& island_;
  std::vector<std::uint32_t> features_;
};

}  // namespace saltus::inline engine
