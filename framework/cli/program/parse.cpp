#include "program/parse.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <saltus/plugin/node.hpp>

#include "program/values.hpp"

namespace saltus::cli {
namespace {

constexpr double most_threads = 1024;

/// CLI11 finds the words; their values are read in values.cpp, whose messages say what is wanted.
class Parser : public Arguments {
 public:
  explicit Parser(const CommandEntry& entry) : app_(entry.summary, "saltus " + entry.name) {
    app_.allow_extras();
    app_.get_formatter()->column_width(26);
    app_.get_formatter()->label("REQUIRED", "");
    app_.set_help_flag("-h,--help", "Show this help");
  }

  void scene() override {
    option("SCENE", "", "The scene, a TOML file", [this](Text text) { common_.scene = text; })->required();
    repeatable(option("--set", "PATH=VALUE", "Override a value of the scene; may be repeated",
                      [this](Text text) { common_.load.overrides.push_back(text); }));
    option("--out", "DIR", "Write the results and report.html into this folder", [this](Text text) {
      if (text.empty()) throw InputError("--out takes the name of a folder");
      common_.out = text;
    });
    option("--seed", "N", "Seed of all random choices (default 0)",
           [this](Text text) { common_.seed = read_integer("--seed", text, non_negative); });
  }

  void recordings() override {
    all_that_remain(option("CSV", "", "Recordings; a folder stands for each .csv in it",
                           [this](Text text) { common_.recordings.emplace_back(text); }));
  }

  void wrt() override {
    repeatable(option("--wrt", "P,Q", "The paths to vary; * stands for any word (default: [optimize] variables)",
                      [this](Text text) { read_paths(text, common_.wrt); }));
  }

  void mode() override {
    option("--mode", "MODE", "How to differentiate: auto (default), reverse, forward or finite",
           [this](Text text) { common_.gradient.mode = read_mode(text); });
  }

  void memory() override {
    option("--memory", "SIZE", "What reverse mode may hold, such as 300MB (default 1GiB)",
           [this](Text text) { common_.gradient.memory = read_memory(text); });
  }

  void add(const std::string& name, Target target, const std::string& help, const Range& range) override {
    if (bool** flag = std::get_if<bool*>(&target)) {
      app_.add_flag_callback(
          name, [place = *flag] { *place = true; }, help);
      return;
    }
    const bool positional = !name.starts_with('-');
    const char* kind = positional ? "" : std::visit([](auto* place) { return placeholder(place); }, target);
    CLI::Option* added = option(name, kind, help, [=](Text text) {
      std::visit([&](auto* place) { store(*place, name, text, range); }, target);
    });
    if (positional) added->required();
    if (std::holds_alternative<std::vector<std::string>*>(target)) (positional ? all_that_remain : repeatable)(added);
  }

  void require(const std::string& name) override { app_.get_option(name)->required(); }

  Parsed read(const std::vector<std::string>& words) {
    add_universal();
    try {
      app_.parse(std::vector<std::string>(words.rbegin(), words.rend()));
    } catch (const CLI::CallForHelp&) {
      return {.help = app_.help()};
    } catch (const CLI::ParseError& error) {
      refuse_unknown();
      refuse_name_without_kind();
      throw InputError(error.what() + ("; see '" + app_.get_name() + " --help'"));
    }
    refuse_unknown();
    return {.common = common_};
  }

 private:
  using Text = const std::string&;

  static const char* placeholder(const void*) { return "TEXT"; }
  static const char* placeholder(long*) { return "N"; }
  static const char* placeholder(double*) { return "X"; }
  template <class Number>
  static const char* placeholder(std::optional<Number>*) {
    return placeholder(static_cast<Number*>(nullptr));
  }

  static void store(bool& place, Text, Text, const Range&) { place = true; }
  static void store(long& place, Text name, Text text, const Range& range) { place = read_integer(name, text, range); }
  static void store(double& place, Text name, Text text, const Range& range) { place = read_number(name, text, range); }
  static void store(std::string& place, Text, Text text, const Range&) { place = text; }
  static void store(std::vector<std::string>& place, Text, Text text, const Range&) { place.push_back(text); }
  template <class Number>
  static void store(std::optional<Number>& place, Text name, Text text, const Range& range) {
    store(place.emplace(), name, text, range);
  }

  static void repeatable(CLI::Option* added) { added->take_all(); }
  static void all_that_remain(CLI::Option* added) {
    added->expected(1, -1)->allow_extra_args()->take_all()->required();
  }

  CLI::Option* option(Text name, Text kind, Text help, const std::function<void(Text)>& take) {
    const CLI::callback_t take_each = [take](const CLI::results_t& texts) {
      for (Text text : texts) take(text);
      return true;
    };
    return app_.add_option(name, take_each, help, false)->type_name(kind)->take_last();
  }

  void add_universal() {
    add("--json", &common_.json, "Print the result as one JSON object", {});
    add("--quiet", &common_.quiet, "Print no table and no progress", {});
    option("--threads", "N", "Threads to use (default: one for each core); results do not depend on it",
           [this](Text text) {
             common_.threads = static_cast<int>(read_integer("--threads", text, {.lower = 0, .upper = most_threads}));
           });
    repeatable(option("--plugin-path", "DIR", "Also look for plugins here; may be repeated",
                      [this](Text text) { common_.load.plugin_paths.emplace_back(text); }));
  }

  void refuse_unknown() const {
    std::vector<std::string> left = app_.remaining();
    std::erase(left, "--");
    for (Text word : left) {
      if (!word.starts_with('-')) continue;
      std::vector<std::string> known;
      for (const CLI::Option* declared : app_.get_options()) {
        if (declared->nonpositional()) known.push_back(declared->get_name());
      }
      const std::string name = word.substr(0, word.find('='));
      throw InputError("'" + app_.get_name() + "' has no option " + name + suggestion(name, known));
    }
    if (left.empty()) return;
    throw InputError("unexpected argument '" + left.front() + "'; put quotes round a value that has spaces, or see '" +
                     app_.get_name() + " --help'");
  }

  /// A lone word fills KIND, so CLI11 would ask for the NAME that the user has just given.
  void refuse_name_without_kind() const {
    const CLI::Option* kind = app_.get_option_no_throw("KIND");
    if (kind == nullptr || kind->count() != 1 || app_.count("NAME") > 0) return;
    Text word = kind->results().front();
    if (word == "contact" || word == "integrator" || word == "loss" || word == "model") return;
    throw InputError("KIND is missing: put " + kind->get_description() + " before the name, as in: " + app_.get_name() +
                     " contact " + word);
  }

  CLI::App app_;
  CommonArguments common_;
};

}  // namespace

Parsed parse(const CommandEntry& entry, Command& command, const std::vector<std::string>& words) {
  Parser parser(entry);
  command.declare(parser);
  return parser.read(words);
}

}  // namespace saltus::cli
