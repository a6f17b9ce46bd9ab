#include "jobs/solve/shooting/shooting_problem.hpp"

#include "base/numbers.hpp"
#include "base/share.hpp"

namespace saltus::inline jobs {
namespace {

using Piece = ShootingProblem::Piece;

/// A task prepares the scene once, which costs a few steps and a copy of all variables.
constexpr std::size_t fewest_steps_of_task = 16, most_tasks_of_world = 32;

Segments segments_of(const Scene& scene, const std::vector<std::string>& paths, const Point& x, std::size_t count) {
  Evaluator evaluator(scene, paths, {});
  return {evaluator, x, count};
}

template <class List, class Archive, class Each>
void archive_list(List& list, Archive& archive, Each each) {
  std::size_t count = list.size();
  archive(count);
  if constexpr (!std::is_const_v<List>) list.resize(count);
  std::ranges::for_each(list, each);
}

const auto archive_pieces = [](auto& pieces, auto& archive) {
  archive_list(pieces, archive, [&](auto& one) {
    archive(one.term.loss, one.term.residual, one.term.jacobian, one.loss, one.remainder, one.violation, one.defects,
            one.contacts);
    archive_list(one.misses, archive, [&](auto& misses) { archive(misses.numbers, misses.width); });
  });
};

}  // namespace

ShootingProblem::ShootingProblem(const std::vector<Scene>& worlds, const std::vector<std::string>& paths,
                                 const Point& x, std::size_t segments)
    : variable_count_(x.size()), segments_(segments_of(worlds.front(), paths, x, segments)) {
  for (const Scene& scene : worlds) {
    const Evaluator evaluator(scene, paths, {});
    worlds_.push_back({SceneAccess::program(evaluator.scene()), evaluator.request});
  }
  memories_.resize(worlds.size() * segments);
  reset({});
}

Point ShootingProblem::start(const Point& x, const StateGuess* guess) {
  Point z = x;
  z.resize(first_node(worlds_.size()));
  const std::size_t count = segments_.list.size();
  for (std::size_t w = 0; w < worlds_.size(); ++w) {
    const std::span<double> nodes = std::span(z).subspan(first_node(w), segments_.node_numbers);
    const std::shared_ptr<SegmentPass> pass = worlds_[w].program->lease<SegmentPass>();
    pass->start(segments_, worlds_[w].request, x, false);
    for (std::size_t k = 0; k + 1 < count; ++k) {
      pass->run(k, nodes, memories_[w * count + k].contacts);
      memories_[w * count + k + 1].contacts = pass->end().contacts;
      for (const std::size_t output : segments_.list[k].outputs) {
        const auto [first, size, offset] = segments_.nodes[output];
        for (std::size_t i = 0; i < size; ++i)
          nodes[offset + i] = pass->end().numbers[segments_.carried[first + i].index];
      }
    }
    for (std::size_t k = 1; guess != nullptr && k < count; ++k) {
      const Segments::Node& state = segments_.nodes[segments_.list[k].inputs.front()];
      guess->apply(segments_, segments_.list[k].start.tick.time, nodes.subspan(state.offset, state.count));
    }
  }
  return z;
}

template <class Visit>
void ShootingProblem::for_each_initial(Visit visit) const {
  for (const Variable& variable : worlds_.front().request.variables) {
    const auto state = segments_.first_of_entry.find(variable.selection.entry);
    if (state == segments_.first_of_entry.end()) continue;
    const Source::Kind kind = worlds_.front().program->schema().entries[state->first].source.kind;
    for (std::size_t i = 0; kind != Source::Kind::field && i < variable.count; ++i)
      visit(variable.offset + i, state->second + variable.selection.index(i), kind == Source::Kind::position);
  }
}

Point ShootingProblem::as_started(Point z, const Space& space) const {
  const std::shared_ptr<SegmentPass> pass = worlds_.front().program->lease<SegmentPass>();
  pass->start(segments_, worlds_.front().request, std::span(z).first(variable_count_), false);
  for_each_initial([&](std::size_t i, std::size_t carried, bool is_position) {
    if (is_position) z[i] = std::clamp(pass->initial().numbers[carried], space[i].lower, space[i].upper);
  });
  return z;
}

/// An initial state is stepped in the metric of the defects, since a robot's trunk tolerates far less than its knee.
/// The nodes follow the variables through the defects, so the trust region hardly limits them.
Space ShootingProblem::space(const Space& of_variables) const {
  const auto count = static_cast<double>(segments_.list.size());
  const double reach = 10 * count;
  Space all = of_variables;
  for_each_initial([&](std::size_t i, std::size_t carried, bool is_position) {
    const double size = segments_.carried[carried].size;
    all[i].size = is_position ? 0.1 * count * size : std::max(size, all[i].size / 10);
  });
  for (std::size_t w = 0; w < worlds_.size(); ++w) {
    for (const Segments::Node& node : segments_.nodes) {
      for (std::size_t i = 0; i < node.count; ++i)
        all.push_back({.size = reach * segments_.carried[node.first + i].size});
    }
  }
  return all;
}

/// Its residuals, its defects, and one for the rest of its loss.
std::size_t ShootingProblem::rows_of(const Segments::Segment& segment) const {
  return segment.residuals + segments_.size_of(segment.outputs) + 1;
}

SparseSquares ShootingProblem::squares() {
  Sparsity sparsity{segments_.variable_blocks};
  for (std::size_t w = 0; w < worlds_.size(); ++w) {
    const std::size_t first_block = sparsity.blocks.size();
    for (const Segments::Node& node : segments_.nodes)
      sparsity.blocks.push_back({first_node(w) + node.offset, node.count});
    for (const Segments::Segment& segment : segments_.list) {
      Sparsity::Term& term = sparsity.terms.emplace_back(Sparsity::Term{segment.blocks, rows_of(segment)});
      for (const auto* nodes : {&segment.inputs, &segment.outputs}) {
        for (const std::size_t node : *nodes) term.blocks.push_back(first_block + node);
      }
    }
  }
  const auto terms_at = [this](const Point& z, bool derivatives) {
    std::vector<Linearization> terms;
    for (Piece& piece : evaluate(z, derivatives)) {
      Memory& memory = memories_[terms.size()];
      (derivatives ? memory.accepted : memory.tried) = std::move(piece.defects);
      terms.push_back(std::move(piece.term));
    }
    return terms;
  };
  return {std::move(sparsity), terms_at, [this](const Point& z) { return across_jumps(z); }};
}

/// When an impact crosses a boundary, the end of the segment before it jumps. The whole motion does not, if the node
/// jumps along.
std::optional<Point> ShootingProblem::across_jumps(Point z) const {
  const auto growth = [](const Memory& memory) {
    return euclidean_norm(memory.tried) - euclidean_norm(memory.accepted);
  };
  const double greatest = growth(*std::ranges::max_element(memories_, {}, growth));
  if (!(greatest > 0)) return std::nullopt;
  const std::size_t count = segments_.list.size();
  for (std::size_t index = 0; index < memories_.size(); ++index) {
    const Memory& memory = memories_[index];
    if (growth(memory) < 0.3 * greatest) continue;
    std::size_t row = 0;
    for (const std::size_t output : segments_.list[index % count].outputs) {
      const auto [first, size, offset] = segments_.nodes[output];
      for (std::size_t i = 0; i < size; ++i, ++row) {
        z[first_node(index / count) + offset + i] +=
            (memory.tried[row] - memory.accepted[row]) * segments_.carried[first + i].size;
      }
    }
  }
  return z;
}

std::vector<Piece> ShootingProblem::evaluate(const Point& z, bool derivatives) {
  const std::size_t count = segments_.list.size();
  const std::size_t steps = count * static_cast<std::size_t>(segments_.list.back().steps);
  const std::size_t tasks =
      std::clamp<std::size_t>(steps / fewest_steps_of_task, 1, std::min(count, most_tasks_of_world));
  const auto run = [&](std::size_t task) {
    const std::size_t w = task / tasks, part = task % tasks;
    const std::span<const double> nodes = std::span(z).subspan(first_node(w), segments_.node_numbers);
    const std::shared_ptr<SegmentPass> pass = worlds_[w].program->lease<SegmentPass>();
    pass->start(segments_, worlds_[w].request, std::span(z).first(variable_count_), derivatives);
    std::vector<Piece> pieces;
    for (std::size_t k = part * count / tasks; k < (part + 1) * count / tasks; ++k) {
      pass->run(k, nodes, memories_[w * count + k].contacts);
      pieces.push_back(piece_of(*pass, w * count + k, nodes, derivatives));
    }
    return pieces;
  };
  std::vector<Piece> all;
  for (std::vector<Piece>& pieces : share(worlds_.size() * tasks, run, archive_pieces))
    std::ranges::move(pieces, std::back_inserter(all));
  return all;
}

Piece ShootingProblem::piece_of(const SegmentPass& pass, std::size_t index, std::span<const double> nodes,
                                bool derivatives) const {
  const Segments::Segment& segment = segments_.list[index % segments_.list.size()];
  const Memory& memory = memories_[index];
  const Scorer<double>& scorer = pass.scorer();
  const double share = 1 / static_cast<double>(worlds_.size()), root_share = std::sqrt(share);
  Piece piece{.contacts = pass.end().contacts};
  for (std::size_t i = 0; i < scorer.accounts.size(); ++i) {
    const auto& account = scorer.accounts[i];
    piece.loss += account.misses.numbers.empty() ? share * account.loss : 0.0;
    piece.violation = std::max(piece.violation, account.violation);
    if (!derivatives) piece.misses.push_back(account.misses);
  }
  std::vector<double> residuals = scorer.residuals;
  const auto squares = [&] { return dot_product(residuals, residuals); };
  if (!segments_.only_squares) piece.remainder = scorer.total - squares();

  const SegmentPass::Jacobians& found = pass.jacobians();
  const auto inputs = static_cast<Eigen::Index>(segment.variables.size() + segments_.size_of(segment.inputs));
  const auto rows = static_cast<Eigen::Index>(derivatives ? rows_of(segment) : 0);
  const auto columns = inputs + static_cast<Eigen::Index>(segments_.size_of(segment.outputs));
  piece.term.jacobian.assign(static_cast<std::size_t>(rows * columns), 0.0);
  Eigen::Map<RowMatrix> jacobian(piece.term.jacobian.data(), rows, columns);
  if (derivatives) jacobian.topLeftCorner(found.residuals.rows(), inputs) = found.residuals;
  for (const std::size_t output : segment.outputs) {
    const Segments::Node& node = segments_.nodes[output];
    for (std::size_t i = 0; i < node.count; ++i) {
      const auto [place, size] = segments_.carried[node.first + i];
      const double factor = std::sqrt(weights_.defects) / size;
      if (derivatives) {
        auto row = jacobian.row(std::ssize(residuals));
        row.head(inputs) = factor * found.carried.row(static_cast<Eigen::Index>(node.first + i));
        row[inputs + std::ssize(piece.defects)] = -factor;
      }
      const double shift = memory.shifts[piece.defects.size()];
      piece.defects.push_back((pass.end().numbers[place] - nodes[node.offset + i]) / size);
      residuals.push_back(std::sqrt(weights_.defects) * (piece.defects.back() + shift));
    }
  }
  // The root of s + offset has the gradient of s, and next to no curvature if the offset is large.
  const double root = residuals.emplace_back(std::sqrt(std::max(piece.remainder + memory.offset, 0.0)));
  piece.term.loss = share * squares();
  if (!derivatives) return piece;
  if (root > 0) jacobian.bottomLeftCorner(1, inputs) = found.remainder / (2 * root);
  jacobian *= root_share;
  for (double& residual : residuals) residual *= root_share;
  piece.term.residual = std::move(residuals);
  return piece;
}

ShootingProblem::Survey ShootingProblem::survey(const Point& z) {
  Survey found{evaluate(z, false)};
  const double share = 1 / static_cast<double>(worlds_.size());
  for (std::size_t index = 0; index < found.pieces.size(); ++index) {
    const Piece& piece = found.pieces[index];
    const double offset = memories_[index].offset;
    found.loss += piece.loss;
    found.merit += piece.term.loss + share * (std::min(piece.remainder + offset, 0.0) - offset);
    found.violation = std::max(found.violation, piece.violation);
    for (const double defect : piece.defects) found.defect = std::max(found.defect, std::abs(defect));
  }
  return found;
}

void ShootingProblem::reset(const Weights& weights) {
  weights_ = weights;
  for (World& world : worlds_) world.request.penalty = {weights.constraints};
  for (std::size_t index = 0; index < memories_.size(); ++index)
    memories_[index].shifts.assign(segments_.size_of(segments_.list[index % segments_.list.size()].outputs), 0.0);
}

void ShootingProblem::update(const Survey& found, const Weights& weights) {
  constexpr double offset_over_remainder = 100;
  const std::size_t count = segments_.list.size();
  double magnitude = 0;
  for (const Piece& piece : found.pieces) magnitude += std::abs(piece.remainder) / static_cast<double>(worlds_.size());
  for (World& world : worlds_) world.request.penalty = {weights.constraints};
  for (std::size_t index = 0; index < memories_.size(); ++index) {
    const Piece& piece = found.pieces[index];
    Memory& memory = memories_[index];
    for (std::size_t i = 0; i < memory.shifts.size(); ++i)
      memory.shifts[i] = (memory.shifts[i] + piece.defects[i]) * weights_.defects / weights.defects;
    if (index % count > 0) memory.contacts = found.pieces[index - 1].contacts;
    const double typical = std::max(magnitude + std::abs(found.merit), 1.0) / static_cast<double>(count);
    if (!segments_.only_squares) memory.offset = offset_over_remainder * (std::abs(piece.remainder) + typical);

    std::vector<Misses>& shifts = worlds_[index / count].request.penalty.shifts;
    shifts.resize(piece.misses.size());
    for (std::size_t loss = 0; loss < shifts.size(); ++loss) {
      shifts[loss].width = std::max(shifts[loss].width, piece.misses[loss].width);
      for (const double miss : piece.misses[loss].numbers)
        shifts[loss].numbers.push_back(miss * weights_.constraints / weights.constraints);
    }
  }
  weights_ = weights;
}

double ShootingProblem::offset() const {
  double sum = 0;
  for (const Memory& memory : memories_) sum += memory.offset;
  return sum / static_cast<double>(worlds_.size());
}

}  // namespace saltus::inline jobs
