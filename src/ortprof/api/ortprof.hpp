#pragma once

#include <optional>
#include <vector>

#include "ortprof/base/error.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/measure/options.hpp"
#include "ortprof/output/output.hpp"

// The library's entry points, one for each command. `tune`, `optimize` and `list_runtimes` come with the
// headers above, as do `render` and `save`. All throw Error, and a Watcher can follow or stop them.
namespace ortprof {

std::string_view version();

Report run(const RunOptions& options, const View& view = {});

/// For options that list several sizes or settings.
Sweep sweep(const RunOptions& options, const View& view = {});

/// Runs `options.command` with this process's streams and terminal, and profiles its sessions. The profile's
/// `program` has its exit status.
Report record(const RunOptions& options, const View& view = {});

struct ReportOptions {
  View view;
  RunSelection runs;
  Path model;           ///< to map the trace's nodes to
  std::string session;  ///< the only one to report, by its name
};

/// Of traces, folders of traces and saved profiles. Needs no ONNX Runtime.
Report report(const std::vector<Path>& traces, const ReportOptions& options = {});
/// Of a profile that is already read.
Report report(Recording recording, const ReportOptions& options = {});

struct DiffOptions {
  View view;
  std::optional<RunRange> run_range;  ///< of each recorded side
  double threshold = kDefaultThreshold;
  std::array<std::shared_ptr<const Profile>, 2> profiles;  ///< for a side that is already read
  std::array<std::string, 2> labels;
  std::string session;    ///< the only one to compare, of a recorded side that has several
  bool accuracy = false;  ///< also gives the error of each node
};

/// A side's `model` may also name a trace, a folder of traces or a saved profile. Of its other
/// options, only `warmup` then counts. One saved diff, named on both sides, gives both. With a `command` on
/// both sides, that program runs several times.
Comparison diff(const RunOptions& a, const RunOptions& b, const DiffOptions& options = {});

}  // namespace ortprof
