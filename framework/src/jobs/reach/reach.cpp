// Levenberg-Marquardt on the state that a run starts from, so that loops, equalities and obstacles count.
#include <fmt/format.h>

#include <numbers>
#include <saltus/reach.hpp>

#include "base/numbers.hpp"
#include "jobs/learn/seeds.hpp"
#include "jobs/solve/linearize.hpp"
#include "rollout/evaluator.hpp"
#include "scene/wildcards.hpp"

namespace saltus {
namespace {

constexpr double tolerance = 1e-6;
constexpr std::size_t most_starts = 32;
constexpr long most_iterations = 200;

struct Target {
  Selection selection;
  Array value;
};

Target read_target(const Schema& schema, const std::string& path, Array wanted) {
  const Selection selection = schema.observed(path);
  const Quantity& quantity = selection.quantity;
  const std::string& whole = schema.entries[selection.entry].quantity.path;
  const bool is_pose = whole.ends_with(".position") || whole.ends_with(".orientation") ||
                       (whole.ends_with(".center_of_mass") && quantity.role == Quantity::Role::result);
  if (!is_pose || quantity.role == Quantity::Role::parameter)
    throw InputError(path + " is no position or orientation that moves; name one such as arm.hand.position");
  if (wanted.size() != element_count(quantity.shape_in_time)) {
    throw InputError(
        fmt::format("{}: must be {}, not {}", path, shape_text(quantity.shape_in_time), shape_text(wanted.shape)));
  }
  if (const std::string fault = range_fault(wanted, {}); !fault.empty()) throw InputError(path + ": " + fault);
  if (quantity.layout == Layout::quaternion) {
    const double length = std::hypot(std::hypot(wanted[0], wanted[1]), std::hypot(wanted[2], wanted[3]));
    if (length == 0) throw InputError(path + ": is no rotation; write [1, 0, 0, 0] for none");
    for (double& number : wanted.data) number /= length;
  }
  return {selection, std::move(wanted)};
}

/// For a quaternion their norm is 4 sin(angle / 4), which is close to the angle.
template <class T>
void add_residuals(Engine<T>& engine, const Target& target, std::vector<T>& out) {
  Vector<T> buffer;
  const Vector<T>& found = engine.observer.read(target.selection, buffer);
  const Layout layout = target.selection.quantity.layout;
  double alignment = 0;
  for (std::size_t i = 0; i < found.size(); ++i) alignment += value(found[i]) * target.value[i];
  for (std::size_t i = 0; i < found.size(); ++i) {
    T miss = found[i] - target.value[i];
    if (layout == Layout::quaternion) miss = 2.0 * (found[i] - std::copysign(1.0, alignment) * target.value[i]);
    if (layout == Layout::angle) miss = with_value(miss, std::remainder(value(miss), 2 * std::numbers::pi));
    out.push_back(miss);
  }
}

/// The range of each of a part's positions, from the constraint rows that act on one joint alone.
Space limits_of(Part<double>& part) {
  Space axes(part.position_count);
  for (const RowInfo& row : part.rows) {
    if (row.join_axis || row.kind == RowKind::bounded || !part.model->row_acts(row.index)) continue;
    std::vector<double> jacobian(row.block.count, 0.0);
    const double gap = part.model->row(row.index, part.q[0], jacobian);
    if (std::ranges::count(jacobian, 0.0) + 1 != std::ssize(jacobian)) continue;
    for (const JointInfo& joint : part.joints) {
      const std::size_t column = joint.velocity - row.block.first;
      if (joint.position_count() > 1 || column >= jacobian.size() || jacobian[column] == 0) continue;
      Axis& axis = axes[joint.position];
      const double limit = part.q[0][joint.position] - gap / jacobian[column];
      if (jacobian[column] > 0 || row.kind == RowKind::equality) axis.lower = std::max(axis.lower, limit);
      if (jacobian[column] < 0 || row.kind == RowKind::equality) axis.upper = std::min(axis.upper, limit);
    }
  }
  return axes;
}

struct Pose {
  Point x;
  Values error;
  double miss = HUGE_VAL;  ///< The sum of the errors' squares; zero if all are within the tolerance.
  std::vector<std::string> warnings;
  double distance = 0;  ///< From the scene's pose.

