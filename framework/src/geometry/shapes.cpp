#include "geometry/shapes.hpp"

namespace saltus::inline geometry {
namespace {

/// Whether a number is a zero that no variable can move.
template <class T>
bool sits_on_its_frame(const Shape<T>& shape) {
  const Mat3<T> identity;
  return is_nothing(shape.position) && is_nothing(shape.rotation.x - identity.x) &&
         is_nothing(shape.rotation.y - identity.y) && is_nothing(shape.rotation.z - identity.z);
}

}  // namespace

template <class T>
Shapes<T>::Shapes(Assembly<T>& assembly) : assembly_(assembly), planar_(assembly.dimension() == 2) {
  for (const ShapeInfo& shape : assembly.topology.shapes) parts_.push_back(&assembly.parts[shape.part]);
  placed_.resize(parts_.size());
  stamps_.resize(parts_.size());
  centred_.resize(parts_.size());
  thickness_.resize(parts_.size());
  top_speed.resize(parts_.size());
}

template <class T>
void Shapes<T>::start() {
  // What never moves is placed now, so that reverse mode has it on the part of the tape that it keeps.
  for (Part<T>& part : assembly_.parts) {
    if (!part.moves()) part.frames();
  }
  for (std::size_t shape = 0; shape < parts_.size(); ++shape) {
    const Shape<T>& local = parts_[shape]->shapes[assembly_.topology.shapes[shape].local];
    centred_[shape] = sits_on_its_frame(local);
    const Shape<double> plain{
        .kind = local.kind, .radius = value(local.radius), .half = value(local.half), .hull = local.hull};
    thickness_[shape] =
        local.kind == ShapeKind::plane ? std::numeric_limits<double>::infinity() : half_thickness(plain, planar_);
    if (!parts_[shape]->moves()) place(shape);
  }
}

template <class T>
[[gnu::flatten]] void Shapes<T>::place(std::size_t shape) {
  const ShapeInfo& info = assembly_.topology.shapes[shape];
  Part<T>& part = *parts_[shape];
  const Frame<T>& frame = part.frames()[info.frame];
  const Shape<T>& local = part.shapes[info.local];
  Placed<T>& out = placed_[shape];
  out.shape.kind = local.kind;
  out.shape.radius = local.radius;
  out.shape.half = local.half;
  out.shape.hull = local.hull;
  out.shape.position = frame.position;
  out.shape.rotation = frame.rotation;
  out.velocity = frame.velocity;
  out.spin = frame.spin;
  if (!centred_[shape]) {
    out.shape.position += frame.rotation * local.position;
    out.shape.rotation = frame.rotation * local.rotation;
    out.velocity = frame.velocity_at(out.shape.position);
  }
  if (planar_) out.shape.position.z = T(0.0);
  stamps_[shape] = part.stamp;
  if constexpr (!is_differentiated<T>) {
    // Any other frame may sit off the centre of mass, and then its own centre swings round that.
    const bool is_ball = local.kind == ShapeKind::sphere && centred_[shape] && info.frame == 0;
    out.turn_rate = is_ball ? 0.0 : norm(out.spin);
    out.speed = norm(out.velocity) + swing_speed(out);
    top_speed[shape] = std::max(top_speed[shape], out.speed);
  }
}

template class Shapes<double>;
template class Shapes<Jet>;
template class Shapes<Var>;

}  // namespace saltus::inline geometry
