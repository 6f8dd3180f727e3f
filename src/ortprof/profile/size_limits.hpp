#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string_view>

#include "ortprof/base/error.hpp"

// The limits on a serialised profile, which docs/saved-profile.md lists. A small file can expand to
// gigabytes.
namespace ortprof {

class TooLarge : public Error {
  using Error::Error;
};

/// So that a reader can stop early.
void check_text_length(size_t bytes);
void check_text(std::string_view text);
void check_expansion(const nlohmann::json& saved, std::string_view text);

}  // namespace ortprof
