// The sum of squares of a path minus a value, or minus another path. For quaternions, their angle squared.
#include <saltus/sdk.hpp>
#include <saltus/sdk/difference.hpp>

namespace saltus {
namespace {

template <class T>
class Target final : public Loss<T> {
 public:
  void declare(Parameters<T>& p) override {
    p.option(unread_, "of", "the path to compare");
    p.add(value_, "value", {.help = "what it should be"});
    p.option(to_, "to", "a path to compare it with, in place of `value`");
    p.option(unread_, "time", "one instant, [from, to] or \"all\"; default: the end");
  }

  void build(LossSetup<T>& setup) override {
    of_ = setup.probe("of");
    setup.sample("time");
    const Quantity& of = of_.quantity;
    rotation_ = of.layout == Layout::quaternion;
    if (to_) {
      setup.refuse(value_, "give `value` or `to`, not both");
      other_ = setup.probe("to");
      if (other_.quantity.shape_in_time != of.shape_in_time) to_.fail("must have the same shape as " + of.path);
      return;
    }
    if (!value_.given) setup.fail("value", "is missing; give what " + of.path + " should be, or a path as `to`");
    setup.expect(value_, {of.shape_in_time});
    setup.set_layout(value_, of.layout);
  }

  void prepare(const Section& section) override {
    if (rotation_ && !to_ && value(dot(value_, value_)) == 0.0)
      section.fail("value", "a quaternion cannot be all zeros");
  }

  void evaluate(Cost<T>& cost) override {
    const Vector<T>& wanted = to_ ? cost.read(other_) : value_;
    if (rotation_) {
      const Vec3<T> turn = turn_between(wanted, cost.read(of_));
      for (std::size_t axis = 0; axis < 3; ++axis) cost.square(turn[axis]);
      return;
    }
    combine(miss_, cost.read(of_), T(-1.0), wanted);
    cost.square(miss_);
  }

 private:
  Node unread_, to_;
  Tensor<T> value_;
  Probe of_, other_;
  bool rotation_ = false;
  Vector<T> miss_;
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Target, "target", "the sum of squares of a path minus a value");
