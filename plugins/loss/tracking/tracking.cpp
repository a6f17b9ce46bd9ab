// The mean over a recording's rows of the sum of squares of a path minus its recorded values.
// For an orientation, the angle between them, squared. What was not measured has a residual of zero, so that every
// row has the same ones.
#include <numbers>
#include <saltus/sdk.hpp>

#include "body/rotation.hpp"

namespace saltus {
namespace {

template <class T>
class Tracking final : public Loss<T> {
 public:
  void declare(Parameters<T>& p) override {
    p.option(unread_, "of", "the path to compare");
    p.option(unread_, "file", "a recording, used when none is being fitted");
  }

  void build(LossSetup<T>& setup) override {
    of_ = setup.probe("of");
    track_ = setup.recorded(of_, "file");
    setup.sample_at(track_ ? track_->time : std::vector<double>{});
  }

  void evaluate(Cost<T>& cost) override {
    const Vector<T>& simulated = cost.read(of_);
    const std::span<const double> row =
        std::span(track_->values.data).subspan(cost.index() * simulated.size(), simulated.size());
    if (of_.quantity.layout == Layout::quaternion) {
      const bool measured = std::hypot(std::hypot(row[0], row[1]), std::hypot(row[2], row[3])) > 0.0 &&
                            !std::isnan(row[0] + row[1] + row[2] + row[3]);
      recorded_.assign(row);
      const Vec3<T> turn = measured ? turn_between(recorded_, simulated) : Vec3<T>{};
      for (std::size_t axis = 0; axis < 3; ++axis) cost.square(turn[axis]);
      return;
    }
    for (std::size_t i = 0; i < row.size(); ++i) {
      const T miss = std::isnan(row[i]) ? T(0.0) : simulated[i] - row[i];
      // Instruments wrap their angles, and whole turns are no difference in orientation.
      const bool wraps = of_.quantity.layout == Layout::angle;
      cost.square(wraps ? with_value(miss, std::remainder(value(miss), 2.0 * std::numbers::pi)) : miss);
    }
  }

 private:
  Node unread_;
  Probe of_;
  std::shared_ptr<const Track> track_;
  Vector<T> recorded_;
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Tracking, "tracking", "the mean squared distance of a path from a recording");
