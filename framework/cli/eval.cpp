#include "predictions.hpp"

namespace saltus::cli {
namespace {

class Eval final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.scene();
    arguments.recordings();
  }

  int run(Session& session) override {
    const Scene& scene = session.scene();
    const std::vector<Recording> recordings = read_recordings(scene, session.arguments().recordings);
    session.reserve();
    const Evaluation evaluation = session.timed([&] { return evaluate(scene, recordings); });
    session.warn(evaluation.warnings);
    show_errors(session, evaluation, recordings);
    session.draw([&](Report& report) { report_predictions(report, evaluation, recordings); });
    return 0;
  }
};

const Registration<Eval> registration("eval", "Predict recordings from their first rows, and give the errors");

}  // namespace
}  // namespace saltus::cli
