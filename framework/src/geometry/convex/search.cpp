// Which features of two convex shapes are near.
//
// A feature whose gap is below the margin has its two points within that of each other along any axis. So only the
// parts near each shape's extreme along a rough axis are paired, and a hull of thousands of vertices offers a few.
// The pairs' own normals then give the exact axis, and those that face it are kept, as for boxes.
#include <algorithm>

#include "geometry/convex/convex.hpp"
#include "geometry/convex/gjk.hpp"
#include "geometry/convex/regions.hpp"

namespace saltus::inline geometry::collision::convex {
namespace {

using Part = Element<double>;

/// The vertices that are within `depth` of the furthest along `direction`. On a convex hull they are connected.
std::vector<std::uint32_t> vertices_near(const Solid& shape, const Hull& hull, const Point& direction, double depth) {
  const Point own = times(shape.rotation.transposed_times(direction), shape.half);
  std::vector<std::uint32_t> near{hull.furthest(own)};
  const double lowest = dot(own, hull.vertices()[near[0]]) - depth;
  std::vector<bool> seen(hull.vertices().size());
  seen[near[0]] = true;
  for (std::size_t i = 0; i < near.size(); ++i) {
    for (const std::uint32_t neighbor : hull.star(near[i]).neighbors) {
      if (seen[neighbor]) continue;
      seen[neighbor] = true;
      if (dot(own, hull.vertices()[neighbor]) >= lowest) near.push_back(neighbor);
    }
  }
  return near;
}

std::vector<Part> hull_parts(const Solid& shape, const Hull& hull, bool planar, const Point& direction, double depth) {
  std::vector<std::uint32_t> numbers = vertices_near(shape, hull, direction, depth);
  const std::size_t vertices = numbers.size();
  const auto first_face = static_cast<std::uint32_t>(hull.vertices().size());
  const auto first_edge = static_cast<std::uint32_t>(first_face + hull.faces().size());
  for (std::size_t i = 0; i < vertices; ++i) {
    const Hull::Star& star = hull.star(numbers[i]);
    for (const std::uint32_t face : star.faces) numbers.push_back(first_face + face);
    for (const std::uint32_t edge : star.edges) numbers.push_back(first_edge + edge);
  }
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());

