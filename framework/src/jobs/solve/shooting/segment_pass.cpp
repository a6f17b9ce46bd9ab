#include "jobs/solve/shooting/segment_pass.hpp"

#include "autodiff/taping.hpp"

namespace saltus::inline jobs {
namespace {

Eigen::Index index_of(std::size_t count) { return static_cast<Eigen::Index>(count); }

}  // namespace

void SegmentPass::start(const Segments& segments, const Request& request, std::span<const double> x, bool derivatives) {
  segments_ = &segments;
  request_ = &request;
  derivatives_ = derivatives;
  x_.assign(x);
  plain_.scorer.collects = true;
  plain_.start(request, x_, log_, derivatives);
  plain_.capture(first_);
  if (!derivatives) return;

  const Taping taping(tape_);
  tape_.rewind({});
  std::ranges::copy(x, VectorAccess::overwrite(taped_x_, x.size(), tape_.reserve(x.size())).begin());
  seeded_ = tape_.mark();
  taped_.scorer.collects = true;
  taped_.start(request, taped_x_, log_, true);
  initial_state_.resize(taped_.engine.vectors.size());
  for (std::size_t i = 0; i < initial_state_.size(); ++i) initial_state_[i] = *taped_.engine.vectors[i];
  prepared_ = tape_.mark();
  adjoints_.assign(prepared_.slots, 0.0);
}

void SegmentPass::run(std::size_t index, std::span<const double> nodes, const Contacts& contacts) {
  const Segments::Segment& segment = segments_->list[index];
  now_ = index == 0 ? first_ : segment.start;
  enter(segment, nodes, contacts);
  if (index == 0) {
    plain_.sample();
    if (derivatives_) differentiate(segment, true);
  }
  for (long step = 0; step < segment.steps; ++step) {
    if (derivatives_) {
      log_.events.resize(first_.cursor.event);
      log_.contact_steps.resize(first_.cursor.contact_step);
      plain_.capture(now_);
    }
    plain_.step();
    plain_.sample();
    if (derivatives_) differentiate(segment, false);
  }
  plain_.capture(now_);
  if (plain_.scorer.residuals.size() != segment.residuals)
    throw JobError("a loss plugin changed its number of residuals between rollouts");
  if (derivatives_ &&
      !(jacobians_.residuals.allFinite() && jacobians_.carried.allFinite() && jacobians_.remainder.allFinite())) {
    throw JobError(fmt::format("a derivative is not finite in the segment from t = {:.6g} s; a law may take sqrt(0)",
                               segment.start.tick.time));
  }
}

void SegmentPass::enter(const Segments::Segment& segment, std::span<const double> nodes, const Contacts& contacts) {
  const std::vector<Segments::Carried>& carried = segments_->carried;
  std::vector<double>& numbers = now_.state.numbers;
  Eigen::Index column = index_of(segment.variables.size());
  if (derivatives_) {
    const Eigen::Index columns = column + index_of(segments_->size_of(segment.inputs));
    jacobians_.residuals.setZero(index_of(segment.residuals), columns);
    jacobians_.carried.setZero(index_of(carried.size()), columns);
    jacobians_.remainder.setZero(columns);
    residual_rows_ = 0;
  }
  for (const std::size_t input : segment.inputs) {
    const Segments::Node& node = segments_->nodes[input];
    for (std::size_t i = 0; i < node.count; ++i) {
      numbers[carried[node.first + i].index] = nodes[node.offset + i];
      if (derivatives_) jacobians_.carried(index_of(node.first + i), column++) = 1;
    }
  }
  for (std::size_t i = 0; !segment.inputs.empty() && i < segments_->quaternions.size(); ++i) {
    const std::size_t first = segments_->quaternions[i];
    Eigen::Map<Eigen::Vector4d> turn(&numbers[first]);
    const double length = turn.norm();
    turn /= length;
    if (!derivatives_) continue;
    jacobians_.carried.block<4, 4>(index_of(first), index_of(segment.variables.size() + first)) =
        (Eigen::Matrix4d::Identity() - turn * turn.transpose()) / length;
  }

  now_.state.contacts = contacts;
  plain_.scorer.start(request_->penalty);
  plain_.seek(now_);
  const double* next = numbers.data();
  for (Vector<double>* vector : plain_.engine.vectors) {
    for (std::size_t i = 0; i < vector->size(); ++i) vector->set(i, *next++);
  }
}

void SegmentPass::differentiate(const Segments::Segment& segment, bool at_start) {
  const Taping taping(tape_);
  tape_.rewind(prepared_);
  // What a fixed part has cached may refer to the tape of an earlier step.
  for (Part<Var>& part : taped_.engine.assembly.parts) ++part.stamp;
  taped_.scorer.start(request_->penalty);
  taped_.seek(now_);
  const double* numbers = now_.state.numbers.data();
  for (std::size_t i = 0; i < initial_state_.size(); ++i) {
    Vector<Var>& vector = *taped_.engine.vectors[i];
    const std::size_t size = initial_state_[i].size();
    if (at_start) {
      vector = initial_state_[i];
    } else {
      std::copy_n(numbers, size, VectorAccess::overwrite(vector, size, tape_.reserve(size)).begin());
    }
    numbers += size;
  }
  entered_ = tape_.mark();
  if (!at_start) taped_.step();
  stepped_ = tape_.mark();
  taped_.sample();
  adjoints_.resize(std::max<std::size_t>(adjoints_.size(), tape_.mark().slots), 0.0);

  const std::vector<Var>& residuals = taped_.scorer.residuals;
  if (residual_rows_ + std::ssize(residuals) > jacobians_.residuals.rows())
    throw JobError("a loss plugin changed its number of residuals between rollouts");
  for (const Var& residual : residuals) {
    const Eigen::Index row = residual_rows_++;
    if (is_constant(residual)) continue;
    adjoints_[residual.slot] = 1;
    sweep(segment, jacobians_.residuals.row(row));
  }
  if (!segments_->only_squares) {
    adjoints_[taped_.scorer.total.slot] = 1;
    for (const Var& residual : residuals) adjoints_[residual.slot] -= 2 * residual.value;
    sweep(segment, jacobians_.remainder);
  }

  state_slots_.clear();
  for (const Vector<Var>* vector : taped_.engine.vectors) {
    for (std::size_t i = 0; i < vector->size(); ++i) state_slots_.push_back((*vector)[i].slot);
  }
  next_.setZero(jacobians_.carried.rows(), jacobians_.carried.cols());
  for (std::size_t i = 0; i < segments_->carried.size(); ++i) {
    const std::size_t index = segments_->carried[i].index;
    if (!at_start && state_slots_[index] == prepared_.slots + index) {
      next_.row(index_of(i)) = jacobians_.carried.row(index_of(i));
    } else if (state_slots_[index] != 0) {
      adjoints_[state_slots_[index]] = 1;
      sweep(segment, next_.row(index_of(i)));
    }
  }
  jacobians_.carried.swap(next_);
}

void SegmentPass::sweep(const Segments::Segment& segment, Eigen::Ref<Eigen::RowVectorXd> row) {
  double* const adjoints = adjoints_.data();
  // Most residuals follow from the state after the step, and an effort from the variables alone.
  const auto carry_back = [&](const Tape::Mark& from, const Tape::Mark& to) {
    if (std::all_of(adjoints + from.slots, adjoints + to.slots, [](double adjoint) { return adjoint == 0; })) return;
    tape_.transpose(from, to, adjoints);
    std::fill(adjoints + from.slots, adjoints + to.slots, 0.0);
  };
  carry_back(stepped_, tape_.mark());
  carry_back(entered_, stepped_);
  carry_back(seeded_, prepared_);
  for (std::size_t i = 0; entered_.slots > prepared_.slots && i < segments_->carried.size(); ++i) {
    const double adjoint = adjoints[prepared_.slots + segments_->carried[i].index];
    if (adjoint != 0) row += adjoint * jacobians_.carried.row(index_of(i));
  }
  std::fill(adjoints + prepared_.slots, adjoints + entered_.slots, 0.0);
  double* const by_x = adjoints + VectorAccess::first_slot(taped_x_);
  for (std::size_t i = 0; i < segment.variables.size(); ++i)
    row[index_of(i)] += std::exchange(by_x[segment.variables[i]], 0.0);
}

}  // namespace saltus::inline jobs
