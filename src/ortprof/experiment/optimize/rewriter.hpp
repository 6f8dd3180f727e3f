#pragma once

#include "ortprof/base/error.hpp"
#include "ortprof/base/scratch_folder.hpp"
#include "ortprof/experiment/optimize/script.hpp"

namespace ortprof {

/// A Python package that a rewrite needs is not installed. The message says how to get it.
class MissingTool : public Error {
 public:
  MissingTool(const std::string& message, std::string name) : Error(message), package(std::move(name)) {}
  std::string package;
};

/// A rewritten model, in a private folder that goes with it.
struct RewrittenModel {
  std::shared_ptr<const ScratchFolder> folder;
  Path file;
  uint64_t bytes = 0;  ///< with its weights
};

/// The one adapter to the tools that rewrite models.
class Rewriter {
 public:
  /// With no `python`, it takes the one in which `runtime` is installed, or else python3 on the PATH.
  Rewriter(const Path& runtime, const Path& python);

  /// Of `setting.destination`, only the file's name counts.
  RewrittenModel rewrite(const Recipe& recipe, ScriptSetting setting) const;

 private:
  void run(const Script& script, const Path& folder) const;

  Path python_;
  Path packages_;  ///< that hold the runtime, if they are not that Python's own
};

}  // namespace ortprof
