#include "report/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <saltus/version.hpp>

#include "report/assets.hpp"
#include "report/markup.hpp"

namespace saltus::inline report {
namespace {

constexpr std::size_t most_files_listed = 40;
/// Characters across, beyond which a table takes the whole width of the page.
constexpr std::size_t narrow_table = 64;

constexpr const char* player = R"(<section id="player" class="card">
<div id="screen"></div>
<div id="controls">
<button id="play" type="button">Play</button>
<button id="back" type="button" aria-label="Previous frame">&lsaquo;</button>
<button id="forward" type="button" aria-label="Next frame">&rsaquo;</button>
<div id="track"><div id="ticks"></div><input id="time" type="range" step="1" aria-label="Frame"></div>
<output id="clock"></output>
<select id="speed" aria-label="Speed"></select>
</div>
<div id="options"></div>
<div id="keys"></div>
<form id="adder"><input id="path" list="paths" placeholder="Plot another path" aria-label="Path" autocomplete="off">
<datalist id="paths"></datalist><button>Add plot</button><output id="answer"></output></form>
</section>
)";

std::string markup_of(const std::string& text) { return escape_markup(without_folders(text)); }

std::string script(const char* name, const char* code) {
  return fmt::format("<script id=\"{}\">\n{}</script>\n", name, code);
}

std::string link_to(const std::string& file) {
  std::string address = "./";
  for (const unsigned char letter : file) {
    const bool plain = letter < 128 && (std::isalnum(letter) != 0 || letter == '.' || letter == '/' || letter == '_');
    address += plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
  }
  return fmt::format(R"(<a href="{}">{}</a>)", address, escape_markup(file));
}

bool starts_as_number(const std::string& text) {
  double number = 0;
  return text.empty() || text == "-" ||
         std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
}

}  // namespace

void Page::put(std::vector<Block>& blocks, std::string key, std::string markup) {
  const auto same = std::find_if(blocks.begin(), blocks.end(), [&](const Block& block) { return block.key == key; });
  if (key.empty() || same == blocks.end()) {
    blocks.push_back({std::move(key), std::move(markup)});
  } else {
    same->markup = std::move(markup);
  }
}

std::string Page::joined(const std::vector<Block>& blocks) {
  std::string markup;
  for (const Block& block : blocks) markup += block.markup + '\n';
  return markup;
}

void Page::add_heading(const std::string& text) { put(blocks_, "", "<h2>" + markup_of(text) + "</h2>"); }

void Page::add_note(const std::string& text) { put(blocks_, "", "<p>" + markup_of(text) + "</p>"); }

void Page::add_warning(const std::string& text) {
  put(warnings_, text, R"(<p class="warning">)" + markup_of(text) + "</p>");
}

void Page::add_figure(const std::string& label, const std::string& value) {
  put(figures_, label, fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", markup_of(label), markup_of(value)));
}

void Page::add_table(const std::string& title, const std::vector<std::string>& header,
                     const std::vector<std::vector<std::string>>& rows, const std::vector<double>& times) {
  std::vector<std::size_t> widths;
  for (const std::string& cell : header) widths.push_back(cell.size());
  for (const auto& row : rows) widths.resize(std::max(widths.size(), row.size()));
  std::vector<bool> numeric(widths.size(), true);
  for (const auto& row : rows) {
    for (std::size_t k = 0; k < row.size(); ++k) {
      widths[k] = std::max(widths[k], row[k].size());
      numeric[k] = numeric[k] && starts_as_number(row[k]);
    }
  }
  const auto cells = [&](const std::vector<std::string>& row, const char* tag) {
    std::string markup;
    for (std::size_t k = 0; k < row.size(); ++k) {
      markup += fmt::format("<{0}{1}>{2}</{0}>", tag, numeric[k] ? R"( class="number")" : "", markup_of(row[k]));
    }
    return markup;
  };
  std::string body;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::string seek = i < times.size() ? fmt::format(R"( data-time="{}")", times[i]) : "";
    body += fmt::format("<tr{}>{}</tr>\n", seek, cells(rows[i], "td"));
  }
  std::size_t across = 0;
  for (const std::size_t width : widths) across += width + 3;
  put(blocks_, "",
      fmt::format("<section class=\"card{}\"><h3>{}</h3><div class=\"scroll\"><table><thead><tr>{}</tr></thead>\n"
                  "<tbody>\n{}</tbody></table></div></section>",
                  across > narrow_table ? " wide" : "", markup_of(title), cells(header, "th"), body));
}

void Page::add_plot(const std::string& file, const std::string& json) {
  has_plots_ = true;
  put(blocks_, file,
      fmt::format(R"(<figure class="card plot"><script type="application/json">{}</script>)"
                  "<figcaption>{}</figcaption></figure>",
                  json, file.empty() ? "" : link_to(file)));
}

void Page::set_motion(std::string json, bool has_shapes) {
  motion_ = std::move(json);
  has_shapes_ = has_shapes;
}

void Page::add_image(const std::string& file, const std::string& caption, const std::string& png) {
  put(blocks_, file,
      fmt::format(R"(<figure class="card"><h3>{0}</h3><img alt="{0}" src="{1}"><figcaption>{2}</figcaption></figure>)",
                  markup_of(caption), png_address(png), link_to(file)));
}

std::string Page::file_list() const {
  std::string links;
  std::size_t listed = 0;
  for (const std::string& name : files_) {
    if (name.find('/') != std::string::npos || listed == most_files_listed) continue;
    links += link_to(name) + '\n';
    ++listed;
  }
  if (listed < files_.size()) links += fmt::format("<span>and {} more</span>", files_.size() - listed);
  return links;
}

std::string Page::html() const {
  std::string scripts;
  if (!motion_.empty()) scripts = "<script id=\"motion\" type=\"application/json\">" + motion_ + "</script>\n";
  if (has_shapes_) scripts += script("three", three_script) + script("figures", stage_script);
  if (has_plots_ || !motion_.empty()) scripts += script("chart", chart_script) + script("page", page_script);
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<header><h1>{title}</h1><dl>
{figures}</dl></header>
<noscript><p class="warning">The animation and the plots need JavaScript.</p></noscript>
{warnings}<main>
{player}<div id="blocks">
{blocks}</div></main>
<footer><nav>{files}</nav><p>saltus {version}</p></footer>
{scripts}</body>
</html>
)",
                     fmt::arg("title", markup_of(title_)), fmt::arg("style", page_style),
                     fmt::arg("figures", joined(figures_)), fmt::arg("warnings", joined(warnings_)),
                     fmt::arg("player", motion_.empty() ? "" : player), fmt::arg("blocks", joined(blocks_)),
                     fmt::arg("files", file_list()), fmt::arg("version", version()), fmt::arg("scripts", scripts));
}

std::string without_folders(std::string text) {
  for (std::size_t root = text.find('/'); root != std::string::npos; root = text.find('/', root + 1)) {
    if (root > 0 && std::string_view(" \n'\"`=([,").find(text[root - 1]) == std::string_view::npos) continue;
    std::size_t end = root;
    std::error_code missing;
    for (std::size_t next = text.find('/', end + 1);
         next != std::string::npos && std::filesystem::is_directory(text.substr(root, next - root), missing);
         next = text.find('/', next + 1)) {
      end = next;
    }
    if (end > root) text.erase(root, end + 1 - root);
  }
  return text;
}

std::string png_address(const std::string& png) { return "data:image/png;base64," + base64(png); }

}  // namespace saltus::inline report
