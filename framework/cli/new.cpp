#include <saltus/sdk/project.hpp>

#include "command.hpp"

namespace saltus::cli {
namespace {

class New : public Command {
  void declare(Arguments& arguments) override {
    arguments.add("KIND", &kind_, "contact, integrator, loss or model");
    arguments.add("NAME", &name_, "the plugin's name in scenes, and the folder to write");
  }

  int run(Session& session) override {
    for (const std::filesystem::path& file : new_project(kind_, name_)) {
      session.json()["files"].push_back(file.string());
      session.field("wrote", file.string());
    }
    session.paragraph("Next:\n  cd " + name_ +
                      "\n  cmake -B build && cmake --build build\n  saltus grad scene.toml --plugin-path build");
    return 0;
  }

  std::string kind_, name_;
};

const Registration<New> registration("new", "Write a plugin project");

}  // namespace
}  // namespace saltus::cli
