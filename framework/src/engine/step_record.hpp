// What the islands of a step leave behind.
#pragma once

#include <saltus/plugin/world.hpp>

namespace saltus::inline engine {

/// What is kept of a held contact from one step to the next: a law's memory, and a warm start.
template <class T>
struct Lasting {
  ContactId id;
  Vec3<double> force;
  std::array<T, contact_state_size> state{};
};

/// Where an id is, or would be, in a list of things that is sorted by theirs.
template <class List>
auto position_of(List& sorted, const ContactId& id) {
  return std::lower_bound(sorted.begin(), sorted.end(), id,
                          [](const auto& item, const ContactId& key) { return item.id < key; });
}

/// Null if it is not there.
template <class Item>
const Item* find_in(const std::vector<Item>& sorted, const ContactId& id) {
  const auto found = position_of(sorted, id);
  return found != sorted.end() && found->id == id ? &*found : nullptr;
}

/// A contact between shapes that carries load at the end of a step, in world axes.
struct LoadedContact {
  ContactId id;
  Vec3<double> point, force;  ///< The force is that on its second shape.
  bool sticks = false;
};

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
  std::vector<LoadedContact> contacts;  ///< In doubles only, and only where pushes are kept.
  T split_loss{};                       ///< What means over time gain from being split at the impacts.
  bool touched = false;
  bool approximate = false;  ///< Some event was not located, or some solve did not converge.
  bool tilted = false;       ///< In Jets only: the variables tilt a face that lands flat.

  void clear() {
    lasting.clear();
    hits.clear();
    pushes.clear();
    contacts.clear();
    split_loss = T(0.0);
    touched = approximate = tilted = false;
  }
};

}  // namespace saltus::inline engine
