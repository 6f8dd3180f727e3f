#pragma once

#include <string>
#include <vector>

#include "ortprof/output/document/document.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// GitHub's flavour, sized for a comment.
std::string write_markdown(const Document& document, const std::vector<Note>& notes);

}  // namespace ortprof
