#pragma once

#include <stdexcept>

namespace ortprof {

/// Bad input or a failed run. The message gives the cause and, where there is one, the next step.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A user's program that does not start. `status` is what a shell would exit with.
class CannotStart : public Error {
 public:
  CannotStart(const std::string& message, int shell_status) : Error(message), status(shell_status) {}
  int status;
};

/// An option that is malformed, whatever the files hold.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace ortprof
