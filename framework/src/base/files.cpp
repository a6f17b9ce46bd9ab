#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <saltus/plugin/files.hpp>
#include <system_error>
#include <utility>

#include "base/write_file.hpp"

namespace saltus {
namespace {

namespace fs = std::filesystem;

class OpenFile {
 public:
  OpenFile(const fs::path& file, int flags) : handle_(::open(file.c_str(), flags | O_CLOEXEC, 0666)) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { close(); }

  int handle() const { return handle_; }
  bool close() { return handle_ < 0 || ::close(std::exchange(handle_, -1)) == 0; }

 private:
  int handle_;
};

std::string last_failure() { return std::generic_category().message(errno); }

[[noreturn]] void refuse(const fs::path& file, std::string_view why) {
  throw InputError(fmt::format("{}: {}", file.string(), why));
}

[[noreturn]] void fail_to_write(const fs::path& file, std::string_view why) {
  throw JobError(fmt::format("{}: cannot write it: {}", file.string(), why));
}

bool write_all(int handle, std::string_view contents) {
  while (!contents.empty()) {
    const ssize_t count = ::write(handle, contents.data(), contents.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) contents.remove_prefix(static_cast<std::size_t>(count));
  }
  return ::fsync(handle) == 0 || errno == EINVAL;  // Some file systems cannot sync.
}

}  // namespace

std::string read_bytes(const fs::path& file, std::size_t largest) {
  // Opening a pipe that nobody writes to would wait for ever without O_NONBLOCK.
  const OpenFile in(file, O_RDONLY | O_NONBLOCK);
  if (in.handle() < 0) refuse(file, errno == ENOENT ? "there is no such file" : "cannot read it: " + last_failure());
  struct stat status {};
  if (::fstat(in.handle(), &status) != 0) refuse(file, "cannot read it: " + last_failure());
  if (S_ISDIR(status.st_mode)) refuse(file, "this is a folder; name a file");
  if (!S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode)) refuse(file, "this is not a file");
  ::fcntl(in.handle(), F_SETFL, O_RDONLY);

  const auto check_size = [&](std::size_t size) {
    if (size <= largest) return;
    refuse(file, fmt::format("the file is too large: the limit is {:g} MiB", static_cast<double>(largest) / 1048576));
  };
  check_size(static_cast<std::size_t>(status.st_size));
  std::string bytes;
  bytes.reserve(static_cast<std::size_t>(status.st_size));
  std::array<char, 65536> buffer{};
  while (const ssize_t count = ::read(in.handle(), buffer.data(), buffer.size())) {
    if (count < 0 && errno != EINTR) refuse(file, "cannot read it: " + last_failure());
    if (count > 0) bytes.append(buffer.data(), static_cast<std::size_t>(count));
    check_size(bytes.size());
  }
  return bytes;
}

void base::write_file(const fs::path& file, std::string_view contents) {
  std::error_code failure;
  const fs::file_status existing = fs::status(file, failure);
  if (fs::exists(existing) && !fs::is_regular_file(existing)) fail_to_write(file, "it exists and is not a plain file");
  if (file.has_parent_path()) {
    fs::create_directories(file.parent_path(), failure);
    if (failure) fail_to_write(file, failure.message());
  }

  static std::atomic<unsigned long> count{0};
  while (true) {
    const fs::path draft = file.parent_path() / fmt::format(".saltus-{}-{}.tmp", ::getpid(), count++);
    OpenFile out(draft, O_WRONLY | O_CREAT | O_EXCL);
    if (out.handle() < 0 && errno == EEXIST) continue;
    if (out.handle() < 0) fail_to_write(file, last_failure());
    if (write_all(out.handle(), contents) && out.close() && ::rename(draft.c_str(), file.c_str()) == 0) return;
    const std::string why = last_failure();
    ::unlink(draft.c_str());
    fail_to_write(file, why);
  }
}

}  // namespace saltus
