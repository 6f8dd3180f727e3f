#pragma once

#include <onnxruntime_cxx_api.h>

#include <map>
#include <string>
#include <vector>

#include "ortprof/base/files.hpp"
#include "ortprof/measure/protocol.hpp"

namespace ortprof {

/// The ONNX Runtime library of this process. Its C++ wrappers work once this exists.
class OrtLibrary {
 public:
  OrtLibrary(const Path& library, bool verbose);

  /// An entry of a later version must never be called, and some of the C++ wrappers do so unasked.
  int api_version() const { return api_version_; }
  /// Fails, naming `feature`, on an older release.
  void require(int api_version, std::string_view feature) const;

  void register_plugins(const std::vector<std::string>& paths);
  /// Gives the environment a CPU arena with that strategy of growth, once.
  void share_arena(int strategy);
  bool has_plugins() const { return !plugins_.empty(); }
  /// Does what Python's package does for CUDA: loads the libraries that pip or conda put near ORT's, and
  /// registers the provider if this build has it as a plugin.
  void prepare_cuda();
  /// Those built in, and those from plugins.
  std::vector<std::string> providers() const;
  std::vector<Ort::ConstEpDevice> devices() const;

  Runtime runtime;
  Ort::Env env;

 private:
  OrtLibrary(const OrtApiBase& base, const Path& library, bool verbose);

  void register_plugin(const std::string& path);

  int api_version_;
  bool is_cuda_prepared_ = false, has_arena_ = false;
  std::vector<std::string> plugins_;
};

/// The start of a custom operator on the CPU that takes one tensor of any type.
OrtCustomOp any_tensor_op();

/// ORT's message without the C++ signatures and source paths in it.
std::string tidy_message(const Ort::Exception& error);

}  // namespace ortprof
