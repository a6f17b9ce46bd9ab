// The dot product of a path and a value.
#include <saltus/sdk.hpp>

namespace saltus {
namespace {

template <class T>
class Linear final : public Loss<T> {
 public:
  void declare(Parameters<T>& p) override {
    p.option(unread_, "of", "the path to weigh");
    p.add(value_, "value", {.help = "the weight of each of its numbers"});
    p.option(unread_, "time", "one instant, [from, to] or \"all\"; default: the end");
  }

  void build(LossSetup<T>& setup) override {
    of_ = setup.probe("of");
    setup.sample("time");
    if (!value_.given) setup.fail("value", "is missing; give one weight for each number of " + of_.quantity.path);
    setup.expect(value_, {of_.quantity.shape_in_time});
    setup.set_layout(value_, of_.quantity.layout);
  }

  void evaluate(Cost<T>& cost) override { cost.add(dot(cost.read(of_), value_)); }

 private:
  Node unread_;
  Tensor<T> value_;
  Probe of_;
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Linear, "linear", "the dot product of a path and a value");
