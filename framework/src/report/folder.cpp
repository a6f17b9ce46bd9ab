#include "report/folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "base/incomplete.hpp"
#include "base/write_file.hpp"

namespace saltus::inline report {
namespace {

namespace fs = std::filesystem;

constexpr const char* list_name = ".saltus-written";
constexpr std::string_view staging_prefix = ".saltus-staging-";

int open_folder(const fs::path& folder) {
  return open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

class FolderLock {
 public:
  FolderLock(const fs::path& folder, int how) : handle_(open_folder(folder)), held_(flock(handle_, how) == 0) {}
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() { close(handle_); }

  bool held() const { return held_; }

 private:
  int handle_;
  bool held_;
};

std::string checksum_of(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::vector<char> buffer(1U << 16U);
  boost::crc_32_type crc;
  std::streamsize size = 0;
  while (stream.read(buffer.data(), std::ssize(buffer)).gcount() > 0) {
    crc.process_bytes(buffer.data(), stream.gcount());
    size += stream.gcount();
  }
  return fmt::format("{:08x}-{}", crc.checksum(), size);
}

bool stays_inside(const std::string& name) {
  const fs::path path(name);
  return path.has_filename() && path.is_relative() && name.find('\n') == std::string::npos &&
         std::none_of(path.begin(), path.end(), [](const fs::path& part) { return part.string().starts_with('.'); });
}

}  // namespace

OutputFolder::OutputFolder(fs::path folder) : folder_(std::move(folder)) {
  std::error_code failure;
  created_ = fs::create_directories(folder_, failure);
  if (!failure && access(folder_.c_str(), W_OK | X_OK) != 0) failure = {errno, std::generic_category()};
  if (!failure) return;
  const std::string message = fmt::format("cannot write results into {}: {}", folder_.string(), failure.message());
  if (failure == std::errc::no_space_on_device) throw JobError(message);
  throw InputError(message + "; choose another folder");
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  if (!staging_.empty()) fs::remove_all(staging_, ignored);
  release_staging();
  if (created_) rmdir(folder_.c_str());
}

void OutputFolder::protect(const fs::path& file) {
  std::error_code missing;
  fs::path canonical = fs::canonical(file, missing);
  if (!missing) inputs_.insert(std::move(canonical));
}

std::string OutputFolder::objection(const std::string& name, const Checksums& checksums) const {
  const fs::path file = folder_ / name;
  std::error_code failure;
  const fs::file_status status = fs::symlink_status(file, failure);
  if (status.type() == fs::file_type::not_found) {
    return failure == std::errc::not_a_directory ? "needs a folder where there is a file" : "";
  }
  if (inputs_.contains(fs::canonical(file, failure))) return "is an input of this job";
  if (!fs::is_regular_file(status) || !checksums.contains(name)) return "was not written by saltus";
  return checksums.at(name).contains(checksum_of(file)) ? "" : "has been changed since saltus wrote it";
}

void OutputFolder::check(const std::vector<std::string>& names) const {
  const Checksums checksums = read_list();
  for (const std::string& name : names) {
    const std::string reason = objection(name, checksums);
    if (reason.empty()) continue;
    throw InputError(fmt::format("{} {}, so it is not overwritten; move it, or choose another --out folder",
                                 (folder_ / name).string(), reason));
  }
}

fs::path OutputFolder::staged(const std::string& name) {
  if (!stays_inside(name)) throw InputError(fmt::format("'{}' is no name for a file inside the output folder", name));
  const std::lock_guard lock(staging_mutex_);
  if (staging_.empty()) {
    // Under the folder's lock, so that no other job takes it for abandoned before it has its own.
    const FolderLock folder_lock(folder_ / ".", LOCK_EX);
    remove_abandoned_staging();
    std::string pattern = fs::absolute(folder_ / fmt::format("{}XXXXXX", staging_prefix)).string();
    if (mkdtemp(pattern.data()) == nullptr) {
      throw JobError(fmt::format("cannot write into {}: {}", folder_.string(), std::strerror(errno)));
    }
    staging_ = pattern;
    staging_lock_ = open_folder(staging_);
    flock(staging_lock_, LOCK_EX);
  }
  std::error_code reported_by_writer;
  fs::create_directories((staging_ / name).parent_path(), reported_by_writer);
  return staging_ / name;
}

std::vector<std::string> OutputFolder::staged_names() const {
  std::vector<std::string> names;
  if (staging_.empty()) return names;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(staging_)) {
    if (entry.is_regular_file()) names.push_back(entry.path().lexically_relative(staging_).string());
  }
  std::sort(names.begin(), names.end());
  return names;
}

void OutputFolder::check_staged() {
  try {
    check(staged_names());
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}. This job's results are in {}", error.what(), set_aside("results").string()));
  }
}

