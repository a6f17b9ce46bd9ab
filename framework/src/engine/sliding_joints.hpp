// Dry friction in joints that slide. Its force is known, so it is added to f and takes no row of the Delassus operator.
#pragma once

#include "engine/island.hpp"

namespace saltus::inline engine {

template <class T>
class SlidingJoints final : public StageForces {
 public:
  struct Row {
    std::uint32_t index = 0;     ///< Among the scene's rows.
    double direction = 0;        ///< Of its force: 1 or -1.
    double rate = 0, bound = 0;  ///< At the latest stage.
  };

  explicit SlidingJoints(Island<T>& island) : island_(island) {}

  std::vector<Row> rows;
  /// For Mechanics: null if it has no rows.
  StageForces* if_any() { return rows.empty() ? nullptr : this; }

  /// Mechanics gives the stage, so it need not be the current state.
  void exert() override {
    Coupling<T>& stage = island_.mechanics();
    for (Row& row : rows) {
      const RowRef& ref = island_.assembly().topology.rows[row.index];
      Part<T>& part = island_.assembly().parts[ref.part];
      const RowInfo& info = part.rows[ref.local];
      const T bound = larger(part.model->row(info.index, stage.position(part.id), {}), T(0.0));
      const Vector<T>& v = stage.velocity(part.id);
      Vector<T>& force = part.stage_force();
      row.rate = 0;
      row.bound = value(bound);
      for (const auto& [velocity, coefficient] : part.model->row_entries(info.index)) {
        const std::size_t k = info.block.first + velocity;
        force.set(k, add_scaled<T>(force[k], T(row.direction * coefficient), bound));
        row.rate += coefficient * value(v[k]);
      }
    }
  }
  void forget_stages() override {}

 private:
  Island<T>& island_;
};

}  // namespace saltus::inline engine
