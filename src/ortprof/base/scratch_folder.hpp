#pragma once

#include <optional>

#include "ortprof/base/files.hpp"
#include "ortprof/base/process.hpp"

namespace ortprof {

/// A private temporary folder. It is removed with all that it holds, even if this process is killed.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  const Path& path() const { return path_; }

 private:
  Path path_;
  std::optional<ChildProcess> janitor_;
};

}  // namespace ortprof
