#include "rollout/step_workspace.hpp"

#include <Eigen/Cholesky>

#include "autodiff/taping.hpp"
#include "rollout/gradient_warnings.hpp"

namespace saltus::inline rollout {
namespace {

using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr double most_dense_numbers = 1e8;
constexpr std::size_t most_lane_slots = 4'000'000;
constexpr const char* not_finite = "the step's derivative is not finite; a law may take sqrt(0) or divide by zero";
/// A turn by less than a revolution is found in far fewer.
constexpr int most_difference_iterations = 100;

void check_dense_size(std::size_t rows, std::size_t columns) {
  if (static_cast<double>(rows) * static_cast<double>(columns) <= most_dense_numbers) return;
  throw InputError(
      fmt::format("a Jacobian of {} x {} numbers is too large; use the transposed step or pull_back, which form none",
                  rows, columns));
}

void check_derivative(Numbers numbers) {
  if (std::ranges::all_of(numbers, [](double x) { return std::isfinite(x); })) return;
  throw JobError(not_finite);
}

/// Calls visit(index in x, index in dx) for all that follows the positions, where displacing is adding.
template <class Visit>
void for_each_flat(const StepPlan& plan, Visit visit) {
  std::size_t tangent = plan.layout.velocity_size;
  for (std::size_t i = plan.layout.position_size; i < plan.vectors_size; ++i) visit(i, tangent++);
  for (std::size_t slot = 0; slot < plan.contact_slots; ++slot) {
    for (std::size_t i = ContactSlot::id_size; i < ContactSlot::size; ++i) visit(plan.slot_offset(slot) + i, tangent++);
  }
}

/// q, displaced on the tape by zeros whose slots begin at `first`.
Vector<Var> taped_displacement(Model<Var>& model, Numbers q, std::size_t velocities, Slot first) {
  Vector<Var> moved;
  Vector<Var> by;
  moved.assign(q);
  VectorAccess::overwrite(by, velocities, first);
  model.displace(moved, moved, Var(1.0), by);
  return moved;
}

}  // namespace

bool StepWorkspace::must_restart(bool recording) const {
  if (plain_start_ == 0 || state_.empty() || (recording && !recording_)) return true;
  return std::ranges::any_of(plan_.inputs.variables, [&](const Variable& variable) {
    return !std::ranges::equal(Numbers(inputs_).subspan(variable.offset, variable.count),
                               plain_.inputs.values().subspan(variable.offset, variable.count));
  });
}

void StepWorkspace::run(Numbers x, Numbers u, Numbers p, Purpose purpose, Transition& out) {
  plan_.join(u, p, inputs_);
  state_.assign(x.begin(), x.end());
  // Once it records it goes on doing so, since loops alternate between steps and their derivatives.
  const bool recording = recording_ || purpose == Purpose::differentiate;
  const bool restarts = must_restart(recording);
  plain_.inputs.assign(inputs_);
  plain_.state.assign(x);
  if (restarts) start_plain(recording);
  plain_.run(purpose == Purpose::observe);

  out.next.assign(plain_.next.values().begin(), plain_.next.values().end());
  out.outputs.assign(plain_.outputs.values().begin(), plain_.outputs.values().end());
  out.approximate_steps = plain_.approximate_steps;
  plain_.engine.notes.append_to(out.warnings);
  if (purpose == Purpose::differentiate && plain_.touched) warn_of_contact_model(plain_.engine.assembly, out.warnings);
}

void StepWorkspace::prepare_plain() {
  if (plain_start_ != 0 && recording_) return;
  inputs_ = plan_.inputs.start;
  plain_.inputs.assign(inputs_);
  start_plain(true);
}

void StepWorkspace::start_plain(bool recording) {
  plain_.start(recording);
  recording_ = recording;
  plain_start_ = ++starts_;
}

StepPass<Var>& StepWorkspace::prepare_taped() {
  if (!taped_) taped_ = std::make_unique<StepPass<Var>>(plan_, log_);
  const bool restarts = taped_start_ != plain_start_;
  tape_.rewind(restarts ? Tape::Mark{} : prepared_);
  if (restarts) first_input_ = tape_.reserve(inputs_.size());
  std::ranges::copy(inputs_, VectorAccess::overwrite(taped_->inputs, inputs_.size(), first_input_).begin());
  if (restarts) {
    taped_->start(true);
    prepared_ = tape_.mark();
    taped_start_ = plain_start_;
  }
  return *taped_;
}

/// The slots from `first_state_` on are those of dx, or of x.
StepPass<Var>& StepWorkspace::tape_step(bool on_tangent_space) {
  StepPass<Var>& pass = prepare_taped();
  first_state_ = tape_.reserve(on_tangent_space ? plan_.layout.tangent_size : state_.size());
  std::ranges::copy(state_,
                    VectorAccess::overwrite(pass.state, state_.size(), on_tangent_space ? 0 : first_state_).begin());
  if (on_tangent_space) {
    const auto slot = [&](std::size_t tangent) { return first_state_ + static_cast<Slot>(tangent); };
    for (const StepPlan::Coordinates& part : plan_.coordinates) {
      const Vector<Var> moved = taped_displacement(*pass.engine.assembly.parts[part.part].model,
                                                   Numbers(state_).subspan(part.position, part.position_count),
                                                   part.velocity_count, slot(part.tangent));
      for (std::size_t i = 0; i < moved.size(); ++i)
        pass.state.set(part.position + i, with_value(moved[i], state_[part.position + i]));
    }
    for_each_flat(plan_, [&](std::size_t i, std::size_t tangent) { pass.state.set(i, {state_[i], slot(tangent)}); });
  }
  pass.run();
  return pass;
}

void StepWorkspace::clear_adjoints() { adjoints_.assign(tape_.mark().slots, 0.0); }

void StepWorkspace::sweep(const Tape::Mark& from, const Tape::Mark& to) { tape_.transpose(from, to, adjoints_.data()); }

std::vector<double> StepWorkspace::to_tangent(const StepPlan::Coordinates& coordinates, Numbers q) {
  const Tape::Mark before = tape_.mark();
  const Slot first = tape_.reserve(coordinates.velocity_count);
  const Vector<Var> moved =
      taped_displacement(*taped_->engine.assembly.parts[coordinates.part].model, q, coordinates.velocity_count, first);
  const Tape::Mark after = tape_.mark();
  adjoints_.resize(std::max<std::size_t>(adjoints_.size(), after.slots));

  // G = dq/d(displacement) has full column rank, and (G^T G)^-1 G^T undoes it.
  Eigen::MatrixXd transposed(coordinates.velocity_count, q.size());
  for (std::size_t i = 0; i < q.size(); ++i) {
    std::fill(adjoints_.begin() + first, adjoints_.begin() + after.slots, 0.0);
    adjoints_[moved[i].slot] = 1.0;
    sweep(before, after);
    std::copy_n(&adjoints_[first], coordinates.velocity_count, transposed.col(static_cast<Eigen::Index>(i)).data());
  }
  tape_.rewind(before);
  std::vector<double> inverse(transposed.size());
  Eigen::MatrixXd gram = Eigen::MatrixXd::Zero(transposed.rows(), transposed.rows());
  for (Eigen::Index i = 0; i < transposed.cols(); ++i) {
    for (Eigen::Index k = 0; k < transposed.rows(); ++k) {
      if (transposed(k, i) != 0.0) gram.col(k) += transposed(k, i) * transposed.col(i);
    }
  }
  // Joints and quaternions give a diagonal one.
  Eigen::Map<RowMatrix>(inverse.data(), transposed.rows(), transposed.cols()) =
      gram.isDiagonal() ? (gram.diagonal().cwiseInverse().asDiagonal() * transposed).eval()
                        : gram.llt().solve(transposed).eval();
  return inverse;
}

void StepWorkspace::linearize(LinearizedStep& out) {
  const SimulatorLayout& layout = plan_.layout;
  check_dense_size(layout.tangent_size + layout.output_size, layout.tangent_size + inputs_.size());
  const Taping taping(tape_);
  const StepPass<Var>& pass = tape_step(true);

  const auto start_block = [&](std::array<Array*, 3> block, std::size_t rows) {
    *block[0] = Array::filled({rows, layout.tangent_size}, 0.0);
    *block[1] = Array::filled({rows, layout.control_size}, 0.0);
    *block[2] = Array::filled({rows, layout.parameter_size}, 0.0);
    return block;
  };
  const auto next = start_block({&out.by_state, &out.by_control, &out.by_parameter}, layout.tangent_size);
  const auto outputs =
      start_block({&out.outputs_by_state, &out.outputs_by_control, &out.outputs_by_parameter}, layout.output_size);
  rows_.clear();
  seeds_.clear();
  // One row: the gradient of weights . (the numbers of `of` from `first` on).
  const auto fill_row = [&](const std::array<Array*, 3>& block, std::size_t row, const Vector<Var>& of,
                            std::size_t first, Numbers weights) {
    if (weights.size() == 1 && is_constant(of[first])) return;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      if (weights[i] != 0.0) seeds_.push_back({of[first + i].slot, weights[i]});
    }
    JacobianRow& own = rows_.emplace_back(JacobianRow{.end_seed = seeds_.size()});
    for (std::size_t k = 0; k < 3; ++k)
      own.parts[k] = std::span(block[k]->data).subspan(row * block[k]->shape[1], block[k]->shape[1]);
  };

