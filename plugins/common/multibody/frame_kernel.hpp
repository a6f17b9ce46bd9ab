// All frames of a tree as one block node of reverse mode: q, v -> the numbers of each frame.
#pragma once

#include <saltus/plugin/kernel.hpp>

#include "multibody/kinematics.hpp"

namespace saltus::multibody {

class FrameKernel final : public Kernel {
 public:
  static constexpr std::size_t per_frame = 18;

  template <class Numbers>
  static auto frame_at(const Numbers& numbers, std::size_t frame) {
    const auto part = [&](std::size_t k) { return vector_at(numbers, frame * per_frame + 3 * k); };
    return Frame<std::remove_cvref_t<decltype(numbers[0])>>{part(0), {part(1), part(2), part(3)}, part(4), part(5)};
  }

  /// False if the scalar tape is needed, since a derivative by the geometry is wanted.
  bool prepare(const Mechanism<Var>& mechanism, const Mechanism<double>& plain, const FrameTree<Var>& frames);
  const FrameTree<double>& frames() const { return frames_; }

  const void* forward(Inputs inputs, Outputs outputs, Arena* arena) const override;
  void transpose(const void* saved, Inputs output_adjoints, Outputs input_adjoints) const override;
  bool transpose_lanes(const void* saved, LaneInputs output_adjoints, LaneOutputs input_adjoints) const override;

 private:
  const Mechanism<double>* mechanism_ = nullptr;
  mutable FrameTree<double> frames_;
};

}  // namespace saltus::multibody