  auto rank() const { return std::tuple(miss, warnings.size(), distance); }
};

class PoseProblem {
 public:
  PoseProblem(const Scene& scene, const std::vector<std::string>& paths, std::vector<Target> targets,
              bool locks_free_joints)
      : evaluator_(scene, paths, {}),
        plain_(SceneAccess::program(scene)->lease<PlainPass>()),
        jets_(SceneAccess::program(scene)->lease<Rollout<Jet>>()),
        targets_(std::move(targets)) {
    Assembly<double>& assembly = start_at(given()).assembly;
    for (const Variable& variable : evaluator_.request.variables) {
      const Source& source = assembly.schema().entries[variable.selection.entry].source;
      if (source.kind != Source::Kind::position)
        throw InputError(variable.selection.quantity.path +
                         " is no position of a model; name one such as arm.position");
      Part<double>& part = assembly.parts[source.part];
      const Space limits = limits_of(part);
      for (std::size_t i = 0; i < variable.count; ++i) {
        const std::size_t index = source.index + variable.selection.index(i);
        const auto joint = std::ranges::find_if(
            part.joints, [&](const JointInfo& one) { return index - one.position < one.position_count(); });
        const bool is_free = joint == part.joints.end() || joint->kind == JointInfo::Kind::free;
        const double at = given()[variable.offset + i];
        space_.push_back(is_free && locks_free_joints ? Axis{at, at} : limits[index]);
        joints_.push_back(is_free ? "" : part.name + '.' + joint->name);
      }
    }
    if (std::ranges::all_of(space_, [](const Axis& axis) { return axis.lower == axis.upper; }))
      throw InputError("no joint moves these targets; name the positions to change with --wrt");
  }

  const Point& given() const { return evaluator_.request.start; }
  Values unpack(const Point& x) const { return evaluator_.unpack(x); }

  /// The scene's own pose for the index 0. Otherwise each joint is anywhere in its limits, or within half a turn.
  Point start(std::uint64_t seed, std::size_t index) const {
    Point x = given();
    for (std::size_t i = 0; i < x.size(); ++i) {
      x[i] = std::clamp(x[i], space_[i].lower, space_[i].upper);
      if (index == 0 || joints_[i].empty()) continue;
      const double share = uniform_from(derived_seed(seed, index * x.size() + i));
      x[i] = std::lerp(std::max(space_[i].lower, x[i] - std::numbers::pi),
                       std::min(space_[i].upper, x[i] + std::numbers::pi), share);
    }
    return x;
  }

  Pose solve(Point from) {
    // A joint that moves no target, such as a finger, stays as the scene has it.
    const std::vector<double> jacobian = linearize(from, true).jacobian;
    for (std::size_t i = 0; i < from.size(); ++i) {
      double effect = 0;
      for (std::size_t row = 0; row < from.size(); ++row) effect += std::abs(jacobian[row * from.size() + i]);
      if (effect < 1e-12) from[i] = std::clamp(given()[i], space_[i].lower, space_[i].upper);
    }
    const auto evaluate = [&](const Point& x, bool derivatives) { return std::vector{linearize(x, derivatives)}; };
    Watch watch({});
    Search search(watch, "", from, linearize(from, false).loss, most_iterations);
    minimize_levenberg_marquardt({from.size(), {0}, evaluate}, space_, {}, search);

    Pose pose{search.best()};
    Engine<double>& engine = start_at(pose.x);
    Vector<double> buffer;
    for (const Variable& variable : evaluator_.request.variables)
      std::ranges::copy(engine.observer.read(variable.selection, buffer).values(), &pose.x[variable.offset]);
    measure(pose);
    return pose;
  }

