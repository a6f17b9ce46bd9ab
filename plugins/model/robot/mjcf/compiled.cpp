#include "mjcf/compiled.hpp"

#include <fmt/format.h>

#include <array>
#include <mutex>
#include <saltus/plugin/files.hpp>

namespace saltus::multibody {
namespace {

constexpr std::size_t largest_mjcf = std::size_t{32} << 20U;  // Bytes.

/// While it lives, MuJoCo prints nothing and writes no MUJOCO_LOG.TXT. The compiler reports through its spec.
class Silence {
 public:
  Silence() = default;
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;
  ~Silence() { mju_setLogConfig(before_); }

 private:
  static mjLogConfig exchange_config() {
    const mjLogConfig before = mju_getLogConfig();
    mju_setLogConfig({});
    return before;
  }

  static inline std::mutex mutex;
  std::lock_guard<std::mutex> lock_{mutex};
  mjLogConfig before_ = exchange_config();
};

/// MuJoCo's messages run over several lines.
std::string on_one_line(std::string_view message) {
  std::string line;
  for (const char c : message.substr(0, message.find_last_not_of("\n ") + 1)) {
    if (c != '\n') {
      line += c;
    } else if (!line.ends_with(' ')) {
      line += line.ends_with(':') ? " " : "; ";
    }
  }
  return line;
}

/// "line 12", if MuJoCo has noted one.
std::string line_of(mjsElement* element) {
  const auto info = [](const auto* part) { return std::string(mjs_getString(part->info)); };
  switch (element->elemtype) {
    case mjOBJ_JOINT:
      return info(mjs_asJoint(element));
    case mjOBJ_GEOM:
      return info(mjs_asGeom(element));
    case mjOBJ_PAIR:
      return info(mjs_asPair(element));
    case mjOBJ_TENDON:
      return info(mjs_asTendon(element));
    case mjOBJ_EQUALITY:
      return info(mjs_asEquality(element));
    case mjOBJ_ACTUATOR:
      return info(mjs_asActuator(element));
    case mjOBJ_FLEX:
      return info(mjs_asFlex(element));
    default:
      return {};
  }
}

}  // namespace

CompiledMjcf::CompiledMjcf(const std::filesystem::path& file) : file_(file.string()) {
  const std::string xml = read_text(file, largest_mjcf);
  const Silence silence;
  // Given as text, so that it is read whatever its encoding; files that it names are still looked up beside it.
  mjVFS files;
  mj_defaultVFS(&files);
  const std::unique_ptr<mjVFS, decltype(&mj_deleteVFS)> owner(&files, mj_deleteVFS);
  const std::string path = std::filesystem::absolute(file).lexically_normal().string();
  mj_addBufferVFS(&files, path.c_str(), xml.data(), static_cast<int>(xml.size()));

  std::array<char, 2000> error{};
  spec_.reset(mj_parseXML(path.c_str(), &files, error.data(), error.size()));
  if (spec_) model_.reset(mj_compile(spec_.get(), &files));
  if (!model_)
    throw InputError(fmt::format("{}: {}", file_, on_one_line(spec_ ? mjs_getError(spec_.get()) : error.data())));
  for (int k = 0; k < mjs_numWarnings(spec_.get()); ++k)
    warnings_.push_back(fmt::format("{}: {}", file_, on_one_line(mjs_getWarning(spec_.get(), k))));
}

std::string CompiledMjcf::name(mjtObj type, int id) const {
  const char* text = mj_id2name(model_.get(), type, id);
  return text == nullptr ? "" : text;
}

std::string CompiledMjcf::where(mjtObj type, int id) const {
  if (type == mjOBJ_UNKNOWN) return file_;
  const std::string own = name(type, id);
  const std::string place =
      fmt::format("{}: {} {}", file_, mju_type2Str(type), own.empty() ? std::to_string(id) : "'" + own + "'");
  for (mjsElement* element = mjs_firstElement(spec_.get(), type); element != nullptr;
       element = mjs_nextElement(spec_.get(), element)) {
    if (mjs_getId(element) == id && !line_of(element).empty()) return place + ", " + line_of(element);
  }
  return place;
}

void CompiledMjcf::refuse(mjtObj type, int id, const std::string& feature, const std::string& advice) const {
  throw InputError(
      fmt::format("{}: {} would change the motion, and saltus does not have it; {}", where(type, id), feature, advice));
}

}  // namespace saltus::multibody
