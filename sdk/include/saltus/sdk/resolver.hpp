// The stages that any contact model built on an impulse law needs: impacts, lasting contact and drift.
#pragma once

#include <saltus/plugin/contact_model.hpp>
#include <saltus/plugin/implicit.hpp>
#include <vector>

namespace saltus {

/// It holds scratch space only, and uses the world's last save slot.
template <class T>
class SALTUS_API Resolver {
 public:
  /// Applies the law to the contacts as an impact, and reports it.
  /// Where Newton's restitution with friction would add energy, blends toward the plastic impulse until it adds none.
  void impact(World<T>& world, ImpulseLaw<T>& law, std::span<const ContactId> ids, ImpactTraits traits = {});

  /// Holds the forces that keep the contacts from closing or slipping at the end of the next `duration` seconds.
  /// An impulse after the advance would creep; the Jacobians of mid-interval keep the energy to second order.
  /// With `across_gaps`, a contact may close what gap it has, and no more.
  void hold(World<T>& world, ImpulseLaw<T>& law, std::span<const ContactId> ids, const T& duration,
            bool across_gaps = false);

  /// After the advance: closes the gaps of the loaded contacts of hold(), by moving positions alone.
  void remove_drift(World<T>& world);

  /// The contacts of the latest hold(): each one's `last_force` is what it holds, and its `velocity` the law's
  /// prediction for the end of the interval. For the pass in doubles only.
  const std::vector<Contact<double>>& held() const { return held_; }

 private:
  std::vector<ContactId> ids_;
  std::vector<Contact<T>> measured_;
  std::vector<Contact<double>> held_;
  std::vector<T> impulses_, plastic_, response_, residual_, correction_;
  std::vector<int> closed_, place_;
  std::vector<double> solution_;
  SparseRows normal_matrix_;
  LinearSystem system_;
  ContactProblem<T>* problem_ = nullptr;
};

extern template class Resolver<double>;
extern template class Resolver<Jet>;
extern template class SALTUS_API Resolver<Var>;

}  // namespace saltus
