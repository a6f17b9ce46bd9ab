#include <fmt/format.h>

#include <saltus/learn.hpp>

#include "search.hpp"

namespace saltus::cli {
namespace {

std::string as_clock(double seconds) {
  const auto whole = static_cast<long>(seconds);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

/// The time left is judged from this run alone, which may have resumed another.
std::function<void(const Progress&)> terminal_progress(Session& session) {
  return [&session, first = 0L, start = 0.0](const Progress& now) mutable {
    if (first == 0) {
      first = now.done;
      start = Session::now();
      return;
    }
    const double each = (Session::now() - start) / static_cast<double>(now.done - first);
    session.progress(fmt::format("iteration {} of {}, validation loss {:.4g}, {} left", now.done, now.total, *now.loss,
                                 as_clock(each * static_cast<double>(now.total - now.done))));
  };
}

class Train : public Command {
  void declare(Arguments& arguments) override {
    const Range counts{.lower = 1};
    arguments.scene();
    arguments.recordings();
    arguments.add("--model", &options_.model, "Which model to train, if several learn");
    arguments.add("--iterations", &options_.iterations, "Steps of Adam; default: the model's", counts);
    arguments.add("--batch", &options_.batch, "Examples in each step; default: the model's", counts);
    arguments.add("--rate", &options_.rate, "The first learning rate; default: the model's", positive);
    arguments.add("--final-rate", &options_.final_rate, "The last learning rate; default: in the model's ratio",
                  positive);
    arguments.add("--weight-decay", &options_.weight_decay, "Decoupled, as in AdamW; default 0", non_negative);
    arguments.add("--validation", &options_.validation, "The share of the data held out", zero_to_one);
    arguments.add("--checks", &options_.checks, "How often it validates and writes a checkpoint", counts);
    arguments.add("--patience", &options_.patience, "Stop after this many checks without a new best", counts);
  }

  int run(Session& session) override {
    const CommonArguments& arguments = session.arguments();
    const Scene& scene = session.scene();
    session.reserve({"weights.safetensors", "scene.toml", "training.svg"});
    if (arguments.out.empty()) {
      session.warn("without --out the weights are not kept");
    } else {
      options_.checkpoint = arguments.out / "training.checkpoint";
    }
    options_.seed = arguments.seed;
    options_.monitor = {terminal_progress(session), Session::interrupted};
    session.catch_interrupt();
    const Training training = session.timed([&] { return train_on_files(scene, arguments.recordings, options_); });
    show(session, training);
    session.draw([&](Report& report) { add_training(report, scene, training); });
    // Before the checkpoint goes, so that one of them is always there.
    const bool saved = session.save(is_finished(training.stop));
    if (saved && training.stop != Stop::interrupted) std::filesystem::remove(training.checkpoint);
    return status_of(training.stop);
  }

  void show(Session& session, const Training& training) const {
    session.warn(training.warnings);
    if (training.stop == Stop::interrupted && !options_.checkpoint.empty())
      session.warn("interrupted; the same command resumes it");
    Json& json = session.json();
    json["model"] = training.model;
    json["validation_loss"] = training.loss;
    json["initial_validation_loss"] = training.initial_loss;
    json["iterations"] = training.iterations;
    json["resumed_from"] = training.resumed_from;
    json["stop"] = name_of(training.stop);
    json["reason"] = training.reason;
    session.field("model", training.model);
    session.field("validation loss", fmt::format("{:.6g}, from {:.6g}", training.loss, training.initial_loss));
    session.field("iterations", fmt::to_string(training.iterations));
    session.field("stopped", training.reason);
    if (training.resumed_from > 0) session.field("resumed from", fmt::to_string(training.resumed_from));
  }

  TrainOptions options_;
};

const Registration<Train> registration("train", "Train a scene's learned model on recordings");

}  // namespace
}  // namespace saltus::cli
