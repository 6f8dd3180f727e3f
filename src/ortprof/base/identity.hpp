#pragma once

#include <string>
#include <vector>

namespace ortprof {

/// Takes this user's home folder and name out of the paths in a text.
class IdentityMask {
 public:
  IdentityMask();

  /// A home folder becomes "~", and the user's name in any other path becomes "USER".
  std::string operator()(std::string text) const;

 private:
  std::vector<std::string> homes_;
  std::vector<std::string> names_;
};

}  // namespace ortprof
