// The structure of a scene, which is the same for every scalar: what the models are made of, and what may touch.
#pragma once

#include <cstdint>
#include <map>
#include <saltus/plugin/model.hpp>
#include <string>
#include <vector>

namespace saltus::inline scene {

struct FrameInfo {
  Block block;
  std::string name;       ///< Empty if it has none; "." for the model itself as an anchor.
  bool driven = false;    ///< It moves, though its block is empty.
  std::size_t tally = 0;  ///< Where its contact force is in the part's tally; zero if it has none.

  bool has_own_name() const { return !name.empty() && name != "."; }
};

struct RowInfo {
  RowKind kind = RowKind::one_sided;
  Block block;
  std::string name;
  double size = 1;
  std::size_t index = 0;  ///< Among the model's own rows, or among its joins.
  /// Of a join: 0 to 2 hold its points together along the world's axes, and 3 to 5 keep its frames from turning.
  std::optional<std::size_t> join_axis;
};

struct JoinInfo {
  Anchor first;
  std::optional<Anchor> second;
};

/// One body, model or plane.
struct PartInfo {
  std::size_t id = 0;
  std::string name, type;
  std::string label;  ///< For messages: "the model plugin 'spring' (cloth)".

  std::size_t position_count = 0, velocity_count = 0;
  std::vector<std::size_t> position_entries, velocity_entries, state_entries, signal_entries;
  std::vector<FrameInfo> frame_infos;
  std::vector<std::size_t> shape_frames;
  std::vector<std::pair<std::size_t, std::size_t>> colliding_frames;               ///< Sorted, the lower first.
  std::vector<std::optional<ContactProperties>> shape_properties;                  ///< By shape; it may end early.
  std::map<std::pair<std::size_t, std::size_t>, ContactProperties> paired_shapes;  ///< The lower first.
  std::vector<JointInfo> joints;
  std::vector<RowInfo> rows;
  std::vector<JoinInfo> joins;
  std::vector<std::size_t> coupled;  ///< The parts that it pulls on or reads.
  std::size_t result_count = 0, tallied_frames = 0;
  bool exerts = false;

  /// `ball`, or `arm.hand` for a frame with a name of its own.
  std::string frame_path(std::size_t frame) const {
    return frame_infos[frame].has_own_name() ? name + '.' + frame_infos[frame].name : name;
  }
  /// Whether the integrator has anything to do with it.
  bool moves() const { return velocity_count > 0 || exerts; }
};

struct ShapeInfo {
  std::size_t part = 0, frame = 0, local = 0;
  bool fixed = false;       ///< No force moves it.
  bool still = false;       ///< Nor does anything else.
  std::size_t surface = 0;  ///< Shapes that no pair tells apart share one.
  const ContactProperties* properties = nullptr;
};

struct RowRef {
  std::size_t part = 0, local = 0, surface = 0;
};

/// A [pair.NAME].
struct PairRule {
  const Node* between = nullptr;
  bool collide = true;
};

class Topology {
 public:
  static constexpr int no_rule = -1;

  std::vector<const PartInfo*> parts;
  std::vector<ShapeInfo> shapes;
  std::vector<RowRef> rows;
  std::vector<std::size_t> first_shape;  ///< Of each part, and one past the last.
  /// For each part, the lowest part that forces tie it to.
  std::vector<std::size_t> group;
  std::vector<std::array<Anchor, 2>> lines;

  /// Lists shapes, rows and groups, and decides which rule holds between each two surfaces. Throws InputError.
  void connect(std::vector<PairRule> pair_rules);

  /// The pairs that apply to no two shapes and no row.
  std::vector<std::size_t> idle_rules;

  /// The index of the pair that applies, or no_rule.
  int rule(std::size_t surface, std::size_t other) const { return rule_table_[surface * surface_count_ + other]; }
  bool may_collide(std::size_t shape, std::size_t other) const;
  /// What holds between two shapes, of which at least one has properties.
  ContactProperties properties_between(std::size_t shape, std::size_t other) const;
  /// `ball`, or `arm.hand` for a shape on a named frame.
  std::string shape_name(std::size_t shape) const;

 private:
  void assign_surfaces();
  const ContactProperties* paired(const ShapeInfo& a, const ShapeInfo& b) const;

  std::vector<PairRule> rules_;
  std::vector<int> rule_table_;
  std::size_t surface_count_ = 0;
};

/// The root of `item` in a forest of parents, which it flattens.
inline std::size_t find_root(std::vector<std::size_t>& parents, std::size_t item) {
  while (parents[item] != item) item = parents[item] = parents[parents[item]];
  return item;
}

/// Joins two trees, under the lower root.
inline void unite(std::vector<std::size_t>& parents, std::size_t a, std::size_t b) {
  a = find_root(parents, a);
  b = find_root(parents, b);
  parents[std::max(a, b)] = std::min(a, b);
}

}  // namespace saltus::inline scene