  // The pairs grow as the square of the parts, so of many only those are kept that could face the other shape.
  const bool are_many = numbers.size() > 64;
  std::vector<Part> parts;
  parts.reserve(numbers.size());
  for (const std::uint32_t number : numbers) {
    const Part part(shape, number, planar);
    const bool is_kept = !are_many || (part.form == Form::face ? dot(part.axis, direction) > facing
                                                               : inside_cone(part, direction) > -rocking);
    if (is_kept) parts.push_back(part);
  }
  return parts;
}

std::vector<Part> cylinder_parts(const Solid& shape, const Point& direction, double depth) {
  const double cosine = dot(direction, shape.rotation.x);
  const std::uint32_t near_end = cosine > 0.0 ? 1 : 0;
  std::vector<Part> parts;
  for (const std::uint32_t number : {side, first_cap + near_end}) parts.emplace_back(shape, number, false);
  for (const std::uint32_t end : {0U, 1U}) {
    if (end == near_end || 2.0 * shape.half.x * std::abs(cosine) <= depth)
      parts.emplace_back(shape, first_rim + end, false);
  }
  if (std::abs(cosine) < facing) return parts;
  for (std::uint32_t foot = 0; foot < feet; ++foot) parts.emplace_back(shape, first_foot + 2 * foot + near_end, false);
  return parts;
}

/// At least those parts that come within `depth` of the shape's furthest point along `direction`.
std::vector<Part> parts_near(const Solid& shape, bool planar, const Point& direction, double depth) {
  if (const Hull* hull = hull_of(shape.kind, shape.hull, planar))
    return hull_parts(shape, *hull, planar, direction, depth);
  if (shape.kind == ShapeKind::cylinder) return cylinder_parts(shape, direction, depth);
  std::vector<Part> parts;
  for (std::uint32_t number = 0; number < (shape.kind == ShapeKind::capsule ? 3U : 1U); ++number)
    parts.emplace_back(shape, number, planar);
  return parts;
}

/// Whether such parts can be in lasting contact. Two sharp points cannot, nor can a sharp point and a curve, and a
/// line lies on a face by its ends and by where it crosses the face's outline. The forms are in order.
bool can_touch(const Part& a, const Part& b) {
  if (a.form == Form::face) return b.form != Form::face && b.form != Form::line;
  return b.form != Form::foot && (b.form != Form::point || a.is_round() || b.is_round());
}

/// The radius of a ball about a part's centre that holds it; not for faces.
double radius_of(const Part& part) {
  if (part.form == Form::ellipsoid) return bounding_radius(*part.shape);
  return part.form == Form::rim ? part.shape->radius : part.half + part.rounding;
}

/// A lower bound on the gap of two parts that are no faces.
double least_gap(const Part& a, const Part& b) {
  if (a.form == Form::line && a.half > radius_of(b))
    return norm(across(a.axis, b.center - a.center)) - a.rounding - radius_of(b);
  if (b.form == Form::line && b.half > radius_of(a)) return least_gap(b, a);
  return norm(b.center - a.center) - radius_of(a) - radius_of(b);
}

std::uint32_t id_of(const Part& a, const Part& b) { return a.part << part_bits | b.part; }

struct Offer : Measured {
  std::uint32_t id = 0;
  bool has_face = false;
  bool is_rocked_too_far = false;
};

/// The features of a pair with a gap below the margin and a point in their region, and the best axis among them.
class Search {
 public:
  Search(const Solid& a, const Solid& b, bool planar, const Axis& rough, double margin)
      : a_(a), b_(b), planar_(planar), size_(pair_size(a, b, planar)), margin_(margin), axis_(rough) {
    const double depth = std::max(margin, 0.0) - rough.gap + 4.0 * border * size_;
    const std::vector<Part> of_a = parts_near(a, planar, rough.normal, depth);
    const std::vector<Part> of_b = parts_near(b, planar, -rough.normal, depth);
    try_faces(of_a, 1.0);
    try_faces(of_b, -1.0);
    for (const Part& first : of_a) {
      for (const Part& second : of_b) pair_up(first, second);
    }
    for (const Offer& offer : offers_) {
      if (!offer.has_face && offer.gap > axis_.gap && offer.cone > -rocking) try_axis(offer.normal);
    }
    std::erase_if(offers_, [&](const Offer& offer) {
      return dot(offer.normal, axis_.normal) < facing || offer.is_rocked_too_far ||
             offer.gap < 2.0 * std::min(axis_.gap, 0.0) - 2.0 * border * size_;
    });
  }

  /// The signed distance. Where two sharp points are nearest no feature has it, and the axis may fall short.
  double separation() const {
    const bool is_attained =
        std::ranges::any_of(offers_, [&](const Offer& offer) { return offer.gap < axis_.gap + round_border * size_; });
    return is_attained ? axis_.gap : std::max(axis_.gap, distance_if_apart(a_, b_, planar_));
  }

  /// For a sphere or an ellipsoid, which touches at one point. No feature's gap is above the distance.
  void append_best(std::vector<std::uint32_t>& features) const {
    const auto best = std::ranges::max_element(
        offers_, {}, [](const Offer& offer) { return std::pair(offer.extent >= offer.tolerance, offer.gap); });
    if (best != offers_.end()) features.push_back(best->id);
  }

  /// One feature for each place: one inside its region and its cones if there is one, and one with a face first.
  void append_all(std::vector<std::uint32_t>& features) {
    std::erase_if(offers_, [&](const Offer& offer) { return only_skims(offer); });
    const auto is_outside = [&](const Offer& offer) { return offer.extent < offer.tolerance - 0.5 * border * size_; };
    std::ranges::stable_sort(offers_, {}, [&](const Offer& offer) {
      return std::tuple(is_outside(offer), offer.cone < -1e-3, !offer.has_face);
    });
    const std::size_t start = features.size();
    std::vector<Point> places;
    for (const Offer& offer : offers_) {
      const double spacing = 4.0 * std::max(is_outside(offer) ? offer.tolerance : 0.0, border * size_);
      const auto is_same = [&](const Point& place) {
        return dot(place - offer.point, place - offer.point) < spacing * spacing;
      };
      if (std::ranges::any_of(places, is_same)) continue;
      places.push_back(offer.point);
      features.push_back(offer.id);
    }
    std::sort(features.begin() + static_cast<std::ptrdiff_t>(start), features.end());
  }

