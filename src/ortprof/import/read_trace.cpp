#include "ortprof/import/read_trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <variant>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/ordered_pipeline.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/import/event_reader.hpp"
#include "ortprof/import/open_trace.hpp"
#include "ortprof/import/trace_sessions.hpp"
#include "ortprof/profile/merge.hpp"
#include "ortprof/profile/serial.hpp"

namespace ortprof {
namespace fs = std::filesystem;
namespace {

struct ListedFile {
  Path path;
  bool named_by_user;
};

bool is_folder(const Path& path) {
  std::error_code unreachable;
  return fs::is_directory(path, unreachable);
}

std::vector<ListedFile> list_files(std::span<const Path> paths) {
  std::vector<ListedFile> files;
  for (const Path& path : paths) {
    const bool is_file = !is_folder(path);
    for (const Path& file : is_file ? std::vector{path} : traces_in_folder(path))
      files.push_back({file, is_file});
  }
  return files;
}

}  // namespace

std::vector<Path> trace_files(const Path& path) {
  if (!is_folder(path)) return {path};
  std::vector<Path> files;
  for (const auto& entry : fs::directory_iterator(path)) {
    const bool hidden = entry.path().filename().string().starts_with('.');
    const std::string extension = lowercase(entry.path().extension().string());
    if (!hidden && entry.is_regular_file() &&
        is_one_of(extension, {".json", ".jsonl", ".ndjson", ".gz", ".zst"})) {
      files.push_back(entry.path());
    }
  }
  // A saved profile comes last, so that a trace which it also holds counts as it was recorded.
  std::ranges::sort(files, {}, [](const Path& file) {
    return std::pair<bool, const Path&>(contains(file.native(), ".trace.json"), file);
  });
  return files;
}

std::vector<Path> traces_in_folder(const Path& folder) {
  std::vector<Path> files = trace_files(folder);
  if (!files.empty()) return files;
  fail(
      "{} is a folder with no trace in it (no .json, .jsonl, .gz or .zst file). Name a trace, or its folder.",
      folder.string());
}

Recording read_recording(ByteSource& source, const std::string& name, const ReadOptions& options) {
  try {
    Dictionary dictionary;
    TraceSessions builder;
    const TraceOutline outline = read_events(source, options, dictionary, builder);
    if (!outline.saved_profile) return {builder.finish(dictionary, outline, name)};
    Recording saved = deserialize(*outline.saved_profile);
    saved.profile.saved_as = name;
    return saved;
  } catch (const Error& error) {
    if (source.ended_in_damage()) fail("{}: its compressed data is cut off or corrupt. Copy it again.", name);
    fail("{}: {}", name, error.what());
  }
}

Recording read_recording(const Path& path, const ReadOptions& options, std::string name) {
  if (name.empty()) name = path == "-" ? "standard input" : path.string();
  Recording recording = read_recording(*open_trace(path), name, options);
  if (path != "-") recording.profile.files_read = {fs::absolute(path)};
  if (recording.side_b) recording.side_b->files_read = recording.profile.files_read;
  return recording;
}

Startup read_startup(const Path& path) {
  Dictionary dictionary;
  TraceSessions builder;
  if (std::error_code absent; fs::file_size(path, absent) > 0 && !absent)
    read_events(*open_text(path), {.threads = 1}, dictionary, builder);
  return builder.startup();
}

Recording read_recordings(std::span<const Path> paths, const ReadOptions& options) {
  const std::vector<ListedFile> files = list_files(paths);
  if (files.empty()) fail<UsageError>("name at least one trace.");
  if (files.size() == 1) return read_recording(files.front().path, options);

  // With many files, each thread takes whole files.
  const size_t threads = reading_threads(options);
  OrderedPipeline pipeline{.threads = files.size() >= 4 * threads ? threads : 1};
  pipeline.window = 2 * pipeline.threads - 1;
  ReadOptions each = options;
  each.threads = threads / pipeline.threads;
  std::vector<std::variant<std::string, Recording>> parts(pipeline.window);
  ProfileMerger merger;
  pipeline.begin = [&](size_t item) { return item < files.size(); };
  pipeline.make = [&](size_t item, size_t /*thread*/) {
    try {
      parts[item % parts.size()] = read_recording(files[item].path, each);
    } catch (const Error& error) {
      if (files[item].named_by_user) throw;
      parts[item % parts.size()] = error.what();
    }
  };
  pipeline.consume = [&](size_t item) {
    auto& part = parts[item % parts.size()];
    if (auto* recording = std::get_if<Recording>(&part)) {
      merger.add_file(std::move(*recording));
    } else {
      merger.skip(std::get<std::string>(part));
    }
    report_progress("Merging", static_cast<double>(item) / static_cast<double>(files.size()));
  };
  pipeline.run();

  return std::move(merger).finish();
}

}  // namespace ortprof
