// SALTUS_VECTORISED marks a hot loop. One package runs on any x86-64 machine: the loader picks the widest copy that the
// processor has, and all copies round alike.
#pragma once

#include <cstddef>  // For __GLIBC__.

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define SALTUS_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define SALTUS_VECTORISED
#endif
