#pragma once

#include <fmt/base.h>

#include <stdexcept>
#include <string>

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

std::string format_message(fmt::string_view format, fmt::format_args arguments);

template <typename Kind = Error, typename... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Kind(format_message(format.get(), fmt::make_format_args(arguments...)));
}

/// Fails with "`action`: " and the text for the current errno.
[[noreturn]] void fail_with_errno(const std::string& action);

}  // namespace ortprof
