// The text of report.html. Every argument is plain text, unless it is said to be markup or JSON.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace saltus::inline report {

class Page {
 public:
  explicit Page(std::string title) : title_(std::move(title)) {}

  void add_heading(const std::string& text);
  void add_note(const std::string& text);
  void add_warning(const std::string& text);
  /// Replaces an earlier one of the same label.
  void add_figure(const std::string& label, const std::string& value);
  /// If there are `times`, a click on a row moves the animation to its time.
  void add_table(const std::string& title, const std::vector<std::string>& header,
                 const std::vector<std::vector<std::string>>& rows, const std::vector<double>& times = {});
  /// Replaces an earlier one of the same file, if it has one. The JSON is from plot_json().
  void add_plot(const std::string& file, const std::string& json);
  void add_image(const std::string& file, const std::string& caption, const std::string& png);
  /// From motion_json().
  void set_motion(std::string json, bool has_shapes);
  void add_file(const std::string& name) { files_.insert(name); }

  std::string html() const;

 private:
  struct Block {
    std::string key, markup;
  };
  static void put(std::vector<Block>& blocks, std::string key, std::string markup);
  static std::string joined(const std::vector<Block>& blocks);
  std::string file_list() const;

  std::string title_, motion_;
  std::vector<Block> figures_, warnings_, blocks_;
  std::set<std::string> files_;
  bool has_plots_ = false, has_shapes_ = false;
};

/// An absolute path in `text` loses its folders, which are no business of whoever gets the page.
std::string without_folders(std::string text);
std::string png_address(const std::string& png);

}  // namespace saltus::inline report
