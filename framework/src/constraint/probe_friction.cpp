// A law's friction in lasting contact, from its impulse on one contact that slips.
#include <saltus/plugin/law.hpp>

namespace saltus {
namespace {

/// The contact approaches at this share of its slip, so that no friction stops it.
constexpr double approach_share = 1e-4;

/// One contact of unit mass.
template <class T>
class LoneContact final : public ContactProblem<T> {
 public:
  explicit LoneContact(const ContactPoint<T>& contact) : point_(contact) {
    Contact<T>& own = this->contacts.emplace_back(contact);
    own.first_row = 0;
    own.restitution = T(0.0);
    own.velocity.x = T(-approach_share * std::hypot(value(own.velocity.y), value(own.velocity.z)));
    this->rows = own.rows;
    this->duration = T(1.0);
    for (std::size_t entry = 0; entry < own.rows * own.rows; ++entry) {
      if (entry % own.rows == 0) matrix_.starts.push_back(static_cast<int>(entry));
      matrix_.columns.push_back(static_cast<int>(entry % own.rows));
      matrix_.values.push_back(entry % (own.rows + 1) == 0 ? 1.0 : 0.0);
    }
    matrix_.starts.push_back(static_cast<int>(matrix_.values.size()));
  }

  void respond(std::span<const T> impulses, std::span<T> out) override { std::ranges::copy(impulses, out.begin()); }
  T coupling(std::size_t row, std::size_t column) override { return T(row == column ? 1.0 : 0.0); }
  const SparseRows& matrix() override { return matrix_; }
  ContactPoint<T> point(std::size_t /*contact*/) override { return point_; }
  EventLog<T>& log() override { return log_; }
  void warn(std::string_view /*message*/) override {}

 private:
  const ContactPoint<T>& point_;
  SparseRows matrix_;
  EventLog<T> log_;
};

}  // namespace

template <class T>
T detail::probe_friction(ImpulseLaw<T>& law, const ContactPoint<T>& contact) {
  LoneContact<T> problem(contact);
  std::array<T, 3> impulse{};
  law.solve(problem, std::span(impulse).first(contact.rows));
  if (!(value(impulse[0]) > 0.0)) return T(0.0);
  const Vec3<T> slip = contact.slip();
  return -(impulse[1] * slip.y + impulse[2] * slip.z) / (norm(slip) * impulse[0]);
}

template SALTUS_API double detail::probe_friction(ImpulseLaw<double>&, const ContactPoint<double>&);
template SALTUS_API Jet detail::probe_friction(ImpulseLaw<Jet>&, const ContactPoint<Jet>&);
template SALTUS_API Var detail::probe_friction(ImpulseLaw<Var>&, const ContactPoint<Var>&);

}  // namespace saltus
