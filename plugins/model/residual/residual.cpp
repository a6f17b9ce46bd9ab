// Corrects another model after each whole step:
//   next state = simulated next state + (step / frame time) * correction(state before the step, signals)
// A step is shorter than a frame only between the rows of a recording.
#include <saltus/sdk.hpp>

#include "body/scene_share.hpp"
#include "network/stored_settings.hpp"
#include "perceptron.hpp"
#include "residual_learner.hpp"

namespace saltus::residual {
namespace {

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

  double share_of_limit() const override {
    const double untrained = std::pow(settings_.width, 2) * (settings_.layers - 1);
    return share_of_scene(file_ ? bytes_in(file_) / sizeof(float) : untrained, network::most_weights);
  }

  void build(ModelSetup<T>& setup) override {
    name_ = setup.name();
    subject_ = setup.other("of");
    for (const Probe& probe : subject_.state_probes) add_input(probe.quantity);
    settings_.outputs = settings_.inputs;
    for (const Probe& probe : subject_.signal_probes) add_input(probe.quantity);
    if (settings_.outputs == 0) setup.fail("of", subject_.name + " has no state to correct");
    settings_.frame_time = setup.step();

    if (file_) {
      build_from_file(setup);
    } else {
      correction_ = setup.template shared<Correction>(
          fmt::format("untrained {} {} {}", settings_.inputs, settings_.width, settings_.layers),
          [&] { return network::blaming(setup.node("width"), [&] { return Correction::untrained(settings_); }); });
    }
    const auto given_or = [&](Tensor<T>& member, const char* key, const Array& stored) {
      if (member.given) overriding_ = setup.node(key);
      member.given ? setup.expect(member, {stored.shape}) : setup.assign(member, stored);
    };
    given_or(parameters_, "parameters", as_array(correction_->weights));
    given_or(mean_, "input_mean", correction_->input_mean);
    given_or(deviation_, "input_deviation", correction_->input_deviation);
    given_or(scale_, "output_scale", correction_->output_scale);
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
    subject.overriding = overriding_;
    for (const Probe& probe : subject_.state_probes) subject.states.push_back(probe.quantity);
    for (const Probe& probe : subject_.signal_probes) subject.signals.push_back(probe.quantity);
    learner_ = make_learner(std::move(subject));
    return learner_.get();
  }

 private:
  void add_input(const Quantity& quantity) {
    const std::size_t count = element_count(quantity.shape_in_time);
    settings_.input_names += fmt::format("{}{} {}", settings_.input_names.empty() ? "" : ", ",
                                         quantity.path.substr(subject_.name.size() + 1), count);
    settings_.inputs += count;
  }

  void build_from_file(ModelSetup<T>& setup) {
    correction_ = network::read_stored<Correction>(setup, file_, Correction::read);
    const Settings& stored = correction_->settings;
    if (stored.inputs != settings_.inputs || stored.outputs != settings_.outputs) {
      setup.fail("weights",
                 fmt::format("they are for a model with {} numbers of state and {} inputs in all, but {} has "
                             "{} and {}; train them for this model",
                             stored.outputs, stored.inputs, subject_.name, settings_.outputs, settings_.inputs));
    }
    if (!stored.input_names.empty() && stored.input_names != settings_.input_names) {
      setup.fail("weights", fmt::format("they are for a model with {}, but {} has {}; train them for this model",
                                        stored.input_names, subject_.name, settings_.input_names));
    }
    network::check_frame_time(setup, stored.frame_time);
    network::adopt(setup, "width", settings_.width, stored.width);
    network::adopt(setup, "layers", settings_.layers, stored.layers);
  }

  std::string of_, name_;
  Node file_, overriding_;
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

SALTUS_PLUGIN(saltus::residual::Residual, "residual", "a network that corrects another model after each step");
