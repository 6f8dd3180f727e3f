#pragma once

#include <span>
#include <string>
#include <vector>

#include "ortprof/base/byte_source.hpp"
#include "ortprof/import/read_options.hpp"
#include "ortprof/profile/conclusions.hpp"

namespace ortprof {

/// Reads one ORT trace or saved profile. Messages call it `name`, which for a file is its path unless it is
/// given.
Recording read_recording(ByteSource& source, const std::string& name, const ReadOptions& options = {});
Recording read_recording(const Path& path, const ReadOptions& options = {}, std::string name = "");

/// Reads and merges files, and the traces in folders. In a folder, a file that is no trace is
/// skipped with a note.
Recording read_recordings(std::span<const Path> paths, const ReadOptions& options = {});

/// The times to load and initialise, from a trace that may have no run.
Startup read_startup(const Path& path);

/// The files in a folder that may be traces, by name. Any other path stands for itself.
std::vector<Path> trace_files(const Path& path);
/// The same, but fails if there is none.
std::vector<Path> traces_in_folder(const Path& folder);

}  // namespace ortprof