bool OutputFolder::would_replace() const {
  return std::ranges::any_of(staged_names(), [&](const std::string& name) {
    std::error_code ignored;
    return fs::exists(fs::symlink_status(folder_ / name, ignored));
  });
}

fs::path OutputFolder::set_aside(const std::string& stem) {
  const FolderLock lock(folder_ / ".", LOCK_EX);
  std::error_code failure;
  fs::path kept;
  for (int number = 1; kept.empty() || fs::exists(fs::symlink_status(kept, failure)); ++number) {
    kept = folder_ / fmt::format("{}-{}", stem, number);
  }
  fs::permissions(staging_, fs::status(folder_, failure).permissions(), failure);
  fs::rename(staging_, kept, failure);
  if (failure) throw JobError(fmt::format("cannot write {}: {}", kept.string(), failure.message()));
  release_staging();
  return kept;
}

void OutputFolder::publish() {
  const FolderLock lock(folder_ / ".", LOCK_EX);
  const std::vector<std::string> names = staged_names();
  Checksums during = read_list();
  Checksums after = during;
  for (const std::string& name : names) {
    after[name] = {checksum_of(staging_ / name)};
    during[name].insert(*after[name].begin());
    fs::create_directories((folder_ / name).parent_path());
  }
  // The last steps that need space, and after them a kill leaves every file on the list.
  write_list(during);
  const auto mark_of = [&](const std::string& prefix) { return folder_ / (prefix + incomplete_mark); };
  for (const std::string& prefix : superseded_) {
    write_file(mark_of(prefix), "saltus was stopped while it replaced these files. Run that command again.\n");
  }
  for (const std::string& name : names) fs::rename(staging_ / name, folder_ / name);
  remove_superseded(names, after);
  for (const std::string& prefix : superseded_) fs::remove(mark_of(prefix));
  superseded_.clear();
  write_list(after);
}

void OutputFolder::remove_superseded(const std::vector<std::string>& fresh, Checksums& checksums) const {
  for (auto entry = checksums.begin(); entry != checksums.end();) {
    const std::string& name = entry->first;
    const bool stale = !std::binary_search(fresh.begin(), fresh.end(), name) &&
                       std::any_of(superseded_.begin(), superseded_.end(),
                                   [&](const std::string& prefix) { return name.starts_with(prefix); });
    if (stale && objection(name, checksums).empty()) {
      fs::remove(folder_ / name);
      entry = checksums.erase(entry);
    } else {
      ++entry;
    }
  }
}

void OutputFolder::remove_abandoned_staging() const {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, ignored)) {
    if (!entry.path().filename().string().starts_with(staging_prefix)) continue;
    if (FolderLock(entry.path(), LOCK_EX | LOCK_NB).held()) fs::remove_all(entry.path(), ignored);
  }
}

void OutputFolder::release_staging() {
  if (staging_lock_ >= 0) close(staging_lock_);
  staging_lock_ = -1;
  staging_.clear();
}

OutputFolder::Checksums OutputFolder::read_list() const {
  Checksums checksums;
  std::error_code missing;
  if (!fs::is_regular_file(folder_ / list_name, missing)) return checksums;
  std::ifstream list(folder_ / list_name);
  for (std::string checksum, name; std::getline(list, checksum, ' ') && std::getline(list, name);) {
    if (stays_inside(name)) checksums[name].insert(checksum);
  }
  return checksums;
}

void OutputFolder::write_list(const Checksums& checksums) const {
  std::string list;
  for (const auto& [name, known] : checksums) {
    for (const std::string& checksum : known) list += fmt::format("{} {}\n", checksum, name);
  }
  write_file(folder_ / list_name, list);
}

std::string file_stem(std::string name) {
  constexpr std::size_t longest = 120;  // Bytes. File systems take 255, and encrypted ones 143.
  if (name.size() > longest) {
    boost::crc_32_type crc;
    crc.process_bytes(name.data(), name.size());
    std::size_t cut = longest - 9;
    while (cut > 0 && (name[cut] & 0xC0) == 0x80) --cut;  // Not inside a letter of UTF-8.
    name = fmt::format("{}-{:08x}", name.substr(0, cut), crc.checksum());
  }
  constexpr std::string_view awkward = "/\\:*?\"<>|";
  for (char& letter : name) {
    if (static_cast<unsigned char>(letter) < ' ' || awkward.find(letter) != std::string_view::npos) letter = '_';
  }
  return name.empty() || name[0] == '.' ? '_' + name : name;
}

}  // namespace saltus::inline report
