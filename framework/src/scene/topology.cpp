#include "scene/topology.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "base/limits.hpp"

namespace saltus::inline scene {
namespace {

/// The names by which pairs know some shapes; empty where no pair uses the name.
struct Surface {
  std::string model, link;
  bool moves = false;
  const PartInfo* part = nullptr;

  bool is(const std::string& name) const { return name == model || name == link; }
};

/// How closely a pair's names fit two surfaces: two names over one, a link over its arm. Zero if they do not.
int specificity(const std::vector<Node>& names, const Surface& a, const Surface& b) {
  const std::string& first = names.front().text;
  const std::string& second = names.back().text;
  const bool fits =
      names.size() == 1 ? a.is(first) || b.is(first) : (a.is(first) && b.is(second)) || (b.is(first) && a.is(second));
  if (!fits) return 0;
  int score = 0;
  for (const Node& name : names) score += name.text.find('.') == std::string::npos ? 3 : 4;
  return score;
}

bool can_meet(const Surface& a, const Surface& b) {
  const bool same_part = a.part != nullptr && a.part == b.part;
  return (a.moves || b.moves) && (!same_part || !a.part->colliding_frames.empty() || !a.part->paired_shapes.empty());
}

/// `candidates` are the rules that name either surface, in order.
int best_rule(const std::vector<PairRule>& rules, const std::vector<int>& candidates, const Surface& a,
              const Surface& b) {
  int best = Topology::no_rule;
  int rival = Topology::no_rule;
  int best_score = 0;
  for (const int index : candidates) {
    const int score = specificity(rules[index].between->items, a, b);
    if (score == 0 || score < best_score) continue;
    rival = score == best_score ? best : Topology::no_rule;
    best = index;
    best_score = score;
  }
  if (rival != Topology::no_rule && can_meet(a, b)) {
    const auto called = [](const Surface& s) {
      return !s.link.empty() ? s.link : !s.model.empty() ? s.model : "anything else";
    };
    rules[best].between->fail(
        fmt::format("ties with {} for contact between {} and {}; remove one, or add a pair that names both",
                    rules[rival].between->path, called(a), called(b)));
  }
  return best;
}

std::vector<int> rules_naming(const std::vector<PairRule>& rules, const Surface& surface) {
  std::vector<int> naming;
  for (int index = 0; index < static_cast<int>(rules.size()); ++index) {
    const std::vector<Node>& names = rules[index].between->items;
    if (surface.is(names.front().text) || surface.is(names.back().text)) naming.push_back(index);
  }
  return naming;
}

std::set<std::string> checked_names(const std::vector<PairRule>& rules, const std::vector<const PartInfo*>& parts) {
  std::set<std::string> used;
  if (rules.empty()) return used;
  std::vector<std::string> known;
  for (const PartInfo* part : parts) {
    known.push_back(part->name);
    for (const FrameInfo& frame : part->frame_infos) {
      if (frame.has_own_name()) known.push_back(part->name + '.' + frame.name);
    }
  }
  const std::set<std::string> is_known(known.begin(), known.end());
  for (const PairRule& rule : rules) {
    const std::vector<Node>& names = rule.between->as_list();
    if (names.empty() || names.size() > 2)
      rule.between->fail("must list one or two names of bodies, planes, models or links");
    for (const Node& name : names) {
      if (!is_known.contains(name.as_text())) {
        rule.between->fail(fmt::format("nothing is named '{}'{}", name.text, suggestion(name.text, known)));
      }
      used.insert(name.text);
    }
    if (used.size() > most_paired_names) {
      rule.between->fail(
          fmt::format("pairs may name at most {} things; put common values under [contact]", most_paired_names));
    }
  }
  return used;
}

const ContactProperties& properties_of(const ShapeInfo& shape) {
  static constexpr ContactProperties plain;
  return shape.properties != nullptr ? *shape.properties : plain;
}

}  // namespace

void Topology::connect(std::vector<PairRule> pair_rules) {
  rules_ = std::move(pair_rules);
  group.resize(parts.size());
  std::iota(group.begin(), group.end(), 0);
  for (const PartInfo* part : parts) {
    first_shape.push_back(shapes.size());
    for (std::size_t local = 0; local < part->shape_frames.size(); ++local) {
      const std::size_t frame = part->shape_frames[local];
      const bool fixed = part->frame_infos[frame].block.count == 0;
      shapes.push_back({part->id, frame, local, fixed, fixed && !part->frame_infos[frame].driven});
      if (local < part->shape_properties.size() && part->shape_properties[local])
        shapes.back().properties = &*part->shape_properties[local];
    }
    for (std::size_t local = 0; local < part->rows.size(); ++local) rows.push_back({part->id, local});
    for (const std::size_t other : part->coupled) {
      if (parts[other]->moves()) unite(group, part->id, other);
    }
  }
  first_shape.push_back(shapes.size());
  for (std::size_t part = 0; part < parts.size(); ++part) group[part] = find_root(group, part);
  assign_surfaces();
}

void Topology::assign_surfaces() {
  const std::set<std::string> used = checked_names(rules_, parts);
  // Surface 0 has no name. A model's own rows meet it.
  std::vector<Surface> surfaces(1);
  std::map<std::pair<std::string, std::string>, std::size_t> index{{{"", ""}, 0}};
  const auto surface_of = [&](const PartInfo& part, const std::string& link, bool moves) {
    const Surface surface{used.contains(part.name) ? part.name : "",
                          link != part.name && used.contains(link) ? link : "", moves, &part};
    const auto [found, added] = index.emplace(std::pair(surface.model, surface.link), surfaces.size());
    if (added) surfaces.push_back(surface);
    surfaces[found->second].moves |= moves;
    return found->second;
  };
  for (std::size_t shape = 0; shape < shapes.size(); ++shape) {
    shapes[shape].surface = surface_of(*parts[shapes[shape].part], shape_name(shape), !shapes[shape].fixed);
  }
  for (RowRef& row : rows) row.surface = surface_of(*parts[row.part], "", true);

  surface_count_ = surfaces.size();
  std::vector<std::vector<int>> naming;
  for (const Surface& surface : surfaces) naming.push_back(rules_naming(rules_, surface));
  std::vector<bool> applied(rules_.size(), false);
  std::vector<int> candidates;
  for (std::size_t a = 0; a < surfaces.size(); ++a) {
    for (std::size_t b = 0; b < surfaces.size(); ++b) {
      candidates.clear();
      std::set_union(naming[a].begin(), naming[a].end(), naming[b].begin(), naming[b].end(),
                     std::back_inserter(candidates));
      const int best = rule_table_.emplace_back(best_rule(rules_, candidates, surfaces[a], surfaces[b]));
      if (best != no_rule && can_meet(surfaces[a], surfaces[b])) applied[best] = true;
    }
  }
  for (std::size_t rule = 0; rule < rules_.size(); ++rule) {
    if (!applied[rule]) idle_rules.push_back(rule);
  }
}

bool Topology::may_collide(std::size_t shape, std::size_t other) const {
  const ShapeInfo& a = shapes[shape];
  const ShapeInfo& b = shapes[other];
  if (a.fixed && b.fixed) return false;
  if (paired(a, b) == nullptr) {
    const ContactProperties &first = properties_of(a), &second = properties_of(b);
    if (((first.type & second.affinity) | (second.type & first.affinity)) == 0) return false;
    const auto& allowed = parts[a.part]->colliding_frames;
    const std::pair frames(std::min(a.frame, b.frame), std::max(a.frame, b.frame));
    if (a.part == b.part && !std::binary_search(allowed.begin(), allowed.end(), frames)) return false;
  }
  const int index = rule(a.surface, b.surface);
  return index == no_rule || rules_[index].collide;
}

const ContactProperties* Topology::paired(const ShapeInfo& a, const ShapeInfo& b) const {
  if (a.part != b.part) return nullptr;
  const auto& pairs = parts[a.part]->paired_shapes;
  const auto found = pairs.find(std::minmax(a.local, b.local));
  return found == pairs.end() ? nullptr : &found->second;
}

ContactProperties Topology::properties_between(std::size_t shape, std::size_t other) const {
  if (const ContactProperties* own = paired(shapes[shape], shapes[other])) return *own;
  const ContactProperties &a = properties_of(shapes[shape]), &b = properties_of(shapes[other]);
  if (a.priority != b.priority) return a.priority > b.priority ? a : b;
  return {.dimensions = std::max(a.dimensions, b.dimensions),
          .friction = std::max(a.friction, b.friction),
          .spinning_friction = std::max(a.spinning_friction, b.spinning_friction),
          .rolling_friction = std::max(a.rolling_friction, b.rolling_friction)};
}

std::string Topology::shape_name(std::size_t shape) const {
  return parts[shapes[shape].part]->frame_path(shapes[shape].frame);
}

}  // namespace saltus::inline scene
