#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <saltus/plugin/hull.hpp>

namespace saltus {

Hull::Hull(std::vector<Vec3<double>> vertices, const std::vector<std::vector<std::uint32_t>>& faces)
    : vertices_(std::move(vertices)), stars_(vertices_.size()) {
  if (vertices_.size() > most_vertices)
    throw InputError(fmt::format("a hull has {} vertices, and the limit is {}", vertices_.size(), most_vertices));
  for (const Vec3<double>& vertex : vertices_) middle_ += vertex / static_cast<double>(vertices_.size());
  for (const std::vector<std::uint32_t>& corners : faces) add_face(corners);
  join_faces();
  if (stars_.empty() || std::ranges::any_of(stars_, [](const Star& star) { return star.faces.empty(); }))
    throw InputError("each vertex of a hull must be a corner of a face");

  for (std::size_t cell = 0; cell < starts_.size(); ++cell) {
    const auto step = [&](std::size_t stride) { return static_cast<double>(cell / stride % 3) - 1.0; };
    starts_[cell] = climb({step(1), step(3), step(9)}, 0);
  }
  for (const Face& face : faces_)
    half_width_ = std::min(half_width_, 0.5 * (face.offset - dot(face.normal, vertices_[furthest(-face.normal)])));
}

void Hull::add_face(const std::vector<std::uint32_t>& corners) {
  if (corners.size() < 2 || std::ranges::max(corners) >= vertices_.size())
    throw InputError("a face of a hull must list two or more of its vertices");
  const Vec3<double>& first = vertices_[corners[0]];
  Vec3<double> area;
  if (corners.size() == 2) area = cross(vertices_[corners[1]] - first, {0.0, 0.0, 1.0});
  for (std::size_t i = 2; i < corners.size(); ++i)
    area += cross(vertices_[corners[i - 1]] - first, vertices_[corners[i]] - first);
  if (!(norm(area) > 0.0)) throw InputError("a face of a hull has no area");

  Face face{corners, area / norm(area)};
  for (const std::uint32_t corner : corners) {
    face.offset += dot(face.normal, vertices_[corner]) / static_cast<double>(corners.size());
    stars_[corner].faces.push_back(static_cast<std::uint32_t>(faces_.size()));
  }
  faces_.push_back(std::move(face));
}

void Hull::join_faces() {
  std::map<std::array<std::uint32_t, 2>, std::uint32_t> face_of;
  for (std::uint32_t face = 0; face < faces_.size(); ++face) {
    const std::vector<std::uint32_t>& corners = faces_[face].corners;
    for (std::size_t i = 0; i < corners.size(); ++i) face_of[{corners[i], corners[(i + 1) % corners.size()]}] = face;
  }
  for (const auto& [ends, face] : face_of) {
    const auto back = face_of.find({ends[1], ends[0]});
    if (back == face_of.end()) throw InputError("the faces of a hull do not close up");
    stars_[ends[0]].neighbors.push_back(ends[1]);
    if (ends[0] > ends[1] || back->second == face) continue;
    for (const std::uint32_t end : ends) stars_[end].edges.push_back(static_cast<std::uint32_t>(edges_.size()));
    edges_.push_back({ends, {face, back->second}});
  }
}

std::uint32_t Hull::climb(const Vec3<double>& direction, std::uint32_t start) const {
  std::uint32_t best = start;
  double height = dot(direction, vertices_[best]);
  do {
    start = best;
    for (const std::uint32_t neighbor : stars_[start].neighbors) {
      const double next = dot(direction, vertices_[neighbor]);
      if (!(next > height)) continue;
      height = next;
      best = neighbor;
    }
  } while (best != start);
  return best;
}

std::uint32_t Hull::furthest(const Vec3<double>& direction) const {
  const double slight = 0.4 * std::max({std::abs(direction.x), std::abs(direction.y), std::abs(direction.z)});
  const auto cell = [&](double x) { return x > slight ? 2U : x < -slight ? 0U : 1U; };
  return climb(direction, starts_[cell(direction.x) + 3 * cell(direction.y) + 9 * cell(direction.z)]);
}

}  // namespace saltus
