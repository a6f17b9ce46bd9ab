// All that a plugin needs. Write one class template over the scalar T, and end the file with SALTUS_PLUGIN.
//
//   derive from          to write
//   ImpulseContact<T>    an impulse law: a contact problem in, impulses out
//   ForceContact<T>      a force law: one contact in, a force out
//   ContactModel<T>      a whole contact step
//   Integrator<T>, Model<T>, Loss<T>
//
// saltus/plugin/scalar.hpp says how to write a law once for all scalars, and parameters.hpp how it gets settings.
#pragma once

#include <saltus/plugin/coulomb.hpp>
#include <saltus/plugin/files.hpp>
#include <saltus/plugin/implicit.hpp>
#include <saltus/plugin/learner.hpp>
#include <saltus/sdk/export.hpp>
#include <saltus/sdk/force_law.hpp>
#include <saltus/sdk/impulse_law.hpp>
#include <saltus/sdk/resolver.hpp>
#include <saltus/sdk/sharing.hpp>
#include <saltus/threads.hpp>
