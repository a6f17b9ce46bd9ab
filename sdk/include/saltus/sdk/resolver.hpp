// The stages that any contact model built on an impulse law needs: impacts, lasting contact and drift.
#pragma once

#include <saltus/plugin/contact_model.hpp>
#include <saltus/plugin/implicit.hpp>
#include <vector>

namespace saltus {

/// Sets `lasting` for the contacts that rest: those too slow to get away within the step h, in which they would go from
/// the velocities of `now` to those of `later` if left alone. It follows from the state, so a restart finds the same.
template <class T>
void mark_resting(std::vector<Contact<T>>& now, const std::vector<Contact<T>>& later, double h) {
  const auto pressing = [&](std::size_t i) { return value(now[i].velocity.x) - value(later[i].velocity.x); };
  const auto between_shapes = [&](std::size_t i) { return now[i].id.second != ContactId::no_shape; };
  // Stacked bodies fall together when left alone, so the contact that is pressed hardest stands for all.
  double hardest = 0;
  for (std::size_t i = 0; i < now.size(); ++i) {
    if (between_shapes(i) && !now[i].bounded) hardest = std::max(hardest, pressing(i));
  }
  for (std::size_t i = 0; i < now.size(); ++i) {
    const double slowest = std::max(between_shapes(i) ? hardest : std::abs(pressing(i)), now[i].resting_speed(h));
    now[i].lasting = now[i].carrier_offset > 0 ? now[i - now[i].carrier_offset].lasting
                                               : now[i].bounded || std::abs(value(now[i].velocity.x)) <= slowest;
  }
}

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

 private:
  void list_closed(std::vector<int>& closed);

  std::vector<ContactId> ids_;
  std::vector<Contact<T>> measured_;
  std::vector<double> loads_;  ///< In doubles: each held contact's normal impulse.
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
