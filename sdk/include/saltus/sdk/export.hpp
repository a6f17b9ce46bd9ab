// Turns one class template into a plugin: compiled for all three scalars, and exported with its descriptor.
#pragma once

#include <saltus/detail/descriptor.hpp>
#include <saltus/plugin/contact_model.hpp>
#include <saltus/plugin/integrator.hpp>
#include <saltus/plugin/loss.hpp>
#include <saltus/plugin/model.hpp>
#include <type_traits>

namespace saltus {
namespace detail {

template <class Class>
constexpr PluginKind kind_of() {
  if constexpr (std::is_base_of_v<Integrator<double>, Class>) {
    return PluginKind::integrator;
  } else if constexpr (std::is_base_of_v<ContactModel<double>, Class>) {
    return PluginKind::contact;
  } else if constexpr (std::is_base_of_v<Model<double>, Class>) {
    return PluginKind::model;
  } else {
    static_assert(std::is_base_of_v<Loss<double>, Class>,
                  "a plugin derives from Integrator<T>, ContactModel<T>, Model<T> or Loss<T>");
    return PluginKind::loss;
  }
}

template <template <class> class Class, class T>
Plugin<T>* create() {
  return new Class<T>();
}

template <template <class> class Class>
constexpr Descriptor describe(const char* name, const char* summary) {
  return {.kind = kind_of<Class<double>>(),
          .name = name,
          .summary = summary,
          .create_double = create<Class, double>,
          .create_jet = create<Class, Jet>,
          .create_var = create<Class, Var>};
}

}  // namespace detail

/// Makes a class of your own program available to scenes, with no library. Pass string literals.
template <template <class> class Class>
void register_plugin(const char* name, const char* summary = "") {
  detail::register_descriptor(detail::describe<Class>(name, summary));
}

}  // namespace saltus

/// The export line: once in each library, at global scope.
#define SALTUS_PLUGIN(Class, name, summary)                                        \
  extern "C" SALTUS_API constinit const saltus::detail::Descriptor saltus_plugin = \
      saltus::detail::describe<Class>(name, summary)
