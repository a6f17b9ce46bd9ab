// Motion without contact, for any set of parts that forces do not tie to others.
#pragma once

#include "engine/blame.hpp"
#include "scene/assembly.hpp"

namespace saltus::inline engine {

template <class T>
using Parts = std::vector<Part<T>*>;

template <class T>
class Mechanics final : public Dynamics<T>, public Coupling<T> {
 public:
  Mechanics(Assembly<T>& assembly, Blame& blame);

  /// Runs the integrator on the parts.
  void advance(const Parts<T>& parts, const T& h);
  void coast(const Parts<T>& parts, const T& h);
  void kick(const Parts<T>& parts, const T& h);
  /// The current state as a Coupling, outside any step.
  Coupling<T>& at_current_state();

  void accelerate(Rate out, Position at, Rate moving) override;
  void accelerate_implicitly(Rate out, Position at, Rate moving, const T& /*lead*/, const T& /*shift*/,
                             Rate /*along*/) override {
    accelerate(out, at, moving);
  }
  void estimate_error(Rate /*first*/, Rate /*last*/, Rate /*middle*/, const T& /*h*/) override {}
  void combine(Rate out, Rate x, const T& s, Rate y) override;
  void displace(Position out, Position from, const T& h, Rate velocity) override;

  const Vector<T>& position(std::size_t model) override { return assembly_.parts[model].q[at_]; }
  const Vector<T>& velocity(std::size_t model) override { return assembly_.parts[model].v[moving_]; }
  const Frame<T>& frame(Anchor anchor) override { return frames(assembly_.parts[anchor.model])[anchor.frame]; }
  void pull(Anchor anchor, const Vec3<T>& force) override;
  void drive(std::size_t model, std::size_t index, const T& force) override;
  void damp(std::size_t /*model*/, std::size_t /*index*/, const T& /*coefficient*/) override {}
  void holding_force(std::size_t model, Vector<T>& out) override;
  void inverse_mass(std::size_t model, Block block, std::span<T> out) override;
  double mobility(Anchor anchor) override;

 private:
  struct StageFrames {
    std::uint64_t stage = 0;
    std::vector<Frame<T>> frames;
  };

  void select(const Parts<T>& parts);
  void exert_all();
  const std::vector<Frame<T>>& frames(Part<T>& part);

  Assembly<T>& assembly_;
  Blame& blame_;
  bool any_exerts_ = false;
  const Parts<T>* parts_ = nullptr;
  std::size_t at_ = 0, moving_ = 0;
  std::uint64_t stage_ = 0;
  std::vector<StageFrames> stage_frames_;
  std::vector<T> generalized_, inverse_mass_;
};

}  // namespace saltus::inline engine
