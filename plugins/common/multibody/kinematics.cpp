#include "multibody/kinematics.hpp"

#include "multibody/frame_kernel.hpp"

namespace saltus::multibody {
namespace {

template <class T>
bool is_always(const Vec3<T>& v, const Vec3<double>& numbers) {
  return is_constant(v.x) && is_constant(v.y) && is_constant(v.z) && norm(value(v) - numbers) == 0.0;
}

}  // namespace

template <class T>
void FrameTree<T>::prepare(const Mechanism<T>& mechanism, [[maybe_unused]] const Mechanism<double>* plain) {
  mechanism_ = &mechanism;
  bodies_.resize(pivots.size());
  shortcuts_.clear();
  for (const auto& [body, pose] : mounts) {
    const Mat3<T>& turn = pose.rotation;
    shortcuts_.push_back({is_always(pose.position, {}), is_always(turn.x, {1, 0, 0}) && is_always(turn.y, {0, 1, 0}) &&
                                                            is_always(turn.z, {0, 0, 1})});
  }
  axes_.clear();
  for (std::size_t i = 0; i < pivots.size(); ++i)
    axes_.push_back(mounts[pivots[i]].pose.rotation.transposed_times(mechanism.segments[i].axis));
  if constexpr (std::is_same_v<T, Var>) {
    if (!kernel_) kernel_ = std::make_shared<FrameKernel>();
    use_kernel_ = kernel_->prepare(mechanism, *plain, *this);
    packed_.resize(mounts.size() * FrameKernel::per_frame);
  }
}

template <class T>
const FrameTree<double>* FrameTree<T>::plain() const {
  if constexpr (!is_differentiated<T>) return this;
  return use_kernel_ ? &kernel_->frames() : nullptr;
}

template <class T>
[[gnu::flatten]] const std::vector<Frame<T>>& FrameTree<T>::move_bodies(std::span<const T> q, std::span<const T> v) {
  const std::vector<Body>& bodies = mechanism_->tree->bodies;
  const auto& [poses, origins, directions, count] = mechanism_->place(q);
  for (std::size_t i = 1; i < bodies.size(); ++i) {
    const Body& body = bodies[i];
    const Frame<T>& parent = bodies_[body.parent];
    Frame<T>& own = bodies_[i];
    own.position = origins[i] + poses[i].position;
    own.rotation = poses[i].rotation;
    if (v.empty()) continue;
    const Vec3<T> relative = body.axis_count == 1 ? geared(body, v[body.velocity]) * directions[body.axis]
                                                  : poses[i].rotation * vector_at(v, body.velocity);
    own.velocity = parent.velocity_at(own.position);
    own.spin = body.turns() ? parent.spin + relative : parent.spin;
    if (!body.turns()) own.velocity += relative;
  }
  return bodies_;
}

template <class T>
[[gnu::flatten]] Frame<T> FrameTree<T>::mounted(std::size_t frame, Frames bodies) const {
  const auto& [body, pose] = mounts[frame];
  Frame<T> own = shortcuts_[frame].centred ? bodies[body] : carried(bodies[body], pose.position);
  if (!shortcuts_[frame].aligned) own.rotation = bodies[body].rotation * pose.rotation;
  return own;
}

template <class T>
void FrameTree<T>::frames(const Vector<T>& q, const Vector<T>& v, std::span<Frame<T>> out) {
  if constexpr (std::is_same_v<T, Var>) {
    if (use_kernel_) {
      apply<T>(*kernel_, {&q, &v}, {&packed_});
      for (std::size_t frame = 0; frame < out.size(); ++frame)
        out[frame] = mounts[frame].body == 0 ? mounted(frame, bodies_) : FrameKernel::frame_at(packed_, frame);
      return;
    }
  }
  move_bodies(in_a_row(q, q_), in_a_row(v, v_));
  for (std::size_t frame = 0; frame < out.size(); ++frame) {
    const bool is_body = shortcuts_[frame].centred && shortcuts_[frame].aligned;
    is_body ? out[frame] = bodies_[mounts[frame].body] : out[frame] = mounted(frame, bodies_);
  }
}

template <class T>
void FrameTree<T>::generalize(std::size_t frame, Frames frames, const Vec3<T>& force, const Vec3<T>& torque,
                              std::span<T> out) const {
  const Tree& tree = *mechanism_->tree;
  std::fill(out.begin(), out.end(), T(0.0));
  const std::size_t first = tree.block_of_body(mounts[frame].body).first;
  for (std::size_t index = mounts[frame].body; index != 0; index = tree.bodies[index].parent) {
    const Body& body = tree.bodies[index];
    const Frame<T>& pivot = frames[pivots[index]];
    const Vec3<T> load = body.turns() ? torque + cross(frames[frame].position - pivot.position, force) : force;
    T* own = &out[body.velocity - first];
    if (body.axis_count == 1) {
      *own += geared(body, dot(pivot.rotation * axes_[index], load));
      continue;
    }
    for (std::size_t k = 0; k < 3; ++k) own[k] = body.turns() ? dot(pivot.rotation.column(k), load) : load[k];
  }
}

template <class T>
void FrameTree<T>::jacobian(std::size_t frame, Frames frames, std::vector<JacobianColumn<T>>& out) const {
  const Tree& tree = *mechanism_->tree;
  const std::size_t first = tree.block_of_body(mounts[frame].body).first;
  for (std::size_t index = mounts[frame].body; index != 0; index = tree.bodies[index].parent) {
    const Body& body = tree.bodies[index];
    const Frame<T>& pivot = frames[pivots[index]];
    const Vec3<T> arm = body.turns() ? frames[frame].position - pivot.position : Vec3<T>{};
    for (std::size_t k = 0; k < body.axis_count; ++k) {
      Vec3<T> along =
          body.axis_count == 1 ? pivot.rotation * axes_[index] : (body.turns() ? pivot.rotation : Mat3<T>{}).column(k);
      if (body.multiplier != 1.0) along = T(body.multiplier) * along;
      const std::size_t velocity = body.velocity + k - first;
      out.push_back(body.turns() ? JacobianColumn<T>{velocity, cross(along, arm), along}
                                 : JacobianColumn<T>{velocity, along});
    }
  }
}

template <class T>
void FrameTree<T>::bias_accelerations(Frames frames, std::span<FrameAcceleration<T>> out) const {
  const auto follow_frame = [&](std::size_t frame, std::size_t leader, bool slides) {
    const Frame<T>&own = frames[frame], &carrier = frames[leader];
    const Vec3<T> arm = own.position - carrier.position;
    Vec3<T> relative = own.velocity - carrier.velocity;
    if (slides) relative += relative - cross(carrier.spin, arm);  // Coriolis
    out[frame] = {out[leader].linear + cross(out[leader].angular, arm) + cross(carrier.spin, relative),
                  out[leader].angular};
  };
  const std::vector<Body>& bodies = mechanism_->tree->bodies;
  out[pivots[0]] = {};
  for (std::size_t i = 1; i < bodies.size(); ++i) {
    const std::size_t parent = pivots[bodies[i].parent];
    follow_frame(pivots[i], parent, !bodies[i].turns());
    if (bodies[i].turns()) out[pivots[i]].angular += cross(frames[parent].spin, frames[pivots[i]].spin);
  }
  for (std::size_t frame = 0; frame < out.size(); ++frame) {
    const std::size_t pivot = pivots[mounts[frame].body];
    if (frame != pivot) follow_frame(frame, pivot, false);
  }
}

template <class T>
Quaternion<T> FrameTree<T>::orientation(std::size_t frame, const Vector<T>& q) const {
  const std::vector<Body>& bodies = mechanism_->tree->bodies;
  Quaternion<T> product = quaternion_of(mounts[frame].pose.rotation);
  for (std::size_t index = mounts[frame].body; index != 0; index = bodies[index].parent) {
    const Body& body = bodies[index];
    const Segment<T>& segment = mechanism_->segments[index];
    if (body.kind == Body::Kind::ball) {
      product = quaternion_of(segment.turn) * quaternion_at(q, body.position).normalized() * product;
    } else if (body.kind == Body::Kind::hinge) {
      const T half = 0.5 * (geared<T>(body, q[body.position]) + body.offset);
      product = Quaternion<T>{cos(half), sin(half) * segment.axis} * product;
    }
  }
  return product;
}

template <class T>
T FrameTree<T>::angle(std::size_t frame, const Vector<T>& q) const {
  const std::vector<Body>& bodies = mechanism_->tree->bodies;
  const Vec3<T>& x = mounts[frame].pose.rotation.x;
  T sum = atan2(x.y, x.x);
  for (std::size_t index = mounts[frame].body; index != 0; index = bodies[index].parent) {
    const Body& body = bodies[index];
    if (body.turns()) sum += mechanism_->segments[index].axis.z * (geared<T>(body, q[body.position]) + body.offset);
  }
  return sum;
}

template class FrameTree<double>;
template class FrameTree<Jet>;
template class FrameTree<Var>;

}  // namespace saltus::multibody
