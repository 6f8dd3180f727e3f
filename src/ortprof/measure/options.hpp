#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "ortprof/profile/settings.hpp"

namespace ortprof {

/// A tensor with its data, in C order.
struct Tensor {
  std::string type;  ///< as ONNX spells it, in lower case: "float", "int64", "float16", "string"
  Dims dims;
  std::string bytes;
  std::vector<std::string> strings;  ///< instead of `bytes`

  static Tensor of(Dims dims, std::span<const float> values);
  static Tensor of(Dims dims, std::span<const int64_t> values);
};

/// The inputs of one request, by name. Each has one tensor, unless it is a sequence.
using Feeds = std::map<std::string, std::vector<Tensor>>;

/// Samples from memory. Each goes to a private temporary folder as it is added, so there may be more than
/// fit.
class Samples {
 public:
  void add(const Feeds& feeds);
  const std::vector<std::vector<InputFile>>& files() const { return files_; }

 private:
  std::shared_ptr<class ScratchFolder> folder_;
  std::vector<std::vector<InputFile>> files_;
};

/// How to run a model, a kept workload or a program. Each member is the command-line option of that name.
struct RunOptions {
  Path model;
  std::string runtime;
  SessionSettings session;
  Traffic traffic;
  /// For a sweep, in place of `session.threads` and `traffic.concurrency`.
  std::vector<int> thread_counts, concurrencies;

  std::map<std::string, std::vector<int64_t>> dims;  ///< several sizes sweep
  std::map<std::string, std::vector<Dims>> shapes;   ///< the name is empty for a model's only input
  std::vector<InputFile> inputs;
  std::vector<InputValue> values;
  Samples samples;
  uint64_t seed = 0;

  /// Tokens in a language model's prompt, and new ones. Either makes a decoder's file generate, as its folder
  /// does.
  int prompt = 0, generate = 0;
  std::vector<int> prompts;  ///< for a sweep, in place of `prompt`

  std::optional<uint32_t> runs;  ///< 0 only creates the session
  std::optional<double> seconds;
  std::optional<uint32_t> warmup;
  double timeout_seconds = 600;  ///< for loading, or for one run

  std::optional<Instrument> method;  ///< by default probes where they are valid, and else ORT's profiler
  bool roofline = false;
  bool verify = false;
  bool verbose = false;
  Path save_optimized;
  Path save_trace;

  // A program or a kept workload has settings of its own. `session` overrides those where it differs from
  // ORT's defaults, and where a default is `restated`.
  std::vector<std::string> command;  ///< instead of `model`
  std::set<Setting> restated;
  std::map<std::string, Path> replacements;  ///< of models, by their path or name
  std::string only_session;
  Path keep;
};

}  // namespace ortprof
