#include "ortprof/base/fail.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

namespace ortprof {

std::string format_message(fmt::string_view format, fmt::format_args arguments) {
  return fmt::vformat(format, arguments);
}

void fail_with_errno(const std::string& action) {
  fail("{}: {}", action, std::generic_category().message(errno));
}

}  // namespace ortprof
