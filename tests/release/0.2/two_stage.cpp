// A plugin as written against release 0.2: a spring that doubles its stiffness past a depth, with a guard at that kink.
#include <saltus/sdk.hpp>

template <class T>
class TwoStage : public saltus::ForceContact<T> {
 public:
  void declare(saltus::Parameters<T>& p) override {
    p.add(stiffness_, "stiffness", {.initial = 1e3, .unit = "N/m", .range = saltus::positive});
    p.add(travel_, "travel", {.initial = 0.01, .unit = "m", .range = saltus::positive});
  }

  saltus::Vec3<T> force(const saltus::ForcePoint<T>& contact) override {
    const T past = -contact.gap - travel_;
    saltus::Vec3<T> total{};
    total.x = stiffness_ * (contact.guard(0, past) ? past - contact.gap : -contact.gap);
    return total;
  }

 private:
  T stiffness_{}, travel_{};
};

SALTUS_PLUGIN(TwoStage, "two_stage", "a spring that doubles its stiffness past a depth");