 private:
  double try_axis(const Point& normal) {
    const double gap = gap_along(a_, b_, planar_, normal);
    if (gap > axis_.gap) axis_ = {normal, gap};
    return gap;
  }

  void try_faces(const std::vector<Part>& parts, double sign) {
    for (const Part& part : parts) {
      if (part.form == Form::face && std::abs(try_axis(sign * part.axis)) < border * size_)
        level_with_.push_back(sign * part.axis);
    }
  }

  /// What slides over level tiles comes up to the next tile's side, and must not trip on it. So while the shapes are
  /// on either side of a face's plane and both in it, no other normal counts.
  bool only_skims(const Offer& offer) const {
    return b_.kind != ShapeKind::capsule &&
           std::ranges::any_of(level_with_, [&](const Point& normal) { return dot(normal, offer.normal) < 0.99; });
  }

  void pair_up(const Part& a, const Part& b) {
    const Part& lower = a.form <= b.form ? a : b;
    const Part& higher = a.form <= b.form ? b : a;
    if (!can_touch(lower, higher)) return;
    if (lower.form == Form::face) {
      if (dot(lower.axis, axis_.normal) * (&lower == &a ? 1.0 : -1.0) > 0.5 * facing) offer(a, b, rocking);
      return;
    }
    if (least_gap(a, b) > 1.2 * std::max(margin_, 0.0) + 0.2 * std::abs(axis_.gap) + 4.0 * border * size_) return;
    if (lower.form == Form::line && higher.form == Form::line) return cross_lines(a, b);
    offer(a, b, rocking);
    if (lower.form != Form::rim || (higher.form != Form::rim && higher.form != Form::line)) return;
    for (const Branch branch : {Branch::left, Branch::right}) {
      const Part rim(*lower.shape, lower.part | static_cast<std::uint32_t>(branch) << branch_shift, false);
      &lower == &a ? offer(rim, b, rocking) : offer(a, rim, rocking);
    }
  }

  void cross_lines(const Part& a, const Part& b) {
    const double sine = norm(cross(a.axis, b.axis));
    // A tilt turns this normal 1 / sine times as far, so shallow crossings get less room to rock.
    if (lines_cross(sine, std::min(a.half, b.half), a.rounding + b.rounding) && !(sine < 2e-3 && are_flush(a, b)))
      offer(a, b, rocking * sine);
  }

  /// Whether two edges are on faces that lie on each other. Their crossing is then no corner of the common polygon.
  bool are_flush(const Part& a, const Part& b) const {
    if (a.hull == nullptr || b.hull == nullptr) return false;
    const auto normal = [](const Part& edge, std::size_t i) {
      const Hull::Face& face = edge.hull->faces()[edge.hull->edges()[edge.index].faces[i]];
      return edge.shape->rotation * face_normal(face, edge.shape->half);
    };
    for (std::size_t i = 0; i < 2; ++i) {
      for (std::size_t j = 0; j < 2; ++j) {
        if (dot(normal(a, i), normal(b, j)) < -beside && dot(normal(a, 1 - i), normal(b, 1 - j)) > -beside) return true;
      }
    }
    return false;
  }

  void offer(const Part& a, const Part& b, double room_to_rock) {
    const Measured near = measure(a, b, size_);
    if (!(near.gap < margin_ && near.extent > -least_extent * size_)) return;
    offers_.push_back({near, id_of(a, b), std::min(a.form, b.form) == Form::face, near.cone < -room_to_rock});
  }

