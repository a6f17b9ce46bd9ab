#include "mjcf/compiled.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <pugixml.hpp>
#include <saltus/plugin/files.hpp>

namespace saltus::multibody {
namespace {

namespace fs = std::filesystem;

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

/// `go1.xml:12: <mesh file="hip.stl">`, for the first element of `file` or of those that it includes which names
/// `asset`. MuJoCo notes no line in an included file.
std::string mention_of(const fs::path& asset, const fs::path& file, const fs::path& main_folder) {
  const std::string xml = read_text(file, largest_mjcf);
  pugi::xml_document document;
  document.load_buffer(xml.data(), xml.size(), pugi::parse_default, pugi::encoding_utf8);
  std::string found;
  document.find_node([&](pugi::xml_node element) {
    const fs::path written = element.attribute("file").value();
    if (written.empty()) return false;
    if (std::string_view(element.name()) == "include") {
      const fs::path folder = fs::exists(main_folder / written) ? main_folder : file.parent_path();
      if (fs::is_regular_file(folder / written)) found = mention_of(asset, folder / written, main_folder);
    } else if (written.filename() == asset.filename() &&
               (written.string().starts_with("..") || asset.string().ends_with(written.lexically_normal().string()))) {
      const auto line = 1 + std::count(xml.begin(), xml.begin() + element.offset_debug(), '\n');
      found = fmt::format("{}:{}: <{} file=\"{}\">", file.string(), line, element.name(), written.string());
    }
    return !found.empty();
  });
  return found;
}

/// For a mesh or a texture that it cannot open, MuJoCo names neither the element nor the cause.
std::string compiler_error(mjSpec* spec, const fs::path& file) {
  constexpr std::string_view opening = "Error opening file '";
  const std::string error = on_one_line(mjs_getError(spec));
  const std::size_t at = error.find(opening), first = at + opening.size();
  if (at == std::string::npos) return fmt::format("{}: {}", file.string(), error);
  const fs::path asset = (file.parent_path() / error.substr(first, error.rfind('\'') - first)).lexically_normal();
  const std::string mention = mention_of(asset, file, file.parent_path());
  std::error_code unused;
  return fmt::format("{}: {} {}; correct the name, or the `meshdir` or `texturedir` of <compiler>",
                     mention.empty() ? file.string() : mention, asset.string(),
                     fs::exists(asset, unused) ? "cannot be read" : "does not exist");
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
  if (!spec_) throw InputError(fmt::format("{}: {}", file_, on_one_line(error.data())));
  model_.reset(mj_compile(spec_.get(), &files));
  if (!model_) throw InputError(compiler_error(spec_.get(), file));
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
    if (mjs_getId(element) != id) continue;
    if (const std::string line = line_of(element); !line.empty() && line != "line 0") return place + ", " + line;
  }
  return place;
}

void CompiledMjcf::refuse(mjtObj type, int id, const std::string& feature, const std::string& advice) const {
  throw InputError(
      fmt::format("{}: {} would change the motion, and saltus does not have it; {}", where(type, id), feature, advice));
}

}  // namespace saltus::multibody
