#pragma once

#include <map>
#include <string>
#include <vector>

#include "ortprof/base/recording_log.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// The inputs of one of a program's runs, as ONNX's test data.
struct KeptSample {
  std::string folder;
  recording::RunRecord run;  ///< with the usual time of the runs like it
  double weight = 0;         ///< how many such runs would take the time of those that it stands for
};

struct KeptSession {
  std::string name;
  std::string model;
  std::string original_model;  ///< where the program had it
  std::string model_hash;
  std::string runtime;
  std::string created_at;
  SessionSettings settings;
  std::map<std::string, std::string> shared_buffers;  ///< see Job
  std::vector<KeptSample> samples;                    ///< in the order of their runs

  double total_us() const;
  bool is_named(const std::string& word) const;
  /// Leaves at most `most` samples, and fewer while a pass takes over `seconds` and others can stand in.
  void thin(size_t most, double seconds);
};

/// What it takes to run a program's sessions again without the program.
struct KeptWorkload {
  std::vector<KeptSession> sessions;
};

bool is_kept_workload(const Path& folder);
KeptWorkload read_kept_workload(const Path& folder);

/// Fails, before any long work, unless `folder` is new or empty.
void check_place_to_keep(const Path& folder);
/// Copies all into a folder that only its owner can read, whose manifest appears last. Returns a note for
/// each session that it had to leave out.
std::vector<Note> keep_workload(KeptWorkload workload, const Path& folder);

/// An error of a replay, fit to be saved. What ORT says of a failed run may quote the program's inputs.
std::string without_quoted_inputs(const std::string& error);

}  // namespace ortprof
