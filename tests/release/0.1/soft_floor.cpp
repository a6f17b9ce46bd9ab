// A plugin as written against release 0.1.
#include <saltus/sdk.hpp>

template <class T>
class SoftFloor : public saltus::ForceContact<T> {
 public:
  void declare(saltus::Parameters<T>& p) override {
    p.add(stiffness_, "stiffness", {.initial = 1e4, .unit = "N/m", .range = saltus::positive});
  }
  saltus::Vec3<T> force(const saltus::ForcePoint<T>& contact) override {
    return {stiffness_ * saltus::larger(-contact.gap, T(0.0)), T(0.0), T(0.0)};
  }

 private:
  T stiffness_{};
};

SALTUS_PLUGIN(SoftFloor, "soft_floor", "an undamped spring");
