// The integral over time of the sum of squares of a signal, or of its rate.
#include <saltus/sdk.hpp>

namespace saltus {
namespace {

template <class T>
class Effort final : public Loss<T> {
 public:
  void declare(Parameters<T>& p) override {
    p.option(unread_, "of", "the signal, such as a force or a torque");
    p.option(derivative_, "derivative",
             {.range = zero_to_one, .help = "1: of its rate, from the differences of its pieces"});
  }

  void build(LossSetup<T>& setup) override {
    of_ = derivative_ == 1 ? setup.probe_rate("of") : setup.probe("of");
    setup.sample_integral();
  }

  void evaluate(Cost<T>& cost) override { cost.square(cost.read(of_)); }

 private:
  Node unread_;
  int derivative_ = 0;
  Probe of_;
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Effort, "effort", "the integral over time of the sum of squares of a signal");
