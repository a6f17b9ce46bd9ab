// An MJCF file as MuJoCo has compiled it.
#pragma once

#include <mujoco/mujoco.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace saltus::multibody {

class CompiledMjcf {
 public:
  /// Throws InputError.
  explicit CompiledMjcf(const std::filesystem::path& file);

  const mjModel& model() const { return *model_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  bool is_disabled(int flags) const { return (model_->opt.disableflags & flags) != 0; }

  /// Empty if it has none.
  std::string name(mjtObj type, int id) const;
  /// `go1.xml: joint 'knee', line 12`. MuJoCo knows no line in a file that this one includes.
  std::string where(mjtObj type, int id) const;
  /// Throws an InputError about a feature that would change the motion, by its name in MJCF.
  [[noreturn]] void refuse(mjtObj type, int id, const std::string& feature,
                           const std::string& advice = "remove it") const;

 private:
  std::string file_;
  std::unique_ptr<mjSpec, decltype(&mj_deleteSpec)> spec_{nullptr, mj_deleteSpec};
  std::unique_ptr<mjModel, decltype(&mj_deleteModel)> model_{nullptr, mj_deleteModel};
  std::vector<std::string> warnings_;
};

/// Refuses all that would change the motion, and that the reader does not take over.
void refuse_unsupported(const CompiledMjcf& file);

}  // namespace saltus::multibody
