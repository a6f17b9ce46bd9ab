// A ball without spin that flies through air and collides:   m dv/dt = m g - drag |v| v + other forces
//
// T is double, or a scalar that carries derivatives. Compute in T; use saltus::value(x) only to decide.
#include <saltus/sdk.hpp>

using saltus::Vec3, saltus::Vector;

template <class T>
class MyPlugin : public saltus::Model<T> {
 public:
  using Frames = std::span<const saltus::Frame<T>>;

  void declare(saltus::Parameters<T>& p) override {
    p.add(position_, "position", {.initial = 0.0, .unit = "m", .layout = saltus::Layout::spatial});
    p.add(velocity_, "velocity", {.initial = 0.0, .unit = "m/s", .layout = saltus::Layout::spatial});
    p.add(mass_, "mass", {.initial = 1.0, .unit = "kg", .range = saltus::positive});
    p.add(radius_, "radius", {.initial = 0.1, .unit = "m", .range = saltus::positive});
    p.add(drag_, "drag", {.initial = 0.1, .unit = "kg/m", .range = saltus::non_negative});
  }
  void build(saltus::ModelSetup<T>& setup) override {
    axes_ = setup.dimension();
    gravity_ = &setup.gravity();
    setup.expect(position_, {{axes_}});
    setup.expect(velocity_, {{axes_}});
    setup.coordinates(position_, velocity_);
    setup.shape(setup.frame({0, axes_}, "."));  // One frame, which all the velocities move.
  }
  void accelerate(const saltus::Motion<T>& motion, Vector<T>& a) override {
    Vec3<T> force = (-drag_ * norm(read(motion.v))) * read(motion.v);
    if (!motion.force.empty()) force += read(motion.force);  // From contacts and springs.
    for (std::size_t i = 0; i < axes_; ++i) a.set(i, (*gravity_)[i] + force[i] / mass_);
  }
  T energy(const Vector<T>& q, const Vector<T>& v, saltus::Coupling<T>&) override {
    return mass_ * (0.5 * dot(v, v) - dot(*gravity_, read(q)));
  }

  // What contact needs: where the shape is, and how a force on it moves the model.
  void frames(const Vector<T>& q, const Vector<T>& v, std::span<saltus::Frame<T>> out) override {
    out[0] = {.position = read(q), .velocity = read(v)};
  }
  void shapes(std::span<saltus::Shape<T>> out) override { out[0] = {.radius = radius_}; }
  void generalize(std::size_t, Frames, const Vec3<T>& force, const Vec3<T>&, std::span<T> out) override {
    for (std::size_t i = 0; i < axes_; ++i) out[i] = force[i];
  }
  void inverse_mass(saltus::Block, const Vector<T>&, Frames, std::span<T> out) override {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = i % (axes_ + 1) == 0 ? 1.0 / mass_ : T(0.0);
  }

 private:
  Vec3<T> read(const Vector<T>& x) const { return {x[0], x[1], axes_ == 3 ? x[2] : T(0.0)}; }

  saltus::Tensor<T> position_, velocity_;
  T mass_{}, radius_{}, drag_{};
  std::size_t axes_ = 3;
  const Vec3<T>* gravity_ = nullptr;
};

SALTUS_PLUGIN(MyPlugin, "my_plugin", "a ball with quadratic drag");
