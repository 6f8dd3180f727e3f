#pragma once

#include <fmt/base.h>

#include <string>

#include "ortprof/base/error.hpp"

namespace ortprof {

std::string format_message(fmt::string_view format, fmt::format_args arguments);

template <typename Kind = Error, typename... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Kind(format_message(format.get(), fmt::make_format_args(arguments...)));
}

/// Fails with "`action`: " and the text for the current errno.
[[noreturn]] void fail_with_errno(const std::string& action);

}  // namespace ortprof
