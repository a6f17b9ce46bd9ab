// Corrects another model after each whole step:
//   next state = simulated next state + (step / frame time) * correction(state before the step, signals)
// A step is shorter than a frame only between the rows of a recording.
#include <saltus/sdk.hpp>

#include "network/stored_settings.hpp"
#include "residual_learner.hpp"

namespace saltus::residual {
namespace {

using network::Matrix;
using network::Mlp;

void read_row(std::span<const double> numbers, Matrix& out) {
  out.resize(1, numbers.size());
  std::transform(numbers.begin(), numbers.end(), out.row(0), [](double x) { return static_cast<float>(x); });
}

/// (normalised input, weights) -> normalised correction. The weights' values are taken once, by use().
class Perceptron final : public Kernel {
 public:
  template <class T>
  void use(const Mlp& mlp, const Vector<T>& weights) {
    mlp_ = &mlp;
    weights_.resize(weights.size());
    for (std::size_t i = 0; i < weights.size(); ++i) weights_[i] = static_cast<float>(value(weights[i]));
  }

  const void* forward(Inputs inputs, Outputs outputs, Arena* arena) const override {
    evaluate(inputs[0].data());
    std::copy_n(output_.row(0), output_.size(), outputs[0].begin());
    if (arena == nullptr) return nullptr;
    double* const saved = arena->allocate<double>(inputs[0].size()).data();
    std::copy(inputs[0].begin(), inputs[0].end(), saved);
    return saved;
  }

  void transpose(const void* saved, Inputs output_adjoints, Outputs input_adjoints) const override {
    evaluate(static_cast<const double*>(saved));
    read_row(output_adjoints[0], output_);
    input_change_.reset(1, input_.columns());
    weight_change_.reset(1, input_adjoints[1].size());
    mlp_->backward(weights_.data(), {{&input_, nullptr, &input_change_}}, trace_, Mlp::from(output_),
                   input_adjoints[1].empty() ? nullptr : weight_change_.row(0));
    for (std::size_t i = 0; i < input_adjoints[0].size(); ++i) input_adjoints[0][i] += input_change_.row(0)[i];
    for (std::size_t i = 0; i < input_adjoints[1].size(); ++i) input_adjoints[1][i] += weight_change_.row(0)[i];
  }

  void tangent(const void* saved, Inputs changes, Outputs output_changes) const override {
    evaluate(static_cast<const double*>(saved));
    read_row(changes[0], input_change_);
    read_row(changes[1], weight_change_);
    mlp_->tangent(weights_.data(), weight_change_.row(0), input_, input_change_, trace_, output_);
    std::copy_n(output_.row(0), output_.size(), output_changes[0].begin());
  }

 private:
  void evaluate(const double* input) const {
    read_row({input, mlp_->shape().inputs}, input_);
    output_.resize(1, mlp_->shape().outputs);
    mlp_->forward(weights_.data(), {{&input_}}, trace_, Mlp::into(output_));
  }

  const Mlp* mlp_ = nullptr;
  std::vector<float> weights_;
  mutable Matrix input_, output_, input_change_, weight_change_;
  mutable Mlp::Trace trace_;
};

template <class T>
class Residual final : public Model<T> {
 public:
  void declare(Parameters<T>& p) override {
    p.option(of_, "of", "the body or model that it corrects");
    p.option(file_, "weights", "a safetensors file, which `train` writes");
    p.option(settings_.width, "width", {.range = {1, widest}, .help = "of each hidden layer"});
    p.option(settings_.layers, "layers", {.range = {1, most_layers}, .help = "hidden"});
    p.option(horizon_, "horizon", {.range = {1, 1e6}, .help = "rows that a training example predicts"});
    p.add(parameters_, "parameters", {.help = "the network's weights in a row; default: the file's"});
    p.add(mean_, "input_mean", {.help = "default: the file's"});
    p.add(deviation_, "input_deviation", {.range = positive, .help = "default: the file's"});
    p.add(scale_, "output_scale", {.help = "default: the file's"});
  }