  const Solid& a_;
  const Solid& b_;
  bool planar_;
  double size_, margin_;
  Axis axis_;
  std::vector<Offer> offers_;
  std::vector<Point> level_with_;
};

/// A hull's features are its vertices' numbers, as its parts' would be.
void find_on_plane(const Solid& plane, const Solid& shape, bool planar, double margin,
                   std::vector<std::uint32_t>& features) {
  const double gap = gap_along(plane, shape, planar, plane.rotation.z);
  if (!(gap < margin)) return;
  std::vector<std::uint32_t> found;
  if (shape.kind == ShapeKind::hull) {
    found = vertices_near(shape, *shape.hull, -plane.rotation.z, margin - gap);
  } else {
    const Part face(plane, 0, planar);
    const double size = half_thickness(shape, planar);
    for (const Part& part : parts_near(shape, planar, -plane.rotation.z, margin - gap)) {
      if (!can_touch(face, part)) continue;
      const Measured near = measure(face, part, size);
      if (near.gap < margin && near.extent > -least_extent * size) found.push_back(id_of(face, part));
    }
  }
  std::ranges::sort(found);
  features.insert(features.end(), found.begin(), found.end());
}

/// A flat face of many corners needs few of them to lie on, and the solver's time grows as the cube of their number. So
/// of those from `start` on that are level with the deepest, eight are kept that lie far apart. One that is left out
/// comes back as soon as it is deeper than they are.
void thin_out(const Solid& a, const Solid& b, bool planar, std::size_t start, std::vector<std::uint32_t>& features) {
  constexpr std::size_t many = 16, few = 8;
  if (features.size() - start <= many) return;
  struct Corner : Proximity<double> {
    std::uint32_t id = 0;
    double distance = boundless;  ///< To the nearest that is kept.
  };
  std::vector<Corner> level;
  for (const std::uint32_t id : std::span(features).subspan(start)) level.push_back({proximity(a, b, planar, id), id});
  const Corner deepest = std::ranges::min(level, {}, [](const Corner& corner) { return corner.gap; });
  const double size = pair_size(a, b, planar);
  std::erase_if(level, [&](const Corner& corner) {
    return corner.gap > deepest.gap + border * size || norm(corner.normal - deepest.normal) > 1e-4;
  });
  if (level.size() <= many) return;

  double least_kept = boundless;
  for (std::size_t kept = 0; kept < few; ++kept) {
    auto furthest = level.begin();
    for (auto next = level.begin(); next != level.end(); ++next) {
      if (next->distance > 1.0001 * furthest->distance) furthest = next;  // Rounding does not break a tie.
    }
    const Corner chosen = *furthest;
    level.erase(furthest);
    least_kept = std::min(least_kept, chosen.gap);
    for (Corner& corner : level) corner.distance = std::min(corner.distance, norm(corner.point - chosen.point));
  }
  const auto is_left_out = [&](std::uint32_t id) {
    const auto found = std::ranges::lower_bound(level, id, {}, &Corner::id);
    return found != level.end() && found->id == id && found->gap > least_kept - round_border * size;
  };
  features.erase(std::remove_if(features.begin() + static_cast<std::ptrdiff_t>(start), features.end(), is_left_out),
                 features.end());
}

/// A margin that takes in the nearest feature and little else.
double just_over(const RoughAxis& rough, const Solid& a, const Solid& b, bool planar) {
  return rough.at_most + 1e-4 * pair_size(a, b, planar);
}

}  // namespace

void find_features(const Solid& a, const Solid& b, bool planar, double margin, std::vector<std::uint32_t>& features) {
  const std::size_t start = features.size();
  if (a.kind == ShapeKind::plane) {
    find_on_plane(a, b, planar, margin, features);
    return thin_out(a, b, planar, start, features);
  }
  const RoughAxis rough = rough_axis(a, b, planar, margin);
  if (!(rough.gap < margin)) return;
  if (a.kind == ShapeKind::ellipsoid || b.kind == ShapeKind::ellipsoid || b.kind == ShapeKind::sphere) {
    Search(a, b, planar, rough, std::min(margin, just_over(rough, a, b, planar))).append_best(features);
  } else {
    Search(a, b, planar, rough, margin).append_all(features);
    thin_out(a, b, planar, start, features);
  }
}

double separation(const Solid& a, const Solid& b, bool planar) {
  if (a.kind == ShapeKind::plane) return gap_along(a, b, planar, a.rotation.z);
  const RoughAxis rough = rough_axis(a, b, planar);
  if (rough.gap > 0.02 * std::min(bounding_radius(a), bounding_radius(b))) return rough.gap;
  return Search(a, b, planar, rough, just_over(rough, a, b, planar)).separation();
}

}  // namespace saltus::inline geometry::collision::convex
