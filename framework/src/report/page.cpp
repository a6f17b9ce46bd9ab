#include "report/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <saltus/version.hpp>

#include "report/assets.hpp"
#include "report/markup.hpp"

namespace saltus::inline report {
namespace {

constexpr std::size_t most_files_listed = 40;
/// Characters across, beyond which a table takes the whole width of the page.
constexpr std::size_t narrow_table = 64;

constexpr const char* player = R"(<section id="player" class="card wide">
<div id="screen"></div>
<div id="controls">
<button id="play" type="button">Play</button>
<div id="track"><div id="ticks"></div><input id="time" type="range" step="any" aria-label="Time"></div>
<output id="clock"></output>
<select id="speed" aria-label="Speed"></select>
</div>
<div id="options"></div>
<noscript>The animation needs JavaScript.</noscript>
</section>
)";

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

void Page::add_heading(const std::string& text) { put(blocks_, "", "<h2>" + escape_markup(text) + "</h2>"); }

void Page::add_note(const std::string& text) { put(blocks_, "", "<p>" + escape_markup(text) + "</p>"); }

void Page::add_warning(const std::string& text) {
  put(warnings_, text, R"(<p class="warning">)" + escape_markup(text) + "</p>");
}

void Page::add_figure(const std::string& label, const std::string& value) {
  put(figures_, label, fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", escape_markup(label), escape_markup(value)));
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
      markup += fmt::format("<{0}{1}>{2}</{0}>", tag, numeric[k] ? R"( class="number")" : "", escape_markup(row[k]));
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
                  across > narrow_table ? " wide" : "", escape_markup(title), cells(header, "th"), body));
}

void Page::add_plot(const std::string& file, const std::string& svg_markup) {
  put(blocks_, file,
      fmt::format(R"(<figure class="card">{}<figcaption>{}</figcaption></figure>)", svg_markup, link_to(file)));
}

void Page::add_image(const std::string& file, const std::string& caption, const std::string& png) {
  put(blocks_, file,
      fmt::format(R"(<figure class="card"><h3>{0}</h3><img alt="{0}" src="{1}"><figcaption>{2}</figcaption></figure>)",
                  escape_markup(caption), png_address(png), link_to(file)));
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
  const std::string scripts =
      motion_.empty()
          ? ""
          : fmt::format("<script id=\"motion\" type=\"application/json\">{}</script>\n<script>\n{}</script>\n", motion_,
                        page_script);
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
<main>
{warnings}{player}{blocks}</main>
<footer><nav>{files}</nav><p>saltus {version}</p></footer>
{scripts}</body>
</html>
)",
                     fmt::arg("title", escape_markup(title_)), fmt::arg("style", page_style),
                     fmt::arg("figures", joined(figures_)), fmt::arg("warnings", joined(warnings_)),
                     fmt::arg("player", motion_.empty() ? "" : player), fmt::arg("blocks", joined(blocks_)),
                     fmt::arg("files", file_list()), fmt::arg("version", version()), fmt::arg("scripts", scripts));
}

std::string png_address(const std::string& png) { return "data:image/png;base64," + base64(png); }

}  // namespace saltus::inline report
