// The sum of squares of a path minus a value, or minus another path. For quaternions, their angle squared.
// An image is first matched to the grid that it is compared with.
#include <saltus/sdk.hpp>

#include "body/rotation.hpp"
#include "picture/picture.hpp"
#include "picture/tensor.hpp"

namespace saltus {
namespace {

template <class T>
class Target final : public Loss<T> {
 public:
  void declare(Parameters<T>& p) override {
    p.option(unread_, "of", "the path to compare");
    p.add(value_, "value", {.help = "what it should be; for a grid, it may be an image"});
    p.option(to_, "to", "a path to compare it with; `value` is then added to that");
    p.option(to_time_, "to_time", "the time at which `to` is read; default: at `time`");
    p.option(unread_, "time", "one instant, [from, to] or \"all\"; default: the end");
    p.option(match_amount_, "match_amount", "shift an image to the amount that a flow conserves");
  }

  void build(LossSetup<T>& setup) override {
    of_ = setup.probe("of");
    setup.sample("time");
    const Quantity& of = of_.quantity;
    rotation_ = of.layout == Layout::quaternion;
    if (to_) {
      other_ = to_time_ ? setup.probe_at("to", "to_time") : setup.probe("to");
      if (other_.quantity.shape_in_time != of.shape_in_time) to_.fail("must have the same shape as " + of.path);
      offset_ = value_.given && !rotation_;
      if (!offset_) return setup.refuse(value_, "cannot be added to an orientation; give `value` or `to`, not both");
    }
    if (to_time_ && !to_) to_time_.fail("needs a path as `to`");
    if (!value_.given) setup.fail("value", "is missing; give what " + of.path + " should be, or a path as `to`");
    if (of.layout == Layout::grid && setup.node("value").names_image()) match_image(setup);
    setup.expect(value_, {of.shape_in_time});
    setup.set_layout(value_, of.layout);
  }

  void prepare(const Section& section) override {
    if (rotation_ && !to_) check_rotation(value_, section, "value");
  }

  void evaluate(Cost<T>& cost) override {
    const Vector<T>& wanted = to_ ? cost.read(other_) : value_;
    if (rotation_) {
      const Vec3<T> turn = turn_between(wanted, cost.read(of_));
      for (std::size_t axis = 0; axis < 3; ++axis) cost.square(turn[axis]);
      return;
    }
    combine(miss_, cost.read(of_), T(-1.0), wanted);
    if (offset_) combine(miss_, miss_, T(-1.0), value_);
    cost.square(miss_);
  }

 private:
  void match_image(LossSetup<T>& setup) {
    const auto matched = setup.template shared<MatchedPicture>("value", [&] {
      Array field = setup.initial(of_);
      const bool known = field.shape == of_.quantity.shape_in_time;
      if (!known) field = Array::filled(of_.quantity.shape_in_time, 0.0);
      try {
        return match_picture(numbers_of(value_), field, known && match_amount_ && of_.quantity.conserved);
      } catch (const InputError& error) {
        setup.fail("value", error.what());
        throw;  // Not reached, but a virtual call is not known to be [[noreturn]].
      }
    });
    for (const std::string& note : matched->notes) setup.warn(note);
    replace_numbers(setup, value_, matched->grid);
  }

  Node unread_, to_, to_time_;
  Tensor<T> value_;
  Probe of_, other_;
  bool rotation_ = false, offset_ = false, match_amount_ = true;
  Vector<T> miss_;
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Target, "target", "the sum of squares of a path minus a value");
