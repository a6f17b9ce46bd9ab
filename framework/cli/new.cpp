#include "command.hpp"
#include "program/project.hpp"

namespace saltus::cli {
namespace {

class New : public Command {
  void declare(Arguments& arguments) override {
    arguments.add("KIND", &kind_, "contact, integrator, loss or model");
    arguments.add("NAME", &name_, "the plugin's name in scenes, and the folder to write");
    arguments.add("--force-law", &force_law_, "For a contact: a force law, in place of an impulse law");
  }

  int run(Session& session) override {
    for (const std::filesystem::path& file : new_project(kind_, name_, force_law_)) {
      session.json()["files"].push_back(file.string());
      session.field("wrote", file.string());
    }
    session.paragraph("Next:\n  cd " + name_ +
                      "\n  cmake -B build && cmake --build build\n  saltus grad scene.toml --plugin-path build");
    return 0;
  }

  std::string kind_, name_;
  bool force_law_ = false;
};

const Registration<New> registration("new", "Write a plugin project");

}  // namespace
}  // namespace saltus::cli
