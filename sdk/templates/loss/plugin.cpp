// The pseudo-Huber loss: a miss counts as its square while small, and only in proportion beyond `width`:
//   2 width^2 (sqrt(1 + (miss / width)^2) - 1),   for each number of `of` minus `value`
//
// T is double, or a scalar that carries derivatives. Compute in T; use saltus::value(x) only to decide.
#include <saltus/sdk.hpp>

template <class T>
class MyPlugin : public saltus::Loss<T> {
 public:
  // Each setting is a key of the loss's table. Those given to add() are also paths for --wrt.
  void declare(saltus::Parameters<T>& p) override {
    p.option(of_, "of", "the path to measure");
    p.option(time_, "time", "one instant, [from, to] or \"all\"; default: the end");
    p.add(value_, "value", {.initial = 0.0, .help = "what it should be"});
    p.add(width_, "width", {.initial = 0.1, .range = saltus::positive});
  }

  void build(saltus::LossSetup<T>& setup) override {
    probe_ = setup.probe("of");
    setup.expect(value_, {probe_.quantity.shape_in_time});
    setup.sample("time");
  }

  // Written as residuals, so that Levenberg-Marquardt gets a Jacobian. cost.add() takes what is no square.
  void evaluate(saltus::Cost<T>& cost) override {
    const saltus::Vector<T>& now = cost.read(probe_);
    for (std::size_t i = 0; i < now.size(); ++i) {
      const T miss = now[i] - value_[i];
      const T ratio = miss / width_;
      cost.square(miss * saltus::sqrt(2.0 / (1.0 + saltus::sqrt(1.0 + ratio * ratio))));
    }
  }

 private:
  std::string of_;
  saltus::Node time_;
  saltus::Tensor<T> value_;
  T width_{};
  saltus::Probe probe_;
};

SALTUS_PLUGIN(MyPlugin, "my_plugin", "the pseudo-Huber distance from a value");
