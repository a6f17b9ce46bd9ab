// The short cut for an impulse law: derive from ImpulseContact<T> and write solve().
//
// As `contact.type` it acts at the end of each step, like `lcp`. As `contact.toi.law` it acts at the time of each
// impact, and its gradients converge to the physics.
#pragma once

#include <saltus/sdk/resolver.hpp>

namespace saltus {

template <class T>
class SALTUS_API ImpulseContact : public ContactModel<T>, public ImpulseLaw<T> {
 public:
  void step(World<T>& world, double h) override;
  ImpulseLaw<T>* impulse_law() override { return this; }
  Overlaps overlaps() const override { return Overlaps::removed_unless_parting; }
  std::string stepping_caveat() const override;

 private:
  void find_resting(World<T>& world, double h, std::vector<ContactId>& ids);
  void find_struck(World<T>& world, double h, std::vector<ContactId>& ids);

  Resolver<T> resolver_;
  std::vector<ContactId> ids_;
  std::vector<Contact<T>> measured_, ahead_;
};

extern template class ImpulseContact<double>;
extern template class ImpulseContact<Jet>;
extern template class SALTUS_API ImpulseContact<Var>;

}  // namespace saltus
