// What a step's contacts leave for the user: the list of impacts, and each part's contact force and latest impact.
#pragma once

#include <saltus/simulate.hpp>

#include "engine/island.hpp"

namespace saltus::inline engine {

inline std::array<std::size_t, 2> parts_of(const Topology& topology, const ContactId& id) {
  if (id.second == ContactId::no_shape) return {topology.rows[id.first].part, topology.rows[id.first].part};
  return {topology.shapes[id.first].part, topology.shapes[id.second].part};
}

inline std::array<std::string, 2> names_of(const Topology& topology, const ContactId& id) {
  if (id.second != ContactId::no_shape) return {topology.shape_name(id.first), topology.shape_name(id.second)};
  const PartInfo& part = *topology.parts[topology.rows[id.first].part];
  return {part.name, part.name + '.' + part.rows[topology.rows[id.first].local].name};
}

template <class T>
void update_tallies(Assembly<T>& assembly, const StepRecord<T>& record, double step) {
  for (Part<T>& part : assembly.parts) {
    for (std::size_t axis = 0; axis < 3; ++axis) part.tally.set(axis, T(0.0));
  }
  for (const auto& push : record.pushes) {
    const auto [first, second] = parts_of(assembly.topology, push.id);
    for (std::size_t axis = 0; first != second && axis < 3; ++axis) {
      const T force = push.impulse[axis] / step;
      assembly.parts[first].tally.add(axis, -force);
      assembly.parts[second].tally.add(axis, force);
    }
  }
  for (const auto& hit : record.hits) {
    for (const std::size_t part : parts_of(assembly.topology, hit.id)) {
      assembly.parts[part].tally.set(tally_time, hit.time);
      assembly.parts[part].tally.set(tally_impulse, hit.impulse);
    }
  }
}

class ImpactList {
 public:
  void clear() { hits_.clear(); }
  void add(const StepRecord<double>& record) {
    if (!record.hits.empty() && hits_.size() < longest)
      hits_.insert(hits_.end(), record.hits.begin(), record.hits.end());
  }

  /// In order of time.
  std::vector<Impact> impacts(const Topology& topology, Notes& notes) const {
    std::vector<Impact> list;
    for (const auto& hit : hits_) {
      list.push_back({hit.time, names_of(topology, hit.id), hit.impulse, hit.speed, hit.traits.grazing,
                      hit.traits.simultaneous, hit.traits.flat});
    }
    // Islands take their steps one after another.
    std::stable_sort(list.begin(), list.end(), [](const Impact& a, const Impact& b) { return a.time < b.time; });
    if (hits_.size() >= longest) notes.warn("only the first million impacts are listed");
    return list;
  }

 private:
  static constexpr std::size_t longest = 1'000'000;
  std::vector<StepRecord<double>::Hit> hits_;
};

}  // namespace saltus::inline engine
