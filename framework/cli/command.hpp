// What a command is written on. Each has one file in this folder, which registers it; run.cpp is the shortest.
//
// A command declares its arguments, calls the library, and hands the result to its Session, which prints either the
// JSON or the text. It reports failure by throwing: InputError gives exit status 2, and any other error 1.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <saltus/randomize.hpp>
#include <saltus/report.hpp>
#include <saltus/simulate.hpp>
#include <string>
#include <variant>
#include <vector>

#include "json.hpp"

namespace saltus::cli {

/// The arguments that several commands share. --json, --quiet, --threads and --plugin-path are always there.
struct CommonArguments {
  std::filesystem::path scene;
  std::vector<std::filesystem::path> recordings;
  LoadOptions load;  ///< --set, --plugin-path
  std::vector<std::string> wrt;
  GradientOptions gradient;  ///< --mode, --memory
  std::filesystem::path out;
  unsigned long seed = 0;
  int threads = 0;
  bool json = false;
  bool quiet = false;
};

/// What a command takes. Positional arguments come in the order declared, and all are required.
class Arguments {
 public:
  using Target = std::variant<bool*, long*, double*, std::string*, std::optional<long>*, std::optional<double>*,
                              std::vector<std::string>*>;

  virtual ~Arguments() = default;

  virtual void scene() = 0;       ///< SCENE, --set, --out and --seed
  virtual void recordings() = 0;  ///< CSV...
  virtual void wrt() = 0;         ///< --wrt P,Q
  virtual void mode() = 0;        ///< --mode
  virtual void memory() = 0;      ///< --memory

  /// "--count" is an option and "NAME" a positional argument. A bool is a flag, and a vector may be repeated. The
  /// target, a member of the command, keeps its value if the option is not given. A number must be in `range`.
  virtual void add(const std::string& name, Target target, const std::string& help, const Range& range = {}) = 0;
  /// Makes an option that is declared, such as "--out", required.
  virtual void require(const std::string& name) = 0;
};

using Rows = std::vector<std::vector<std::string>>;

/// One run of a command. Under mpirun every rank has one, and only the first prints and writes.
class Session {
 public:
  Session(std::string command, CommonArguments arguments);
  ~Session();

  const CommonArguments& arguments() const;
  /// SCENE with --set applied, loaded on first use. Its warnings are passed on.
  const Scene& scene();
  /// --wrt, or else the scene's `[optimize] variables`. Throws InputError if there are neither.
  std::vector<std::string> wrt();
  /// Refuses now, before a long job, an --out folder in which these files may not be written.
  void reserve(const std::vector<std::string>& names = {});
  /// Adds to the --out folder, which the program writes when run() returns. It does nothing without --out, and on all
  /// ranks but the first. If it fails, the result is still printed, and the folder stays as it was.
  void draw(const std::function<void(Report&)>& add);

  /// Writes the --out folder now, with the warnings so far, and tells if it did. What is not `finished` replaces no
  /// earlier result, and goes into a subfolder if it would.
  bool save(bool finished);

  /// Runs the computation and returns its result. The time taken is added to the JSON's `seconds`.
  template <class Job>
  auto timed(Job&& job) {
    const double start = now();
    auto result = job();
    add_seconds(now() - start);
    return result;
  }
  static double now();  ///< s, on a steady clock.
  void add_seconds(double seconds);

  /// Replaces the status line, if standard error is a terminal. Cheap, and safe on any thread.
  void progress(const std::string& line);
  /// From now on Ctrl-C, SIGTERM or SIGHUP only makes interrupted() true; a second Ctrl-C or SIGTERM ends the program
  /// at once.
  void catch_interrupt();
  static bool interrupted();

  /// Each distinct warning goes to standard error, to the JSON's `warnings` and into the report.
  void warn(const std::string& warning);
  void warn(const std::vector<std::string>& warnings);

  /// The JSON result. `warnings` and `seconds` are added at the end.
  Json& json();
  /// Text for a person, printed at the end unless --json is given. Successive fields line up.
  void field(const std::string& label, const std::string& value);
  void table(const std::vector<std::string>& header, const Rows& rows);
  void paragraph(const std::string& text);
  /// What `run` gives: `loss`, `final` and `impacts` (and `gradient` if it has one) as JSON and as text, and the
  /// warnings.
  void show(const Result& result);
  /// Nothing for a scene without `[randomize]`.
  void show(const Spread& spread);

  /// Called by the program after the command: writes the report and prints.
  void finish();

 private:
  Report* report();

  struct State;
  std::unique_ptr<State> state_;
};

/// `loss`, `final`, `impacts`, and `gradient` if the result has one.
Json to_json(const Result& result);
/// Six digits for a person; of a long array only its start, shape and norm.
std::string brief(const Array& value);

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Arguments& arguments) = 0;
  /// Returns the exit status: 0, or 1 if the job gave a result that is a failure.
  virtual int run(Session& session) = 0;
};

struct CommandEntry {
  std::string name, summary;
  std::function<std::unique_ptr<Command>()> create;
};
std::vector<CommandEntry>& commands();

/// const Registration<Run> registration("run", "Simulate a scene");
template <class C>
struct Registration {
  Registration(const char* name, const char* summary) {
    commands().push_back({name, summary, [] { return std::make_unique<C>(); }});
  }
};

}  // namespace saltus::cli
