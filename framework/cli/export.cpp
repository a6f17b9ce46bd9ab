#include <saltus/export.hpp>

#include "command.hpp"

namespace saltus::cli {
namespace {

class Export final : public Command {
  void declare(Arguments& arguments) override {
    arguments.scene();
    arguments.add("--urdf", &urdf_, "Write the model's URDF, with the scene's numbers, to this file");
    arguments.add("--mjcf", &mjcf_, "The same for a model that reads MJCF");
    arguments.add("--model", &model_, "Which model, if several read such a file");
  }

  int run(Session& session) override {
    if (urdf_.empty() == mjcf_.empty())
      throw InputError("name the file to write, with either --urdf FILE or --mjcf FILE");
    if (!session.arguments().out.empty()) throw InputError("export writes one file and no folder; leave out --out");
    const std::string file = urdf_ + mjcf_;
    std::error_code missing;
    if (std::filesystem::equivalent(file, session.arguments().scene, missing)) {
      throw InputError(file + " is the scene, so it is not overwritten; name a new file to write");
    }
    const ExportOptions options{urdf_.empty() ? RobotFormat::mjcf : RobotFormat::urdf, model_};
    const Exported exported = export_robot(session.scene(), file, options);
    if (exported.written.empty())
      session.warn("the scene changes nothing that the file holds; export the scene.toml that `fit --out` wrote");
    session.warn(exported.warnings);
    session.json()["model"] = exported.model;
    session.json()["written"] = exported.written;
    Rows rows;
    for (const std::string& path : exported.written) rows.push_back({path, brief(session.scene().get(path))});
    if (!rows.empty()) session.table({"changed", "to"}, rows);
    session.paragraph("Wrote " + file);
    return 0;
  }

  std::string urdf_, mjcf_, model_;
};

const Registration<Export> registration("export", "Write a robot's own file with the scene's numbers");

}  // namespace
}  // namespace saltus::cli
