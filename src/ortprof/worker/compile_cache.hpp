#pragma once

#include "ortprof/measure/protocol.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/worker/ort.hpp"

namespace ortprof {

/// Lets the first session of a job keep what it compiled in the job's private folder, and later ones load
/// that. A provider for which the user chose a cache keeps that one.
class CompileCache {
 public:
  /// A model that `is_compiled` holds EP contexts, and needs no cache.
  CompileCache(const Runtime& runtime, const Job& job, bool is_compiled);

  /// What to create the next session from.
  std::pair<Path, SessionSettings> next_session() const;
  /// Whether one more session would compile nothing.
  bool is_ready() const;
  /// For when a session failed. Returns whether an EP context may be the cause, which is then given up.
  bool give_up_context();

 private:
  Path context_model() const { return folder_ / "context.onnx"; }

  Path model_;
  SessionSettings settings_;
  Path folder_;
  Path users_context_;  ///< which ORT refuses to write a second time
  bool uses_context_ = false;
  bool uses_folder_ = false;
  bool may_compile_again_ = false;
};

}  // namespace ortprof
