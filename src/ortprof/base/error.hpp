#pragma once

#include <stdexcept>

namespace ortprof {

/// Bad input or a failed run. The message gives the cause and, where there is one, the next step.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An option that is malformed, whatever the files hold.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace ortprof
