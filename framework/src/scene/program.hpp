// A scene's structure, checked and built once, and shared by all its copies that differ in numbers alone.
#pragma once

#include <typeindex>

#include "scene/table.hpp"
#include "scene/timeline.hpp"

namespace saltus::inline scene {

/// Safe to use from any thread. It is built when first asked, so that a scene can be filled key by key.
class Program : public std::enable_shared_from_this<Program> {
 public:
  explicit Program(SceneSource source) : source_(std::move(source)) {}

  const SceneSource& source() const { return source_; }
  const Schema& schema() { return built().schema; }
  const Timeline& timeline() { return built().timeline; }
  std::size_t dimension() { return built().dimension; }
  bool has_fixed_frame_time() { return built().fixed_frame_time; }
  bool has_soft_laws() { return built().has_soft_laws; }

  /// An X, constructed from the source, for the caller alone. When the pointer goes it returns to a pool, so that
  /// the next rollout builds and allocates nothing.
  template <class X>
  std::shared_ptr<X> lease() {
    std::shared_ptr<void> taken = take(typeid(X));
    if (!taken) taken = std::make_shared<X>(source_);
    return {static_cast<X*>(taken.get()),
            [self = shared_from_this(), taken](X* /*same*/) { self->give_back(typeid(X), taken); }};
  }

  /// Frees what is pooled, before another program needs as much.
  SALTUS_API void empty_pools();

 private:
  struct Built {
    Schema schema;
    Timeline timeline;
    std::size_t dimension = 3;
    bool fixed_frame_time = false, has_soft_laws = false;
  };

  /// Defined with the pass that it builds, in rollout/plain_pass.cpp.
  const Built& built();
  std::shared_ptr<void> take(std::type_index type);
  void give_back(std::type_index type, std::shared_ptr<void> object);

  SceneSource source_;
  std::mutex building_, pooling_;
  std::optional<Built> built_;
  std::map<std::type_index, std::vector<std::shared_ptr<void>>> pools_;
};

}  // namespace saltus::inline scene

namespace saltus {

struct Scene::Impl {
  std::shared_ptr<Program> program;
  Changes changes;
};

struct detail::SceneAccess {
  static const std::shared_ptr<Program>& program(const Scene& scene) { return scene.impl_->program; }
  static const Changes& changes(const Scene& scene) { return scene.impl_->changes; }
  static Scene make(SceneSource source, Changes changes = {}) {
    Scene scene;
    scene.impl_ =
        std::make_shared<Scene::Impl>(Scene::Impl{std::make_shared<Program>(std::move(source)), std::move(changes)});
    return scene;
  }
};
using detail::SceneAccess;

}  // namespace saltus
