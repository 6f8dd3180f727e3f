#pragma once

#include <map>
#include <string>
#include <vector>

#include "ortprof/profile/profile.hpp"

namespace ortprof {

struct Device {
  std::string provider;
  std::string kind;
  std::string vendor;
};

struct RuntimeDetails {
  Runtime runtime;
  std::map<std::string, std::string> unloadable;  ///< why, for each such provider
  std::vector<Device> devices;
};

struct RuntimeList {
  struct Entry {
    RuntimeDetails details;
    std::string origin;
    std::string failure;  ///< why it does not load, if so
  };
  std::vector<Entry> entries;  ///< the default first
  bool has_default = true;     ///< unless one was named
};

/// Loads each build that is found, or only the one that `request` names.
RuntimeList list_runtimes(const std::string& request = "", const std::vector<std::string>& plugins = {});

}  // namespace ortprof
