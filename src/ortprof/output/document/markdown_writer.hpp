#pragma once

#include <string>
#include <vector>

#include "ortprof/profile/profile.hpp"
#include "ortprof/output/document/document.hpp"

namespace ortprof {

/// GitHub's flavour, sized for a comment.
std::string write_markdown(const Document& document, const std::vector<Note>& notes);

}  // namespace ortprof
