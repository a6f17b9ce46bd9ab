// Every failure that saltus reports is one of these exceptions. The library prints nothing.
#pragma once

#include <stdexcept>

/// Marks what the core library exports; everything else in it is hidden.
#define SALTUS_API __attribute__((visibility("default")))

namespace saltus {

class SALTUS_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  ~Error() override;
};

/// A file, key, path or argument is wrong. The program exits with status 2.
class SALTUS_API InputError : public Error {
 public:
  using Error::Error;
  ~InputError() override;
};

/// A plugin is missing, is no plugin, or was built for another ABI.
class SALTUS_API PluginError : public InputError {
 public:
  using InputError::InputError;
  ~PluginError() override;
};

/// The job ran and failed: it diverged, a plugin threw, or the disk is full. The program exits with status 1.
class SALTUS_API JobError : public Error {
 public:
  using Error::Error;
  ~JobError() override;
};

}  // namespace saltus