  const std::array one{1.0};
  for (const StepPlan::Coordinates& part : plan_.coordinates) {
    const std::size_t size = part.position_count;
    const std::vector<double> projection =
        part.additive ? std::vector<double>{} : to_tangent(part, Numbers(out.next).subspan(part.position, size));
    for (std::size_t i = 0; i < part.velocity_count; ++i) {
      fill_row(next, part.tangent + i, pass.next, part.position + (part.additive ? i : 0),
               part.additive ? Numbers(one) : Numbers(projection).subspan(i * size, size));
    }
  }
  for_each_flat(plan_, [&](std::size_t i, std::size_t tangent) { fill_row(next, tangent, pass.next, i, one); });
  for (std::size_t i = 0; i < layout.output_size; ++i) fill_row(outputs, i, pass.outputs, i, one);
  // One row at a time passes over infinite derivatives that nothing depends on, and needs less memory.
  if (tape_.mark().slots <= most_lane_slots && sweep_rows(lane_adjoints_)) return;
  if (!sweep_rows(adjoints_)) throw JobError(not_finite);
}

template <class X>
bool StepWorkspace::sweep_rows(std::vector<X>& adjoints) {
  constexpr std::size_t width = sizeof(X) / sizeof(double);
  const auto at = [&](std::size_t slot, std::size_t lane) -> double& {
    if constexpr (width == 1) {
      return adjoints[slot];
    } else {
      return adjoints[slot][lane];
    }
  };
  const std::array<std::size_t, 3> slots{first_state_, first_input_, first_input_ + plan_.layout.control_size};
  const Tape::Mark from = plan_.inputs.variables.empty() ? prepared_ : Tape::Mark{}, to = tape_.mark();
  if (adjoints.size() < to.slots) adjoints.resize(to.slots);
  double nothing = 0;  // NaN if any number is not finite.
  for (std::size_t first = 0, seed = 0; first < rows_.size(); first += width) {
    const std::size_t count = std::min(width, rows_.size() - first);
    std::fill_n(&at(0, 0), to.slots * width, 0.0);
    for (std::size_t lane = 0; lane < count; ++lane) {
      for (; seed < rows_[first + lane].end_seed; ++seed) at(seeds_[seed].slot, lane) += seeds_[seed].weight;
    }
    tape_.transpose(from, to, adjoints.data());
    for (std::size_t lane = 0; lane < count; ++lane) {
      for (std::size_t k = 0; k < 3; ++k) {
        for (std::size_t slot = slots[k]; double& number : rows_[first + lane].parts[k])
          nothing += 0.0 * (number = at(slot++, lane));
      }
    }
  }
  return nothing == 0.0;
}

