#include "geometry/broad_phase.hpp"

namespace saltus::inline geometry {
namespace {

constexpr std::size_t leaf_size = 4;
/// With so few shapes, every pair is near for good.
constexpr std::size_t few_shapes = 4;
/// A path can be a little longer than the speeds at its sampled points say.
constexpr double path_margin = 1.1;
/// The guess leaves room to speed up, since a wrong one costs the step again.
constexpr double guess_margin = 1.6;
constexpr double endless = 1e100;

}  // namespace

BroadPhase::BroadPhase(const Topology& topology, Shapes<double>& shapes) : topology_(topology), shapes_(shapes) {}

void BroadPhase::start(double range) {
  range_ = range;
  balls_.assign(topology_.shapes.size(), {});
  moving_.clear();
  planes_.clear();
  for (std::uint32_t shape = 0; shape < balls_.size(); ++shape) {
    const Shape<double>& placed = shapes_.placed(shape).shape;
    if (placed.kind == ShapeKind::plane) planes_.push_back(shape);
    if (!topology_.shapes[shape].still) moving_.push_back(shape);
    balls_[shape].radius = bounding_radius(placed);
    balls_[shape].slack = 2.0 * lasting_share * shapes_.thickness(shape);
  }
  near_.clear();
}

[[gnu::flatten]] void BroadPhase::guess_reach(double h, double acceleration) {
  for (const std::uint32_t shape : moving_) {
    const Placed<double>& placed = shapes_.placed(shape);
    shapes_.top_speed[shape] = placed.speed;
    balls_[shape].reach = balls_[shape].slack + guess_margin * h * (shapes_.top_speed[shape] + h * acceleration);
  }
}

const std::vector<Candidate>& BroadPhase::select() {
  bool stale = false;
  for (const std::uint32_t shape : moving_) {
    Ball& ball = balls_[shape];
    if (ball.skin >= endless) continue;
    ball.strayed = norm(shapes_.placed(shape).shape.position - ball.home);
    stale = stale || !(ball.strayed + ball.reach <= 0.75 * ball.skin);
  }
  if (stale) list_near_pairs();

  selected_.clear();
  for (NearPair& pair : near_) {
    const double reach = balls_[pair.a].reach + balls_[pair.b].reach + range_;
    pair.distance = rough_distance(pair.a, pair.b);
    if (pair.distance >= reach) continue;
    const Shape<double>& a = shapes_.placed(pair.a).shape;
    const Shape<double>& b = shapes_.placed(pair.b).shape;
    if (a.kind != ShapeKind::sphere || b.kind != ShapeKind::sphere) pair.distance = separation(a, b, shapes_.planar());
    if (pair.distance >= reach) continue;
    selected_.push_back({pair.a, pair.b, reach, pair.distance});
    pair.distance = std::numeric_limits<double>::infinity();
  }
  return selected_;
}

bool BroadPhase::sufficed(double h) {
  bool grown = false;
  bool enough = true;
  for (const std::uint32_t shape : moving_) {
    shapes_.placed(shape);
    Ball& ball = balls_[shape];
    ball.travel = ball.slack + path_margin * h * shapes_.top_speed[shape];
    if (ball.travel <= ball.reach) continue;
    grown = true;
    ball.reach = 1.2 * ball.travel;
    enough = enough && ball.strayed + ball.reach <= ball.skin;
  }
  if (!grown || !enough) return enough;
  return std::ranges::all_of(near_, [&](const NearPair& pair) { return stayed_apart(pair); });
}

/// To touch in between, two shapes must travel both their distance before the step and that after it.
bool BroadPhase::stayed_apart(const NearPair& pair) {
  const double travel = balls_[pair.a].travel + balls_[pair.b].travel;
  if (pair.distance >= travel + range_) return true;
  const double slack = balls_[pair.a].slack + balls_[pair.b].slack;
  const double after = separation(shapes_.placed(pair.a).shape, shapes_.placed(pair.b).shape, shapes_.planar());
  return after > range_ + slack && pair.distance + after >= travel + slack + 2.0 * range_;
}

double BroadPhase::rough_distance(std::uint32_t a, std::uint32_t b) {
  const Shape<double>& first = shapes_.placed(a).shape;
  const Shape<double>& second = shapes_.placed(b).shape;
  const Vec3<double> apart = second.position - first.position;
  if (first.kind == ShapeKind::plane) return dot(apart, first.rotation.z) - balls_[b].radius;
  if (second.kind == ShapeKind::plane) return -dot(apart, second.rotation.z) - balls_[a].radius;
  return norm(apart) - balls_[a].radius - balls_[b].radius;
}

void BroadPhase::list_near_pairs() {
  order_.clear();
  for (std::uint32_t shape = 0; shape < balls_.size(); ++shape) {
    Ball& ball = balls_[shape];
    const Shape<double>& placed = shapes_.placed(shape).shape;
    ball.home = placed.position;
    ball.strayed = 0;
    ball.skin = topology_.shapes[shape].still ? 0.0
                : balls_.size() <= few_shapes ? endless
                                              : 1.5 * ball.radius + 4.0 * ball.reach;
    if (placed.kind != ShapeKind::plane) order_.push_back(shape);
  }
  near_.clear();
  tree_.clear();
  if (!order_.empty()) build_tree(0, order_.size());
  for (const std::uint32_t shape : order_) {
    pair_with_tree(shape, 0);
    for (const std::uint32_t plane : planes_) add_if_near(std::min(shape, plane), std::max(shape, plane));
  }
  std::sort(near_.begin(), near_.end(),
            [](const NearPair& x, const NearPair& y) { return std::pair(x.a, x.b) < std::pair(y.a, y.b); });
}

std::size_t BroadPhase::build_tree(std::size_t first, std::size_t count) {
  const std::span<std::uint32_t> members = std::span(order_).subspan(first, count);
  Box box{balls_[members[0]].home, balls_[members[0]].home, first, count};
  for (const std::uint32_t shape : members) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      box.low[axis] = std::min(box.low[axis], balls_[shape].home[axis] - extent(shape));
      box.high[axis] = std::max(box.high[axis], balls_[shape].home[axis] + extent(shape));
    }
  }
  const std::size_t node = tree_.size();
  tree_.push_back(box);
  if (count <= leaf_size) return node;

  const Vec3<double> size = box.high - box.low;
  const std::size_t axis = size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
  std::nth_element(members.begin(), members.begin() + static_cast<long>(count / 2), members.end(),
                   [&](std::uint32_t a, std::uint32_t b) { return balls_[a].home[axis] < balls_[b].home[axis]; });
  build_tree(first, count / 2);
  const std::size_t right = build_tree(first + count / 2, count - count / 2);
  tree_[node].right = right;
  return node;
}

void BroadPhase::pair_with_tree(std::uint32_t shape, std::size_t node) {
  const Box& box = tree_[node];
  const Vec3<double>& at = balls_[shape].home;
  const double size = extent(shape);
  if (at.x + size < box.low.x || at.x - size > box.high.x || at.y + size < box.low.y || at.y - size > box.high.y ||
      at.z + size < box.low.z || at.z - size > box.high.z) {
    return;
  }
  if (box.right != 0) {
    pair_with_tree(shape, node + 1);
    pair_with_tree(shape, box.right);
    return;
  }
  for (std::size_t i = box.first; i < box.first + box.count; ++i) {
    if (order_[i] > shape) add_if_near(shape, order_[i]);
  }
}

void BroadPhase::add_if_near(std::uint32_t a, std::uint32_t b) {
  if (topology_.may_collide(a, b) && rough_distance(a, b) < balls_[a].skin + balls_[b].skin + range_)
    near_.push_back({a, b, 0.0});
}

}  // namespace saltus::inline geometry
