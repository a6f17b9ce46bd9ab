// Picks the command, runs it, and turns its errors into a message and an exit status.
#include <glog/logging.h>

#include <algorithm>
#include <csignal>
#include <saltus/plugin/node.hpp>
#include <saltus/threads.hpp>
#include <saltus/version.hpp>

#include "base/rank_job.hpp"
#include "base/ranks.hpp"
#include "command.hpp"
#include "program/parse.hpp"
#include "program/terminal.hpp"

namespace saltus::cli {

std::vector<CommandEntry>& commands() {
  static std::vector<CommandEntry> entries;
  return entries;
}

namespace {

std::string usage() {
  Rows rows;
  for (const CommandEntry& entry : commands()) rows.push_back({"  " + entry.name, entry.summary});
  std::sort(rows.begin(), rows.end());
  return "Differentiable physics whose gradients through contact are right.\n\n"
         "Usage: saltus COMMAND [ARGUMENTS]\n\n" +
         align({}, rows) +
         "\n'saltus COMMAND --help' lists a command's arguments, and 'saltus --version' the version.\n";
}

const CommandEntry& find_command(const std::string& name) {
  std::vector<std::string> names;
  for (const CommandEntry& entry : commands()) {
    if (entry.name == name) return entry;
    names.push_back(entry.name);
  }
  if (name.starts_with('-')) throw InputError("the command comes first, as in: saltus run scene.toml " + name);
  throw InputError("unknown command '" + name + "'" + suggestion(name, names));
}

int answer(const std::string& text) {
  if (rank() == 0) print_text(text);
  return 0;
}

int dispatch(std::vector<std::string> words) {
  if (words.empty()) throw InputError("no command given\n\n" + usage());
  if (words[0] == "--version") return answer("saltus " + version() + "\n");
  if (words[0] == "help" || words[0] == "--help" || words[0] == "-h") {
    if (words.size() == 1) return answer(usage());
    words = {words[1], "--help"};
  }
  const CommandEntry& entry = find_command(words[0]);
  const std::unique_ptr<Command> command = entry.create();
  const Parsed parsed = parse(entry, *command, {words.begin() + 1, words.end()});
  if (!parsed.help.empty()) return answer(parsed.help);

  if (parsed.common.threads != 0) set_thread_count(parsed.common.threads);
  Session session(entry.name, parsed.common);
  const int status = command->run(session);
  session.finish();
  return status;
}

}  // namespace
}  // namespace saltus::cli

int main(int count, char** words) {
  using namespace saltus;
  // Ceres logs a failed line search, which the optimiser handles and reports in its own words.
  FLAGS_minloglevel = google::GLOG_FATAL;
  // Past a limit on file size, fail as on a full disk: with a message, and the earlier results whole.
  std::signal(SIGXFSZ, SIG_IGN);
  return run_on_ranks(
      [&] {
        return cli::dispatch({words + 1, words + count});
      },
      [](const std::string& message) { cli::print_message("saltus: " + message); });
}
