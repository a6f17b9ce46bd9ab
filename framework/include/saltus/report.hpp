// A job's output folder: its files, and one self-contained report.html that shows them.
#pragma once

#include <filesystem>
#include <memory>
#include <saltus/simulate.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace saltus {

struct Series {
  enum class Style { line, dashed, points, line_and_points, steps };

  std::string label;         ///< For the legend; may be empty.
  std::vector<double> x, y;  ///< An empty x counts from 0. Points that an axis cannot show leave a gap.
  Style style = Style::line;
  int color = -1;  ///< An index into the palette; by default the series' own position.
};

struct Plot {
  std::string title, x_label, y_label;
  std::vector<Series> series;
  bool log_x = false, log_y = false;
  bool equal_scales = false;  ///< For paths in space.
  std::vector<double> marks;  ///< Values of x to mark with a thin line, such as times of impact.
};

/// Collects results, and puts them in the folder all at once with write(). Until then, and if that fails, what the
/// folder held stays whole. It replaces only files that a Report wrote and nobody has changed since, and never a
/// protected one. The page shows the animation first, the rest in the order added, and all text as text.
///
/// A `name` is a file's name in the folder, and may start with a subfolder. Only file() and add_file() may be called
/// on several threads at once. Throws InputError for a file that it may not replace, and JobError if writing fails.
class SALTUS_API Report {
 public:
  /// Creates the folder.
  Report(const std::filesystem::path& folder, std::string title);
  Report(Report&&) noexcept;
  Report& operator=(Report&&) noexcept;
  ~Report();

  /// Marks an input: a file, each `.csv` in a folder, or the files that a scene names.
  void protect(const std::filesystem::path& input);
  void protect(const Scene& scene);
  /// Refuses now, before a long job, what write() would refuse after it.
  void reserve(const std::vector<std::string>& names);
  /// Makes write() remove the files of earlier reports whose names start so, as when a numbered set gets shorter.
  void supersede(std::string prefix);

  void add_heading(std::string text);
  void add_note(std::string text);
  void add_warning(std::string text);
  /// A headline figure, shown at the top.
  void add_figure(std::string label, std::string value);
  void add_table(std::string title, std::vector<std::string> header, std::vector<std::vector<std::string>> rows);
  /// On the page, and as `stem`.svg. Throws InputError if a series' x and y differ in length.
  void add_plot(const std::string& stem, const Plot& plot);
  /// A grid [y][x], y upward, of grey levels from 0 to 1. On the page, and as `stem`.png.
  void add_image(const std::string& stem, std::string caption, const Array& grid);

  /// Simulates the scene and adds all there is to see: the animation, paths.svg, the impacts, the controls, the
  /// energy and trajectory.csv; for a grid, its frames, a GIF and its last frame beside its target. Call it once.
  void add_motion(const Scene& scene);
  /// The same for `after`, with `before` drawn faintly behind it.
  void add_motion(const Scene& before, const Scene& after);
  /// A table, a plot of each long one, and gradient.PATH.npy.
  void add_gradient(const Values& gradient);

  /// scene.toml, with its big arrays. It may name files from file().
  void add_scene(const Scene& scene);
  /// `stem`.npy
  void add_array(const std::string& stem, const Array& array);
  void add_file(const std::string& name, std::string_view contents);
  /// Where to write a file yourself, so that the next write() puts it in the folder as `name`.
  std::filesystem::path file(const std::string& name);

  /// Writes report.html and the files added since the last call. Call it again for each checkpoint of a long job.
  void write();
  /// The same for a job that was cut short, which replaces nothing. If a file is in the way, all go into a new
  /// subfolder, `unfinished-1` or the next free number. Gives the folder that holds them.
  std::filesystem::path write_unfinished();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace saltus
