// The list of impacts that a rollout leaves for the user.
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
