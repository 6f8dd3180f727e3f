#pragma once

#include <string>
#include <vector>

#include "ortprof/measure/protocol.hpp"

namespace ortprof {

struct RuntimeList {
  struct Entry {
    RuntimeDetails details;
    std::string origin;
    std::string failure;  ///< why it does not load, if so
  };
  std::vector<Entry> entries;  ///< the default first
};

/// Loads each build that is found, or only the one that `request` names.
RuntimeList list_runtimes(const std::string& request = "", const std::vector<std::string>& plugins = {});

}  // namespace ortprof