void StepWorkspace::transpose(Numbers by_next, Numbers by_outputs, InputVectors& gradient) {
  const Taping taping(tape_);
  const StepPass<Var>& pass = tape_step(false);
  clear_adjoints();
  for (std::size_t i = 0; i < by_next.size(); ++i) adjoints_[pass.next[i].slot] += by_next[i];
  for (std::size_t i = 0; i < by_outputs.size(); ++i) adjoints_[pass.outputs[i].slot] += by_outputs[i];
  sweep({}, tape_.mark());
  const auto take = [&](std::vector<double>& out, std::size_t first, std::size_t count) {
    out.assign(adjoints_.data() + first, adjoints_.data() + first + count);
    check_derivative(out);
  };
  take(gradient.state, first_state_, state_.size());
  take(gradient.control, first_input_, plan_.layout.control_size);
  take(gradient.parameter, first_input_ + plan_.layout.control_size, plan_.layout.parameter_size);
}

std::vector<double> StepWorkspace::parameter_jacobian() {
  check_dense_size(plan_.vectors_size, inputs_.size());
  const Taping taping(tape_);
  const StepPass<Var>& pass = tape_step(false);
  std::vector<double> jacobian;
  for (std::size_t row = 0; row < plan_.vectors_size; ++row) {
    clear_adjoints();
    adjoints_[pass.next[row].slot] = 1.0;
    sweep({}, tape_.mark());
    jacobian.insert(jacobian.end(), adjoints_.data() + first_input_, adjoints_.data() + first_input_ + inputs_.size());
  }
  check_derivative(jacobian);
  return jacobian;
}

