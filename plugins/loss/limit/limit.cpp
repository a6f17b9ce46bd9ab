// The sum of squares of how far a path is below `lower` or above `upper`.
#include <saltus/sdk.hpp>

namespace saltus {
namespace {

template <class T>
class Limit final : public Loss<T> {
 public:
  void declare(Parameters<T>& p) override {
    p.option(unread_, "of", "the path to keep within limits");
    p.add(lower_, "lower", {.help = "one number for all, or one each"});
    p.add(upper_, "upper", {.help = "one number for all, or one each"});
    p.option(unread_, "time", "one instant, [from, to] or \"all\"; default: the end");
  }

  void build(LossSetup<T>& setup) override {
    of_ = setup.probe("of");
    setup.sample("time");
    if (!lower_.given && !upper_.given) setup.fail("lower", "is missing; give `lower`, `upper` or both");
    for (Tensor<T>* side : {&lower_, &upper_}) {
      side->given ? setup.expect(*side, {{}, of_.quantity.shape_in_time}) : setup.refuse(*side, "");
    }
    for (std::size_t i = 0; lower_.given && upper_.given && i < element_count(of_.quantity.shape_in_time); ++i) {
      if (lower_.each(i) > upper_.each(i)) setup.fail("lower", "is above `upper`; swap them");
    }
  }

  void evaluate(Cost<T>& cost) override {
    const Vector<T>& numbers = cost.read(of_);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      cost.square_outside(numbers[i], lower_.given ? lower_.each(i) : T(-HUGE_VAL),
                          upper_.given ? upper_.each(i) : T(HUGE_VAL));
    }
  }

 private:
  Node unread_;
  Tensor<T> lower_, upper_;
  Probe of_;
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Limit, "limit", "the sum of squares of how far a path is outside its limits");
