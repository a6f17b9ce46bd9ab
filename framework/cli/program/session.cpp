#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <mutex>
#include <tuple>

#include "base/ranks.hpp"
#include "command.hpp"
#include "program/terminal.hpp"
#include "scene/inspect.hpp"

namespace saltus::cli {
namespace {

std::atomic<double> first_interrupt{0};

void note_interrupt(int signal) {
  double first = 0;
  if (first_interrupt.compare_exchange_strong(first, Session::now())) {
    constexpr std::string_view notice = "\nsaltus: stopping with what there is so far; Ctrl-C again ends it at once\n";
    if (::isatty(STDERR_FILENO) != 0) std::ignore = ::write(STDERR_FILENO, notice.data(), notice.size());
    return;
  }
  // `timeout` and mpirun pass one Ctrl-C on twice, so only a later one counts as the second. A closed
  // terminal hangs up more than once.
  if (signal == SIGHUP || Session::now() - first < 0.25) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

struct Session::State {
  std::string command;
  CommonArguments arguments;
  std::optional<Scene> scene;
  std::optional<Report> report;
  std::exception_ptr draw_failure;
  std::filesystem::path saved_in;

  double seconds = 0;
  std::mutex warnings_mutex;
  std::vector<std::string> warnings;
  Json json;
  std::string text;
  Rows fields;  ///< Not yet in `text`, since later ones may widen the labels.

  void add_block(const std::string& block) {
    if (!fields.empty()) add_block(align({}, std::exchange(fields, {})));
    if (!block.empty()) text += (text.empty() ? "" : "\n") + block;
  }
};

Session::Session(std::string command, CommonArguments arguments) : state_(std::make_unique<State>()) {
  state_->command = std::move(command);
  state_->arguments = std::move(arguments);
}

Session::~Session() = default;

const CommonArguments& Session::arguments() const { return state_->arguments; }

const Scene& Session::scene() {
  if (!state_->scene) {
    state_->scene = Scene::load(arguments().scene, arguments().load);
    warn(state_->scene->warnings());
    const std::string& command = state_->command;
    if (is_randomized(*state_->scene) && command != "run" && command != "grad" && command != "optimize") {
      warn(command + " takes the scene as it is given, without the draws of [randomize]");
    }
  }
  return *state_->scene;
}

std::vector<std::string> Session::wrt() { return variables_or_default(scene(), arguments().wrt); }

Report* Session::report() {
  if (arguments().out.empty() || rank() != 0) return nullptr;
  const Scene& input = scene();
  if (!state_->report) {
    // Many scenes are called scene.toml, so their folder is what tells them apart.
    const std::filesystem::path file = arguments().scene;
    const std::filesystem::path name =
        file.stem() == "scene" ? file.parent_path().filename() / file.filename() : file.filename();
    for (const auto& recording : arguments().recordings) {
      std::error_code ignored;
      if (!std::filesystem::equivalent(recording, arguments().out, ignored)) continue;
      throw InputError(
          fmt::format("--out {} holds the recordings, and its results would be read as more; choose another folder",
                      arguments().out.string()));
    }
    Report report(arguments().out, fmt::format("saltus {} {}", state_->command, name.string()));
    report.protect(arguments().scene);
    report.protect(input);
    for (const auto& recording : arguments().recordings) report.protect(recording);
    report.reserve({"report.html"});
    state_->report = std::move(report);
  }
  return &*state_->report;
}

void Session::reserve(const std::vector<std::string>& names) {
  if (Report* output = report()) output->reserve(names);
}

void Session::draw(const std::function<void(Report&)>& add) {
  if (state_->draw_failure || report() == nullptr) return;
  try {
    add(*report());
  } catch (const std::exception&) {
    state_->draw_failure = std::current_exception();
  }
}

double Session::now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void Session::add_seconds(double seconds) { state_->seconds += seconds; }

void Session::progress(const std::string& line) {
  if (!arguments().quiet && rank() == 0) show_status(line);
}

void Session::catch_interrupt() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, note_interrupt);
  if (std::signal(SIGHUP, note_interrupt) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // Under nohup.
  std::signal(SIGPIPE, SIG_IGN);  // What ends us also ends a `tee` that takes the warnings, before they are printed.
}

bool Session::interrupted() { return first_interrupt != 0; }

void Session::warn(const std::string& warning) {
  const std::lock_guard lock(state_->warnings_mutex);
  auto& warnings = state_->warnings;
  if (std::find(warnings.begin(), warnings.end(), warning) != warnings.end()) return;
  warnings.push_back(warning);
  if (rank() == 0 && !(arguments().quiet && arguments().json)) print_message("warning: " + warning);
}

void Session::warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) warn(warning);
}

Json& Session::json() { return state_->json; }

void Session::field(const std::string& label, const std::string& value) { state_->fields.push_back({label, value}); }

void Session::table(const std::vector<std::string>& header, const Rows& rows) {
  state_->add_block(align(header, rows));
}

void Session::paragraph(const std::string& text) { state_->add_block(wrap(text)); }

bool Session::save(bool finished) {
  if (!state_->saved_in.empty()) return true;
  draw([&](Report& output) {
    catch_interrupt();  // The renames take a moment, and half of them would mix two results.
    if (!arguments().load.overrides.empty()) {
      output.add_note(fmt::format("Set on the command line: {}", fmt::join(arguments().load.overrides, ", ")));
    }
    for (const std::string& warning : state_->warnings) output.add_warning(warning);
    if (finished) output.write();
    state_->saved_in = finished ? arguments().out : output.write_unfinished();
    if (state_->saved_in == arguments().out) return;
    warn(fmt::format("the job did not finish, so the results in {} are kept, and its own are in {}",
                     arguments().out.string(), state_->saved_in.string()));
  });
  return !state_->saved_in.empty();
}

void Session::finish() {
  if (rank() != 0) return;
  if (save(true)) paragraph("Wrote " + (state_->saved_in / "report.html").string());
  state_->add_block("");
  if (arguments().json) {
    json()["warnings"] = state_->warnings;
    json()["seconds"] = state_->seconds;
    print_text(json_line(json()));
  } else {
    print_text(arguments().quiet ? "" : state_->text);
  }
  if (state_->draw_failure) std::rethrow_exception(state_->draw_failure);
}

}  // namespace saltus::cli
