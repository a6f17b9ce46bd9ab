#include "rollout/evaluator.hpp"

#include "rollout/gradient_warnings.hpp"
#include "rollout/loss_warnings.hpp"
#include "scene/inspect.hpp"

namespace saltus::inline rollout {
namespace {

/// The event log may take one in so many bytes of the memory budget. Its later steps are then simulated twice.
constexpr std::size_t memory_per_log_byte = 40;

}  // namespace

Evaluator::Evaluator(const Scene& scene, const std::vector<std::string>& paths, const GradientOptions& options)
    : scene_(with_tables_for(scene, paths)), options_(options), program_(SceneAccess::program(scene_)) {
  request.changes = SceneAccess::changes(scene_);
  for (const std::string& path : paths) {
    const auto same = [&](const Variable& variable) { return variable.selection.quantity.path == path; };
    if (std::any_of(request.variables.begin(), request.variables.end(), same)) {
      throw InputError(fmt::format("{} is listed twice as a variable; list it once", path));
    }
    const Array numbers = scene_.get(path);
    request.variables.push_back({schema().input(path), request.start.size(), numbers.size()});
    request.start.insert(request.start.end(), numbers.data.begin(), numbers.data.end());
  }
  plain_ = program_->lease<PlainPass>();
}

Values Evaluator::unpack(std::span<const double> x) const {
  Values values;
  for (const Variable& variable : request.variables) {
    const std::span<const double> numbers = x.subspan(variable.offset, variable.count);
    values.emplace(variable.selection.quantity.path,
                   Array(variable.selection.quantity.shape, {numbers.begin(), numbers.end()}));
  }
  return values;
}

void Evaluator::check_ranges(std::span<const double> x) const {
  for (const Variable& variable : request.variables) {
    const Quantity& quantity = variable.selection.quantity;
    for (const double number : x.subspan(variable.offset, variable.count)) {
      if (!(std::isfinite(number) || quantity.range.allows_infinity) || !quantity.range.contains(number))
        throw InputError(quantity.path + ": " + range_fault(number, quantity.range));
    }
  }
}

Rollout<double>& Evaluator::evaluate(std::span<const double> x, bool with_residuals) {
  PlainPass& pass = *plain_;
  Rollout<double>& rollout = pass.rollout;
  if (evaluated_ && (collects_ || !with_residuals) && std::ranges::equal(x, pass.x.values())) return rollout;
  evaluated_ = false;
  collects_ = collects_ || with_residuals;
  check_ranges(x);
  pass.x.assign(x);
  pass.checkpoints.clear();
  pass.first_dropped = PlainPass::none_dropped;
  rollout.scorer.collects = collects_;
  rollout.start(request, pass.x, pass.log, options_.mode != Mode::finite || collects_);

  const bool may_reverse = options_.mode == Mode::reverse || options_.mode == Mode::automatic;
  const long spacing = may_reverse ? checkpoint_spacing(rollout, options_.memory) : std::numeric_limits<long>::max();
  for (long due = spacing; !rollout.finished();) {
    if (rollout.tick().index == due) {
      pass.add_checkpoint(options_.memory / memory_per_log_byte);
      due += spacing;
    }
    rollout.sample();
    rollout.step();
  }
  rollout.sample();
  evaluated_ = true;
  return rollout;
}

Rollout<Jet>& Evaluator::evaluate(const Jet* x, bool with_residuals) {
  values_.resize(size());
  jet_x_.resize(size());
  for (std::size_t i = 0; i < size(); ++i) {
    values_[i] = x[i].a;
    jet_x_.set(i, x[i]);
  }
  evaluate(values_, with_residuals);
  if (!jets_) jets_ = program_->lease<Rollout<Jet>>();
  jets_->scorer.collects = with_residuals;
  if (plain_->first_dropped == PlainPass::none_dropped) {
    jets_->start(request, jet_x_, plain_->log, true);
    jets_->run();
  } else {
    run_jets_beside_spare();
  }
  return *jets_;
}

PlainPass& Evaluator::start_spare() {
  if (!spare_) spare_ = program_->lease<PlainPass>();
  spare_->rollout.scorer.collects = false;
  spare_->rollout.start(request, plain_->x, spare_->log, true);
  return *spare_;
}

/// The log then holds one step at a time.
void Evaluator::run_jets_beside_spare() {
  PlainPass& spare = start_spare();
  jets_->start(request, jet_x_, spare.log, true);
  for (jets_->sample(); !jets_->finished(); jets_->sample()) {
    spare.log.cut_at({});
    spare.rollout.sample();
    spare.rollout.step();
    jets_->engine.stepper.seek({});
    jets_->step();
  }
}

double Evaluator::gradient(std::span<const double> x, std::span<double> derivatives) {
  if (options_.mode == Mode::finite) finite_gradient(x, derivatives);
  const double loss = evaluate(x).scorer.total;
  if (x.empty() || options_.mode == Mode::finite) return loss;
  if (options_.mode == Mode::forward || (options_.mode == Mode::automatic && size() <= Jet::DIMENSION)) {
    forward_gradient(x, derivatives);
  } else {
    if (!reverse_) reverse_ = program_->lease<ReversePass>();
    PlainPass* spare = plain_->first_dropped == PlainPass::none_dropped ? nullptr : &start_spare();
    reverse_->gradient(request, *plain_, spare, options_.memory, derivatives);
  }
  return loss;
}

void Evaluator::forward_gradient(std::span<const double> x, std::span<double> derivatives) {
  jet_jacobian(
      x, 1, [&](const Jet* jets, Jet* loss) { *loss = evaluate(jets, false).scorer.total; }, derivatives);
}

/// Central, or one-sided at the edge of a range.
void Evaluator::finite_gradient(std::span<const double> x, std::span<double> derivatives) {
  std::vector<double> moved(x.begin(), x.end());
  for (const Variable& variable : request.variables) {
    require_movable(scene_, variable.selection.quantity.path);
    const Range& range = variable.selection.quantity.range;
    for (std::size_t i = variable.offset; i < variable.offset + variable.count; ++i) {
      if (std::isinf(x[i])) {  // A limit that is absent.
        derivatives[i] = 0.0;
        continue;
      }
      const double step = 1e-6 * (range.excludes_lower ? std::abs(x[i]) : std::max(1.0, std::abs(x[i])));
      const double above = range.contains(x[i] + step) ? x[i] + step : x[i];
      const double below = range.contains(x[i] - step) ? x[i] - step : x[i];
      moved[i] = above;
      const double high = evaluate(moved).scorer.total;
      moved[i] = below;
      derivatives[i] = (high - evaluate(moved).scorer.total) / (above - below);
      moved[i] = x[i];
    }
  }
}

Result Evaluator::result() {
  if (!evaluated_) evaluate(request.start);
  Result result = plain_->rollout.result();
  std::vector<std::string>& warnings = result.warnings;
  const Assembly<double>& assembly = plain_->rollout.engine.assembly;
  std::vector<std::string> paths;
  for (const Variable& variable : request.variables) paths.push_back(variable.selection.quantity.path);
  for (std::string& warning : variable_warnings(scene_, paths)) warnings.push_back(std::move(warning));
  if (assembly.losses.empty() && request.scores_scene)
    warnings.emplace_back("the scene has no [loss.NAME], so its loss and every gradient are zero");
  if (request.scores_scene && !paths.empty()) warn_of_unset_signals(scene_, paths, warnings);
  if (touched()) warn_of_contact_model(assembly, warnings);
  const std::vector<double> x(plain_->x.values().begin(), plain_->x.values().end());
  warn_of_impacts(*this, options_.mode == Mode::finite ? std::span<const double>() : x, result);
  return result;
}

}  // namespace saltus::inline rollout
