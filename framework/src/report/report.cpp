#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <mutex>
#include <saltus/plugin/files.hpp>
#include <saltus/report.hpp>

#include "base/write_file.hpp"
#include "formats/abridged.hpp"
#include "formats/document/document.hpp"
#include "formats/image.hpp"
#include "formats/npy.hpp"
#include "report/file_names.hpp"
#include "report/folder.hpp"
#include "report/motion.hpp"
#include "report/page.hpp"
#include "report/page_data.hpp"
#include "report/svg.hpp"
#include "scene/inspect.hpp"

namespace saltus {
namespace {

namespace fs = std::filesystem;

constexpr const char* scene_name = "scene.toml";
constexpr std::size_t shortest_plotted = 10;
constexpr std::size_t most_columns_plotted = 8;

/// Any text of a scene may name a file; only the plugin that reads it knows.
void protect_named_files(const Node& node, OutputFolder& folder) {
  if (node.kind == Node::Kind::text) folder.protect(file_named(node));
  for (const Node& item : node.items) protect_named_files(item, folder);
}

/// A scene is saved one folder below its final place, so each name that leads out of there has one "../" too many.
void move_up(const fs::path& scene_file) {
  std::string toml = read_bytes(scene_file);
  for (std::size_t at = toml.find("../", 1); at != std::string::npos; at = toml.find("../", at + 1)) {
    if (toml[at - 1] == '"' || toml[at - 1] == '\'') toml.erase(at, 3);
  }
  write_file(scene_file, toml);
}

Plot plot_of_gradient(const std::string& path, const Array& value) {
  const std::size_t width = value.size() / value.shape[0];
  Plot plot{.title = "Gradient by " + path, .x_label = "index", .y_label = "derivative of the loss"};
  for (std::size_t k = 0; k < width; ++k) {
    plot.series.push_back({.label = width == 1 ? "" : std::to_string(k), .y = column(value, k)});
  }
  return plot;
}

}  // namespace

struct Report::Impl {
  Impl(const fs::path& path, std::string title) : folder(path), page(std::move(title)) {}

  void add_motion(Report& report, const Scene* before, const Scene& after) {
    const DrawnMotion motion = record_motion(before, after);
    if (motion.has_shapes()) {
      page.add_figure("impacts", std::to_string(motion.after.result.impacts.size()));
      report.add_file("paths.svg", paths_svg(motion));
    }
    page.add_figure("steps", fmt::format("{} in {:g} s", after.steps(), after.duration()));
    const std::vector<Film> films = add_grids(motion, report, names);
    add_histories(motion, report, page, names);
    if (motion.has_shapes() || !films.empty()) page.set_motion(motion_json(motion, films), motion.has_shapes());
  }

  FileNames names;
  OutputFolder folder;
  Page page;
  std::mutex files_mutex;
  bool scene_waits = false;
};

Report::Report(const fs::path& folder, std::string title) : impl_(std::make_unique<Impl>(folder, std::move(title))) {}
Report::Report(Report&&) noexcept = default;
Report& Report::operator=(Report&&) noexcept = default;
Report::~Report() = default;

void Report::protect(const fs::path& input) {
  impl_->folder.protect(input);
  std::error_code no_folder;
  for (const fs::directory_entry& entry : fs::directory_iterator(input, no_folder)) {
    if (boost::iequals(entry.path().extension().string(), ".csv")) impl_->folder.protect(entry.path());
  }
}

void Report::protect(const Scene& scene) { protect_named_files(document(scene), impl_->folder); }
void Report::reserve(const std::vector<std::string>& names) { impl_->folder.check(names); }
void Report::supersede(std::string prefix) { impl_->folder.supersede(std::move(prefix)); }

void Report::add_heading(std::string text) { impl_->page.add_heading(text); }
void Report::add_note(std::string text) { impl_->page.add_note(text); }
void Report::add_warning(std::string text) { impl_->page.add_warning(text); }
void Report::add_figure(std::string label, std::string value) { impl_->page.add_figure(label, value); }

void Report::add_table(std::string title, std::vector<std::string> header, std::vector<std::vector<std::string>> rows) {
  impl_->page.add_table(title, header, rows);
}

void Report::add_plot(const std::string& stem, const Plot& plot) {
  const std::string name = impl_->names.stem_of(stem) + ".svg";
  add_file(name, to_svg(plot));
  impl_->page.add_plot(name, plot_json(plot));
}

void Report::add_image(const std::string& stem, std::string caption, const Array& grid) {
  const std::string name = impl_->names.stem_of(stem) + ".png";
  const std::string png = to_png(grid);
  add_file(name, png);
  impl_->page.add_image(name, caption, png);
}

void Report::add_motion(const Scene& scene) { impl_->add_motion(*this, nullptr, scene); }
void Report::add_motion(const Scene& before, const Scene& after) { impl_->add_motion(*this, &before, after); }

void Report::add_gradient(const Values& gradient) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& [path, value] : gradient) rows.push_back({path, abridged(value)});
  add_table("Gradient", {"by", "derivative of the loss"}, rows);
  for (const auto& [path, value] : gradient) {
    add_array("gradient." + path, value);
    if (value.shape.empty() || value.shape[0] < shortest_plotted) continue;
    if (value.size() / value.shape[0] <= most_columns_plotted)
      add_plot("gradient." + path, plot_of_gradient(path, value));
  }
}

void Report::add_scene(const Scene& scene) {
  scene.save(file(scene_name));
  impl_->scene_waits = true;
}

void Report::add_array(const std::string& stem, const Array& array) {
  add_file(impl_->names.stem_of(stem) + ".npy", to_npy(array));
}

void Report::add_file(const std::string& name, std::string_view contents) { write_file(file(name), contents); }

fs::path Report::file(const std::string& name) {
  fs::path staged = impl_->folder.staged(name);
  const std::lock_guard lock(impl_->files_mutex);
  impl_->page.add_file(name);
  return staged;
}

void Report::write() {
  try {
    write_file(impl_->folder.staged("report.html"), impl_->page.html());
    const bool has_scene = std::exchange(impl_->scene_waits, false);
    impl_->folder.check_staged();
    if (has_scene) move_up(impl_->folder.staged(scene_name));
    impl_->folder.publish();
  } catch (const fs::filesystem_error& error) {
    throw JobError(fmt::format("cannot write {}: {}", error.path1().string(), error.code().message()));
  }
}

fs::path Report::write_unfinished() {
  write_file(impl_->folder.staged("report.html"), impl_->page.html());
  if (impl_->folder.would_replace()) {
    impl_->scene_waits = false;
    return impl_->folder.set_aside("unfinished");
  }
  write();
  return impl_->folder.path();
}

}  // namespace saltus
