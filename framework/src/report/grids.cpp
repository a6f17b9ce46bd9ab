// The pictures and files of states that are grids.
#include <fmt/format.h>

#include <algorithm>
#include <saltus/threads.hpp>

#include "formats/image.hpp"
#include "report/gif.hpp"
#include "report/motion.hpp"

namespace saltus::inline report {
namespace {

/// Of one film in the page. A larger one shows fewer of its frames.
constexpr std::size_t film_bytes = 1'500'000;

bool is_picture(const Extents& shape) { return shape.size() == 2 || (shape.size() == 3 && shape[2] == 3); }

std::vector<Array> frames_of(const Array& rows) {
  const Extents shape(rows.shape.begin() + 1, rows.shape.end());
  const auto size = static_cast<std::ptrdiff_t>(element_count(shape));
  std::vector<Array> frames;
  for (auto row = rows.data.begin(); row != rows.data.end(); row += size) {
    frames.emplace_back(shape, std::vector<double>(row, row + size));
  }
  return frames;
}

Array dimmed(Array picture, double white) {
  for (double& level : picture.data) level /= white;
  return picture;
}

Film film_of(std::string caption, const std::vector<double>& time, const std::vector<Array>& pictures) {
  Film film{std::move(caption), time, std::vector<std::string>(pictures.size())};
  parallel_for(pictures.size(), [&](std::size_t k) { film.frames[k] = to_png(pictures[k]); });
  return film;
}

Film thinned(const Film& film) {
  std::size_t bytes = 0;
  for (const std::string& frame : film.frames) bytes += frame.size();
  const std::size_t stride = bytes / film_bytes + 1;
  Film thin{film.caption};
  for (std::size_t k = 0; k < film.frames.size(); ++k) {
    if (k % stride != 0 && k + 1 != film.frames.size()) continue;
    thin.time.push_back(film.time[k]);
    thin.frames.push_back(film.frames[k]);
  }
  return thin;
}

/// Two pictures of one shape, with a white line between them.
Array side_by_side(const Array& left, const Array& right) {
  const auto row = static_cast<std::ptrdiff_t>(left.size() / left.shape[0]);
  Array both{left.shape, {}};
  both.shape[1] = 2 * left.shape[1] + 1;
  for (std::ptrdiff_t start = 0; start < std::ssize(left.data); start += row) {
    both.data.insert(both.data.end(), left.data.begin() + start, left.data.begin() + start + row);
    both.data.insert(both.data.end(), row / left.shape[1], 1.0);
    both.data.insert(both.data.end(), right.data.begin() + start, right.data.begin() + start + row);
  }
  return both;
}

void add_pictures(const DrawnMotion& motion, const std::string& path, const std::string& stem, Report& report,
                  std::vector<Film>& films) {
  const Trajectory& trajectory = motion.after.result.trajectory;
  std::vector<Array> pictures = frames_of(trajectory.values.at(path));
  const double white = std::max(1.0, *std::max_element(pictures[0].data.begin(), pictures[0].data.end()));
  const auto dim_all = [white](std::vector<Array>& all) {
    for (Array& picture : all) picture = dimmed(std::move(picture), white);
  };
  dim_all(pictures);

  if (motion.before && motion.before->result.trajectory.values.contains(path)) {
    std::vector<Array> before = frames_of(motion.before->result.trajectory.values.at(path));
    dim_all(before);
    films.push_back(thinned(film_of(path + ", before", motion.before->result.trajectory.time, before)));
  }
  const Film film = film_of(motion.before ? path + ", after" : path, trajectory.time, pictures);
  films.push_back(thinned(film));
  report.supersede("frames/" + stem + ".");
  for (std::size_t k = 0; k < film.frames.size(); ++k) {
    report.add_file(fmt::format("frames/{}.{:03}.png", stem, k), film.frames[k]);
  }
  report.add_file(stem + ".gif", to_gif(pictures));
  report.add_file(stem + ".final.png", film.frames.back());

  for (const DrawnMotion::LossView& loss : motion.losses) {
    if (loss.of != path || !loss.is_target || loss.levels[0].shape != pictures.back().shape) continue;
    const Array wanted = dimmed(loss.levels[0], white);
    films.push_back(film_of("target", {0.0}, {wanted}));
    report.add_image(path + ".target", path + " at the end, and its target", side_by_side(pictures.back(), wanted));
  }
}

}  // namespace

std::vector<Film> add_grids(const DrawnMotion& motion, Report& report, FileNames& names) {
  std::vector<Film> films;
  for (const auto& [path, rows] : motion.after.result.trajectory.values) {
    const Quantity& quantity = motion.paths.at(path).quantity;
    if (quantity.layout != Layout::grid || quantity.role != Quantity::Role::state) continue;
    report.add_array(path, motion.scene.get(path));
    report.add_array(path + ".final", motion.after.result.final.at(path));
    if (is_picture(quantity.shape_in_time)) add_pictures(motion, path, names.stem_of(path), report, films);
  }
  return films;
}

}  // namespace saltus::inline report
