// MuJoCo's soft constraints (Todorov, 2014). The forces f minimise
//   f^T (W + R) f / 2 + f^T (a_free - a_ref)        a_ref = -b velocity - k d gap        R = (1 - d) / d mobility
// in the friction cones, with the impedance d from `solimp`, and k and b from `solref`. They are held through the step.
// Unless it is set, the mobility is each contact's own along its normal; MuJoCo takes its bodies' at the file's pose.
#include <saltus/sdk.hpp>

namespace saltus {
namespace {

/// The problem in the unknowns x of f = B x, with R added. B is the identity, or lists the edges of pyramids.
template <class T>
class Softened final : public ContactProblem<T> {
 public:
  struct Column {
    std::size_t contact;
    Vec3<T> direction;
    T compliance;
  };
  ContactProblem<T>* hard = nullptr;
  std::vector<Column> columns;

  const std::vector<T>& forces(std::span<const T> x) {
    forces_.assign(hard->rows, T(0.0));
    for (std::size_t i = 0; i < columns.size(); ++i)
      for_rows(i, [&](std::size_t row, const T& share) { forces_[row] += share * x[i]; });
    return forces_;
  }
  void respond(std::span<const T> x, std::span<T> out) override {
    response_.resize(hard->rows);
    hard->respond(forces(x), response_);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      out[i] = columns[i].compliance * x[i];
      for_rows(i, [&](std::size_t row, const T& share) { out[i] += share * response_[row]; });
    }
  }
  T coupling(std::size_t row, std::size_t column) override {
    T sum = row == column ? columns[row].compliance : T(0.0);
    for_rows(row, [&](std::size_t a, const T& left) {
      for_rows(column, [&](std::size_t b, const T& right) { sum += left * hard->coupling(a, b) * right; });
    });
    return sum;
  }
  const SparseRows& matrix() override {
    const SparseRows& w = hard->matrix();
    first_columns_.assign(hard->rows, 0);
    for (std::size_t i = columns.size(); i-- > 0;) first_columns_[hard->contacts[columns[i].contact].first_row] = i;
    matrix_.starts.assign(1, 0);
    matrix_.columns.clear();
    matrix_.values.clear();
    for (std::size_t i = 0; i < columns.size(); ++i) add_row(w, i);
    return matrix_;
  }
  EventLog<T>& log() override { return hard->log(); }
  void warn(std::string_view message) override { hard->warn(message); }
  void warn_approximate(std::string_view message) override { hard->warn_approximate(message); }

 private:
  template <class Visit>
  void for_rows(std::size_t column, Visit visit) const {
    const Contact<T>& contact = hard->contacts[columns[column].contact];
    for (std::size_t k = 0; k < contact.rows; ++k) visit(contact.first_row + k, columns[column].direction[k]);
  }
  /// All rows of a contact have the same columns, in whole contacts.
  void add_row(const SparseRows& w, std::size_t i) {
    const std::size_t own = hard->contacts[columns[i].contact].first_row;
    for (int at = 0; at < w.starts[own + 1] - w.starts[own];) {
      const auto theirs = static_cast<std::size_t>(w.columns[w.starts[own] + at]);
      const std::size_t other = columns[first_columns_[theirs]].contact;
      for (std::size_t j = first_columns_[theirs]; j < columns.size() && columns[j].contact == other; ++j) {
        double sum = i == j ? value(columns[i].compliance) : 0.0;
        for_rows(i, [&](std::size_t a, const T& left) {
          for_rows(j, [&](std::size_t b, const T& right) {
            sum += value(left) * w.values[w.starts[a] + at + b - theirs] * value(right);
          });
        });
        matrix_.columns.push_back(static_cast<int>(j));
        matrix_.values.push_back(sum);
      }
      at += static_cast<int>(hard->contacts[other].rows);
    }
    matrix_.starts.push_back(static_cast<int>(matrix_.values.size()));
  }

  std::vector<T> forces_, response_;
  std::vector<std::size_t> first_columns_;
  SparseRows matrix_;
};

template <class T>
class SoftConstraints final : public ContactModel<T> {
 public:
  void declare(Parameters<T>& p) override {
    p.add(solref_, "solref", {.range = positive, .help = "time constant (s) and damping ratio; default [0.02, 1]"});
    p.add(solimp_, "solimp",
          {.range = positive, .help = "least and most impedance, width (m), midpoint, power; default as MuJoCo's"});
    p.add(joint_solimp_, "joint_solimp",
          {.range = positive, .help = "the same for limits, dry friction and equalities"});
    p.option(mobility_, "mobility", {.unit = "1/kg", .range = positive, .help = "of shapes: MuJoCo's body_invweight0"});
    p.option(margin_, "margin", {.unit = "m", .range = non_negative, .help = "the gap at which shapes start to push"});
    p.option(cone_, "cone", "'elliptic' (default) or 'pyramidal'");
  }
  void build(ContactSetup<T>& setup) override {
    if (!solref_.given) setup.assign(solref_, Array{0.02, 1.0});
    setup.expect(solref_, {{2}});
    for (Tensor<T>* solimp : {&solimp_, &joint_solimp_}) {
      if (!solimp->given) setup.assign(*solimp, Array{0.9, 0.95, 0.001, 0.5, 2.0});
      setup.expect(*solimp, {{3}, {5}});
    }
    if (setup.node("cone")) setup.node("cone").as_choice({"elliptic", "pyramidal"});
  }
  void prepare(const Section& section) override {
    const auto check = [&](const Tensor<T>& solimp, const char* key) {
      if (solimp[0] >= 1.0 || solimp[1] >= 1.0 || (solimp.size() > 3 && (solimp[3] >= 1.0 || solimp[4] < 1.0)))
        section.fail(key, "needs impedances and a midpoint below 1, and a power of 1 or more");
    };
    check(solimp_, "solimp");
    check(joint_solimp_, "joint_solimp");
  }

