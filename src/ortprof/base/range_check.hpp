#pragma once

#include <type_traits>

#include "ortprof/base/fail.hpp"

namespace ortprof {

/// Fails, naming `option`, for a number outside its range.
template <typename Number>
void check_range(std::string_view option, Number given, Number least, Number most) {
  if (given >= least && given <= most) return;
  fail<UsageError>("{} {}: give a {}number from {} to {}.", option, given,
                   std::is_integral_v<Number> ? "whole " : "", least, most);
}

}  // namespace ortprof