  void build(ModelSetup<T>& setup) override {
    name_ = setup.name();
    subject_ = setup.other("of");
    for (const Probe& probe : subject_.state_probes) settings_.outputs += element_count(probe.quantity.shape_in_time);
    settings_.inputs = settings_.outputs;
    for (const Probe& probe : subject_.signal_probes) settings_.inputs += element_count(probe.quantity.shape_in_time);
    if (settings_.outputs == 0) setup.fail("of", subject_.name + " has no state to correct");
    settings_.frame_time = setup.step();

    if (file_) {
      build_from_file(setup);
    } else {
      correction_ = setup.template shared<Correction>(
          fmt::format("untrained {} {} {}", settings_.inputs, settings_.width, settings_.layers),
          [&] { return Correction(settings_); });
    }
    const auto given_or = [&](Tensor<T>& member, const Array& stored) {
      member.given ? setup.expect(member, {stored.shape}) : setup.assign(member, stored);
    };
    given_or(parameters_, as_array(correction_->weights));
    given_or(mean_, correction_->input_mean);
    given_or(deviation_, correction_->input_deviation);
    given_or(scale_, correction_->output_scale);
    setup.steps_itself(static_cast<bool>(file_));
  }

  void prepare(const Section& /*section*/) override {
    acts_ = file_ || parameters_.given || parameters_.varied;
    if (acts_) kernel_.use(correction_->mlp, parameters_);
  }

  void step(Step<T>& step) override {
    if (!acts_) return;
    input_.resize(settings_.inputs);
    std::size_t at = 0;
    const auto append = [&](const Vector<T>& numbers) {
      for (std::size_t i = 0; i < numbers.size(); ++i, ++at) input_.set(at, (numbers[i] - mean_[at]) / deviation_[at]);
    };
    for (const StateId state : subject_.states) append(step.before(state));
    for (const Probe& signal : subject_.signal_probes) append(step.read(signal));
    output_.resize(settings_.outputs);
    apply<T>(kernel_, {&input_, &parameters_}, {&output_});

    const double share = step.length() / settings_.frame_time;
    at = 0;
    for (std::size_t k = 0; k < subject_.states.size(); ++k) {
      next_ = step.now(subject_.states[k]);
      for (std::size_t i = 0; i < next_.size(); ++i, ++at) next_.add(i, share * (scale_[at] * output_[at]));
      if (subject_.state_probes[k].quantity.layout == Layout::quaternion) {
        const T length = sqrt(dot(next_, next_));
        for (std::size_t i = 0; i < next_.size(); ++i) next_.set(i, next_[i] / length);
      }
      step.replace(subject_.states[k], next_);
    }
  }

  Learner* learner() override {
    Subject subject{name_, *correction_, static_cast<bool>(file_), static_cast<std::size_t>(horizon_)};
    subject.correction.settings = settings_;
    for (const Probe& probe : subject_.state_probes) subject.states.push_back(probe.quantity);
    for (const Probe& probe : subject_.signal_probes) subject.signals.push_back(probe.quantity);
    learner_ = make_learner(std::move(subject));
    return learner_.get();
  }

 private:
  void build_from_file(ModelSetup<T>& setup) {
    correction_ = network::read_stored<Correction>(setup, file_, Correction::read);
    const Settings& stored = correction_->settings;
    if (stored.inputs != settings_.inputs || stored.outputs != settings_.outputs) {
      setup.fail("weights",
                 fmt::format("they are for a model with {} numbers of state and {} inputs in all, but {} has "
                             "{} and {}; train them for this model",
                             stored.outputs, stored.inputs, subject_.name, settings_.outputs, settings_.inputs));
    }
    network::check_frame_time(setup, stored.frame_time);
    network::adopt(setup, "width", settings_.width, stored.width);
    network::adopt(setup, "layers", settings_.layers, stored.layers);
  }

  std::string of_, name_;
  Node file_;
  Settings settings_;
  int horizon_ = 1;
  Tensor<T> parameters_, mean_, deviation_, scale_;

  ModelInfo subject_;
  std::shared_ptr<const Correction> correction_;
  bool acts_ = false;
  Perceptron kernel_;
  std::unique_ptr<Learner> learner_;
  Vector<T> input_, output_, next_;
};

}  // namespace
}  // namespace saltus::residual

SALTUS_PLUGIN(saltus::residual::Residual, "residual", "A network that corrects another model after each step");
