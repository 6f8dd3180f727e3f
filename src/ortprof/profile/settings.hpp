#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ortprof/base/enum_names.hpp"

// What a user chooses about a session, its requests and its inputs.
namespace ortprof {

using Path = std::filesystem::path;
using Dims = std::vector<int64_t>;

ORTPROF_ENUM(OptLevel, kNone, kBasic, kExtended, kLayout, kAll)

/// What timed the nodes of a run: nothing, ortprof's probes, or ORT's profiler.
ORTPROF_ENUM(Instrument, kNone, kProbe, kOrt)

struct ProviderRequest {
  std::string name;  ///< "cuda", "CUDAExecutionProvider" or "auto"
  std::map<std::string, std::string> options;
  bool operator==(const ProviderRequest&) const = default;
};

/// What a deployment would set on ORT's SessionOptions. The defaults are ORT's.
struct SessionSettings {
  int threads = 0;                         ///< intra-op; 0 leaves it to ORT
  int parallel = 0;                        ///< inter-op threads of the parallel executor; 0 is sequential
  std::vector<ProviderRequest> providers;  ///< in order of priority
  OptLevel opt_level = OptLevel::kAll;
  bool arena = true;
  bool memory_pattern = true;
  std::map<std::string, std::string> config;
  std::map<std::string, int64_t> fixed_dims;  ///< by name or denotation
  std::vector<std::string> op_libraries;
  std::vector<std::string> plugins;  ///< paths of provider libraries

  bool operator==(const SessionSettings&) const = default;
};

/// The members of SessionSettings whose default is also a choice.
ORTPROF_ENUM(Setting, kThreads, kParallel, kOptLevel, kArena, kMemoryPattern)

/// How requests arrive.
struct Traffic {
  int concurrency = 1;
  double rate = 0;  ///< requests a second; 0 sends each as soon as the last is done
  bool io_binding = false;

  double interval_seconds() const { return rate > 0 ? 1 / rate : 0; }
  bool operator==(const Traffic&) const = default;
};

/// A file or folder of inputs.
struct InputFile {
  std::string input;  ///< empty if the file, or the model, says which it feeds
  std::string path;
  bool operator==(const InputFile&) const = default;
};

/// What to fill an input with. One of strings takes `text`, and any other `numbers`.
struct InputValue {
  std::string input;
  std::vector<double> numbers;  ///< they repeat
  bool is_range = false;        ///< random values between the first of `numbers` and the last
  std::string text;
  bool operator==(const InputValue&) const = default;
};

/// The value that one point of a sweep has for something that varies.
struct Coordinate {
  std::string name;  ///< "threads", "concurrency", or that of a dimension or an input
  std::string text;  ///< "4", or "1x3x224x224"
  double size = 0;   ///< of a shape, its elements
  bool is_setting = false;
};

/// "threads=2 batch=4".
std::string label_of(const std::vector<Coordinate>& coordinates);

/// Some runs of each trace, from `first` to before `end`. They count from 0, or from the end if negative.
struct RunRange {
  int64_t first = 0;
  std::optional<int64_t> end;
};

/// Which runs of each trace count.
struct RunSelection {
  std::optional<uint32_t> warmup;
  std::optional<RunRange> range;
};

}  // namespace ortprof
