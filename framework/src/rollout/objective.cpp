#include "rollout/objective.hpp"

#include "rollout/evaluator.hpp"

namespace saltus::inline rollout {

struct Objective::Impl : Evaluator {
  using Evaluator::Evaluator;
  std::vector<Quantity> quantities;
  std::optional<std::size_t> residual_count;

  /// Ceres gave room for the residuals of the first rollout.
  template <class T>
  void copy_residuals(const std::vector<T>& residuals, T* out) const {
    if (residual_count && *residual_count != residuals.size())
      throw JobError("a loss plugin changed its number of residuals between rollouts");
    std::copy(residuals.begin(), residuals.end(), out);
  }
};

Objective::Objective(const Scene& scene, const std::vector<std::string>& paths, const GradientOptions& options)
    : impl_(std::make_unique<Impl>(scene, paths, options)) {
  for (const std::string& path : paths) impl_->quantities.push_back(impl_->scene().describe(path));
}
Objective::Objective(Objective&& other) noexcept = default;
Objective& Objective::operator=(Objective&& other) noexcept = default;
Objective::~Objective() = default;

std::size_t Objective::size() const { return impl_->size(); }
const std::vector<Quantity>& Objective::variables() const { return impl_->quantities; }
const std::vector<double>& Objective::start() const { return impl_->request.start; }
Values Objective::unpack(std::span<const double> x) const { return impl_->unpack(x); }

Scene Objective::scene_at(std::span<const double> x) const {
  Scene scene = impl_->scene();
  for (const auto& [path, numbers] : unpack(x)) scene.set(path, numbers);
  return scene;
}

double Objective::loss(std::span<const double> x) { return impl_->evaluate(x).scorer.total; }
double Objective::gradient(std::span<const double> x, std::span<double> derivatives) {
  return impl_->gradient(x, derivatives);
}

std::size_t Objective::residual_count() {
  if (!impl_->residual_count) {
    const Scorer<double>& scorer = impl_->evaluate(start(), true).scorer;
    impl_->residual_count = scorer.only_squares ? scorer.residuals.size() : 0;
  }
  return *impl_->residual_count;
}

void Objective::residuals(const double* x, double* out) {
  impl_->copy_residuals(impl_->evaluate({x, size()}, true).scorer.residuals, out);
}
void Objective::residuals(const Jet* x, Jet* out) {
  impl_->copy_residuals(impl_->evaluate(x, true).scorer.residuals, out);
}
const std::vector<std::size_t>& Objective::channels(std::span<const double> x) {
  return impl_->evaluate(x, true).scorer.channels;
}

Result Objective::result() const { return impl_->result(); }
void Objective::set_penalty(Penalty penalty) { impl_->set_penalty(std::move(penalty)); }

std::vector<Misses> Objective::misses() const {
  std::vector<Misses> all;
  for (const auto& account : impl_->scorer().accounts) all.push_back(account.misses);
  return all;
}

bool Objective::touched() const { return impl_->touched(); }

}  // namespace saltus::inline rollout
