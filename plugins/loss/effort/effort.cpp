// The integral over time of the sum of squares of a signal.
#include <saltus/sdk.hpp>

namespace saltus {
namespace {

template <class T>
class Effort final : public Loss<T> {
 public:
  void declare(Parameters<T>& p) override { p.option(unread_, "of", "the signal, such as a force or a torque"); }

  void build(LossSetup<T>& setup) override {
    of_ = setup.probe("of");
    setup.sample_integral();
  }

  void evaluate(Cost<T>& cost) override { cost.square(cost.read(of_)); }

 private:
  Node unread_;
  Probe of_;
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Effort, "effort", "the integral over time of the sum of squares of a signal");