  std::vector<std::string> joints_at_limit(const Point& x) const {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const bool is_at_limit = x[i] <= space_[i].lower + tolerance || x[i] >= space_[i].upper - tolerance;
      if (is_at_limit && !joints_[i].empty()) names.push_back(joints_[i]);
    }
    return names;
  }

 private:
  Engine<double>& start_at(const Point& x) {
    Engine<double>& engine = plain_->rollout.engine;
    plain_->x.assign(x);
    engine.start(evaluator_.request, plain_->x, engine.assembly.timeline, plain_->log, true);
    return engine;
  }

  Linearization linearize(const Point& x, bool derivatives) {
    Residuals residuals;
    Engine<double>& plain = start_at(x);
    for (const Target& target : targets_) add_residuals(plain, target, residuals.values);
    const auto replay = [&](const Jet* seeded, Jet* out) {
      Vector<Jet> point;
      point.resize(x.size());
      for (std::size_t i = 0; i < x.size(); ++i) point.set(i, seeded[i]);
      jets_->engine.start(evaluator_.request, point, jets_->engine.assembly.timeline, plain_->log, true);
      std::vector<Jet> found;
      for (const Target& target : targets_) add_residuals(jets_->engine, target, found);
      std::ranges::copy(found, out);
    };
    if (derivatives) {
      residuals.jacobian.resize(residuals.values.size() * x.size());
      jet_jacobian(x, residuals.values.size(), replay, residuals.jacobian);
    }
    return reduce(residuals, x.size());
  }

  void measure(Pose& pose) {
    Engine<double>& engine = start_at(pose.x);
    engine.notes.append_to(pose.warnings);
    double squares = 0, greatest = 0;
    for (const Target& target : targets_) {
      std::vector<double> miss;
      add_residuals(engine, target, miss);
      double error = euclidean_norm(miss);
      if (target.selection.quantity.layout == Layout::quaternion) error = 4 * std::asin(error / 4);
      pose.error[target.selection.quantity.path] = error;
      squares += error * error;
      greatest = std::max(greatest, error);
    }
    pose.miss = greatest <= tolerance ? 0.0 : squares;
    for (std::size_t i = 0; i < pose.x.size(); ++i) pose.distance = std::hypot(pose.distance, pose.x[i] - given()[i]);
  }

  Evaluator evaluator_;
  std::shared_ptr<PlainPass> plain_;
  std::shared_ptr<Rollout<Jet>> jets_;
  std::vector<Target> targets_;
  Space space_;
  std::vector<std::string> joints_;  ///< Of each number; empty for a free joint's.
};

}  // namespace

Reached reach(const Scene& scene, const Values& targets, const ReachOptions& options) {
  if (targets.empty()) throw InputError("there is nothing to reach; give a target such as arm.hand.position");
  std::vector<Target> read;
  std::vector<std::string> paths = paths_matching(scene, options.variables);
  for (const auto& [path, wanted] : targets) {
    read.push_back(read_target(SceneAccess::program(scene)->schema(), path, wanted));
    const std::string own = path.substr(0, path.find('.')) + ".position";
    if (options.variables.empty() && std::ranges::count(paths, own) == 0) paths.push_back(own);
  }
  PoseProblem problem(scene, paths, std::move(read), options.variables.empty());

  Pose best = problem.solve(problem.start(options.seed, 0));
  const bool suffices = best.miss == 0 && best.warnings.empty();
  for (std::size_t index = 1; index < most_starts && !suffices; ++index) {
    try {
      Pose other = problem.solve(problem.start(options.seed, index));
      if (other.rank() < best.rank()) best = std::move(other);
    } catch (const Error&) {  // No run starts from this draw.
    }
  }
  Reached out{scene,          problem.unpack(best.x),          best.error,
              best.miss == 0, problem.joints_at_limit(best.x), best.warnings};
  for (const auto& [path, numbers] : out.variables) out.scene.set(path, numbers);
  return out;
}

}  // namespace saltus
