// The greatest norm of a path over time, among its values at the steps' boundaries.
#include <saltus/sdk.hpp>

namespace saltus {
namespace {

template <class T>
class Peak final : public Loss<T> {
 public:
  void declare(Parameters<T>& p) override {
    p.option(unread_, "of", "the path to measure");
    p.option(unread_, "time", "[from, to] or \"all\"; default: \"all\"");
  }

  void build(LossSetup<T>& setup) override {
    of_ = setup.probe("of");
    setup.sample_greatest("time");
  }

  void evaluate(Cost<T>& cost) override {
    const Vector<T>& numbers = cost.read(of_);
    const T squared = dot(numbers, numbers);
    cost.add(value(squared) > 0.0 ? sqrt(squared) : T(0.0));  // Zero is the norm's minimum, and its only kink.
  }

 private:
  Node unread_;
  Probe of_;
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Peak, "peak", "the greatest norm of a path over time");