void StepWorkspace::push_forward(const InputVectors& direction, TangentStep& out) {
  if (!jets_) jets_ = std::make_unique<StepPass<Jet>>(plan_, log_);
  const auto seed = [](Vector<Jet>& jets, Numbers values, std::size_t first, Numbers along) {
    for (std::size_t i = 0; i < along.size(); ++i) {
      Jet jet(values[first + i]);
      jet.v[0] = along[i];
      jets.set(first + i, jet);
    }
  };
  jets_->state.assign(state_);
  jets_->inputs.assign(inputs_);
  seed(jets_->state, state_, 0, direction.state);
  seed(jets_->inputs, inputs_, 0, direction.control);
  seed(jets_->inputs, inputs_, plan_.layout.control_size, direction.parameter);
  jets_->start(true);
  jets_->run();
  for (std::size_t i = 0; i < jets_->next.size(); ++i) out.next_tangent.push_back(jets_->next[i].v[0]);
  for (std::size_t i = 0; i < jets_->outputs.size(); ++i) out.outputs_tangent.push_back(jets_->outputs[i].v[0]);
}

void StepWorkspace::displace(const StepPlan::Coordinates& coordinates, Numbers q, Numbers by, double* out) {
  Vector<double> moved;
  Vector<double> direction;
  moved.assign(q);
  direction.assign(by);
  plain_.engine.assembly.parts[coordinates.part].model->displace(moved, moved, 1.0, direction);
  std::ranges::copy(moved.values(), out);
}

std::vector<double> StepWorkspace::displace(Numbers x, Numbers dx) {
  prepare_plain();
  std::vector<double> moved(x.begin(), x.end());
  for (const StepPlan::Coordinates& part : plan_.coordinates) {
    displace(part, x.subspan(part.position, part.position_count), dx.subspan(part.tangent, part.velocity_count),
             &moved[part.position]);
  }
  for_each_flat(plan_, [&](std::size_t i, std::size_t tangent) { moved[i] += dx[tangent]; });
  return moved;
}

/// A model gives only its displace(), which Gauss-Newton inverts. For a rotation each correction is about one axis.
std::vector<double> StepWorkspace::difference(Numbers to, Numbers from) {
  std::vector<double> dx(plan_.layout.tangent_size);
  for_each_flat(plan_, [&](std::size_t i, std::size_t tangent) { dx[tangent] = to[i] - from[i]; });
  const Taping taping(tape_);
  for (const StepPlan::Coordinates& part : plan_.coordinates) {
    const std::span<double> by = std::span(dx).subspan(part.tangent, part.velocity_count);
    const Numbers start = from.subspan(part.position, part.position_count);
    const Numbers end = to.subspan(part.position, part.position_count);
    if (part.additive) {
      std::ranges::transform(end, start, by.begin(), std::minus{});
      continue;
    }
    prepare_plain();
    prepare_taped();
    std::vector<double> q(start.begin(), start.end());
    for (int iteration = 0; iteration < most_difference_iterations; ++iteration) {
      const std::vector<double> projection = to_tangent(part, q);
      bool converged = true;
      for (std::size_t i = 0; i < by.size(); ++i) {
        double correction = 0;
        for (std::size_t k = 0; k < q.size(); ++k) correction += projection[i * q.size() + k] * (end[k] - q[k]);
        by[i] += correction;
        converged = converged && std::abs(correction) < 1e-9;  // The error left is its cube.
      }
      if (converged) break;
      displace(part, start, by, q.data());
    }
  }
  return dx;
}

}  // namespace saltus::inline rollout