  double margin() const override { return margin_; }
  bool has_memory() const override { return false; }
  std::string stepping_caveat() const override {
    return "its damping makes the force jump at touchdown, and the time of that does not reach the gradient";
  }

  void step(World<T>& world, double h) override {
    world.find_contacts(margin_, ids_);
    world.measure(ids_, ahead_);
    // The margin is that of shapes alone.
    std::erase_if(ahead_, [&](const Contact<T>& c) { return world.log().agree(is_limit(c) && value(c.gap) >= 0.0); });
    ids_.clear();
    for (const Contact<T>& contact : ahead_) ids_.push_back(contact.id);
    if (!ids_.empty()) hold_forces(world, h);
    world.advance(T(h));
  }

 private:
  static bool is_limit(const Contact<T>& c) { return !c.bounded && c.id.second == ContactId::no_shape; }

  void hold_forces(World<T>& world, double h) {
    ContactProblem<T>& problem = *(soft_.hard = &world.problem(ids_));
    world.save(0);
    world.kick(T(h));
    world.measure(ids_, ahead_);
    world.restore(0);
    soft_.contacts.clear();
    soft_.columns.clear();
    for (std::size_t i = 0; i < ids_.size(); ++i) add_contact(problem, i, h);
    soft_.rows = soft_.columns.size();
    soft_.duration = T(1.0);
    unknowns_.assign(soft_.rows, T(0.0));
    solver_.solve(soft_, unknowns_);
    world.hold(soft_.forces(unknowns_));
  }

  static T impedance(const Tensor<T>& solimp, const T& gap) {
    const T x = abs(gap) / solimp[2];
    const T middle = solimp.size() > 3 ? solimp[3] : T(0.5), power = solimp.size() > 3 ? solimp[4] : T(2.0);
    if (!(x > 0.0) || x >= 1.0) return solimp[x > 0.0 ? 1 : 0];
    const T y =
        x <= middle ? middle * pow(x / middle, power) : 1.0 - (1.0 - middle) * pow((1.0 - x) / (1.0 - middle), power);
    return solimp[0] + y * (solimp[1] - solimp[0]);
  }

  void add_contact(ContactProblem<T>& problem, std::size_t index, double h) {
    Contact<T> contact = problem.contacts[index];
    const bool of_shapes = !contact.bounded && contact.rows > 1;
    const T gap = contact.bounded && !contact.equality ? T(0.0) : contact.gap - (of_shapes ? margin_ : 0.0);
    const Tensor<T>& solimp = contact.id.second == ContactId::no_shape ? joint_solimp_ : solimp_;
    const T d = impedance(solimp, gap), time = larger(solref_[0], T(2.0 * h)) * solimp[1];
    Vec3<T> miss = (ahead_[index].velocity - contact.velocity) / h + (2.0 / time) * contact.velocity;
    miss.x += d * gap / (time * time * solref_[1] * solref_[1]);
    const T compliance =
        (1.0 - d) / d *
        (of_shapes && mobility_ > 0.0 ? T(mobility_) : problem.coupling(contact.first_row, contact.first_row));
    contact.restitution = T(0.0);
    if (of_shapes && cone_ == "pyramidal" && contact.friction > 0.0) return add_edges(problem, index, miss, compliance);
    if (contact.carrier_offset > 0 && soft_.contacts.back().id.second == ContactId::no_shape) {
      problem.warn("the pyramidal cone has no rolling or spinning friction; set contact.mujoco.cone = \"elliptic\"");
      return;
    }
    contact.velocity = miss;
    contact.first_row = soft_.columns.size();
    soft_.contacts.push_back(contact);
    for (std::size_t k = 0; k < contact.rows; ++k) soft_.columns.push_back({index, Mat3<T>{}.column(k), compliance});
  }

  /// Each edge is a contact without friction. The pyramid lines up with the world's axes.
  void add_edges(ContactProblem<T>& problem, std::size_t index, const Vec3<T>& miss, const T& compliance) {
    const ContactPoint<T> point = problem.point(index);
    const bool is_upright = std::abs(value(point.axes.x.y)) < 0.5 && point.rows == 3;
    Vec3<T> side = point.axes.transposed_times(Mat3<T>{}.column(is_upright ? 1 : 2));
    side.x = T(0.0);
    side = side / norm(side);
    const T square = point.friction * point.friction;
    for (const Vec3<T>& tangent : {side, -side, Vec3<T>{T(0.0), -side.z, side.y}, Vec3<T>{T(0.0), side.z, -side.y}}) {
      Vec3<T> edge = Vec3<T>{T(1.0)} + point.friction * tangent;
      if (point.rows == 2) edge.z = T(0.0);
      soft_.contacts.push_back({.id = {0, ContactId::no_shape}, .rows = 1, .first_row = soft_.columns.size()});
      soft_.contacts.back().velocity.x = dot(edge, miss);
      soft_.columns.push_back({index, edge, 2.0 * square * (1.0 + square) * compliance});
    }
  }

  Tensor<T> solref_, solimp_, joint_solimp_;
  double margin_ = 0, mobility_ = 0;
  std::string cone_ = "elliptic";
  std::vector<ContactId> ids_;
  std::vector<Contact<T>> ahead_;
  std::vector<T> unknowns_;
  Softened<T> soft_;
  CoulombSolver<T> solver_{Cone::relaxed};
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::SoftConstraints, "mujoco", "MuJoCo's soft constraints, from solref and solimp");
