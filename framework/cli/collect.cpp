#include <fmt/format.h>
#include <fmt/ranges.h>

#include <saltus/learn.hpp>

#include "command.hpp"

namespace saltus::cli {
namespace {

class Collect : public Command {
  void declare(Arguments& arguments) override {
    arguments.scene();
    arguments.add("--count", &count_, "How many rollouts to make", {.lower = 1});
    arguments.require("--count");
    arguments.require("--out");
  }

  int run(Session& session) override {
    const Scene& scene = session.scene();
    session.reserve();
    const auto show = [&](const Progress& now) { session.progress(fmt::format("rollout {} of {}", now.done, count_)); };
    const CollectOptions options{.count = count_, .seed = session.arguments().seed, .monitor = {show}};
    const Collection collection = session.timed([&] { return collect(scene, options); });
    session.warn(collection.warnings);
    session.draw([&](Report& report) { add_collection(report, scene, collection); });

    const Recording& first = collection.recordings.front();
    std::vector<std::string> paths;
    for (const auto& [path, values] : first.values) paths.push_back(path);
    session.json()["count"] = count_;
    session.json()["rows"] = first.time.size();
    session.json()["paths"] = paths;
    session.field("rollouts", fmt::format("{}, of {} rows each", count_, first.time.size()));
    session.field("recorded", paths.size() <= 8 ? fmt::format("{}", fmt::join(paths, ", "))
                                                : fmt::format("{} paths", paths.size()));
    return 0;
  }

  long count_ = 0;
};

const Registration<Collect> registration("collect", "Write seeded random rollouts as recordings");

}  // namespace
}  // namespace saltus::cli
