// An output folder that loses nothing.
//
// New files wait in a hidden subfolder, and are renamed into place only when all are complete. A hidden list holds the
// checksum of each file that was put there, which tells our own files from the user's and from those edited since.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace saltus::inline report {

class OutputFolder {
 public:
  explicit OutputFolder(std::filesystem::path folder);
  /// Drops what was not published, and the folder too if it is new and still empty.
  ~OutputFolder();

  const std::filesystem::path& path() const { return folder_; }
  void protect(const std::filesystem::path& file);
  void supersede(std::string prefix) { superseded_.push_back(std::move(prefix)); }
  /// Throws InputError if a file of one of these names may not be replaced.
  void check(const std::vector<std::string>& names) const;

  /// Where `name` waits, exactly one folder deeper than its final place. Safe on any thread.
  std::filesystem::path staged(const std::string& name);
  /// Throws InputError if a waiting file may not replace what is there. They are then kept, in a subfolder.
  void check_staged();
  /// Whether something has the name of a waiting file.
  bool would_replace() const;
  /// Makes the waiting files a new subfolder, `stem`-1 or the next free number, and gives it.
  std::filesystem::path set_aside(const std::string& stem);
  /// While a numbered set is part old and part new, a file named by its prefix and `incomplete_mark` says so.
  void publish();

 private:
  /// By name. During publish() a name has both its old checksum and its new one.
  using Checksums = std::map<std::string, std::set<std::string>>;

  Checksums read_list() const;
  void write_list(const Checksums& checksums) const;
  /// Why the file may not be replaced or removed; empty if it may.
  std::string objection(const std::string& name, const Checksums& checksums) const;
  std::vector<std::string> staged_names() const;
  void remove_superseded(const std::vector<std::string>& fresh, Checksums& checksums) const;
  void remove_abandoned_staging() const;
  void release_staging();

  std::filesystem::path folder_;
  bool created_ = false;
  std::set<std::filesystem::path> inputs_;  ///< Canonical.
  std::vector<std::string> superseded_;

  std::mutex staging_mutex_;
  std::filesystem::path staging_;
  int staging_lock_ = -1;  ///< Held while we live, so that another job can tell if we were killed.
};

/// A path or a name of the scene as the start of one file's name. A long one is cut, and ends in its checksum.
std::string file_stem(std::string name);

}  // namespace saltus::inline report
