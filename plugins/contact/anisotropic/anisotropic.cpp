// Hard contact with an elliptic friction cone and maximal dissipation. Along a grain the friction is `ratio` times the
// pair's. The grain is fixed in one of the two shapes, and fades as it turns toward the normal.
#include <saltus/sdk.hpp>

namespace saltus {
namespace {

template <class T>
class Anisotropic final : public ImpulseContact<T> {
 public:
  void declare(Parameters<T>& p) override {
    p.add(ratio_, "ratio", {.initial = 0.5, .range = positive, .help = "friction along the grain over that across"});
    p.add(grain_, "grain", {.help = "a direction in the carrier's axes; default: its x"});
    p.option(carrier_, "carrier", "'larger' (default) or 'smaller': which of the two shapes has the grain");
  }
  void build(ContactSetup<T>& setup) override {
    if (!grain_.given) setup.assign(grain_, setup.dimension() == 2 ? Array{1.0, 0.0} : Array{1.0, 0.0, 0.0});
    setup.expect(grain_, {{setup.dimension()}});
    if (setup.node("carrier")) setup.node("carrier").as_choice({"larger", "smaller"});
  }
  void prepare(const Section& section) override {
    if (!std::isnormal(value(dot(grain_, grain_)))) section.fail("grain", "must be a direction; its length is zero");
  }

  void solve(ContactProblem<T>& problem, std::span<T> impulses) override { solver_.solve(problem, impulses); }
  bool keeps_pair_friction() const override { return true; }
  bool is_anisotropic() const override { return true; }

  Anisotropy<T> anisotropy(const ContactPoint<T>& contact) override {
    const Vec3<T> own{grain_[0], grain_[1], grain_.size() > 2 ? grain_[2] : T(0.0)};
    const std::size_t thicker = contact.thicknesses[1] > contact.thicknesses[0] ? 1 : 0;
    const Mat3<T>& axes = contact.rotations[carrier_ == "smaller" ? 1 - thicker : thicker];
    Vec3<T> along = contact.axes.transposed_times(axes * own) / norm(own);
    along.x = T(0.0);
    const T share = dot(along, along);
    if (!(value(share) > 1e-12)) return {};
    return {along / sqrt(share), 1.0 + (ratio_ - 1.0) * share};
  }

 private:
  T ratio_{};
  Tensor<T> grain_;
  std::string carrier_ = "larger";
  CoulombSolver<T> solver_;
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Anisotropic, "anisotropic", "hard contact, with other friction along a grain than across it");
