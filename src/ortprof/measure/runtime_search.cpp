#include "ortprof/measure/runtime_search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "ortprof/base/environment.hpp"
#include "ortprof/base/fail.hpp"
#include "ortprof/base/process.hpp"
#include "ortprof/base/scratch_folder.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace fs = std::filesystem;
namespace {

std::vector<Path> entries_starting(const Path& folder, std::string_view prefix) {
  std::set<Path> found;
  std::error_code unreachable;
  for (const auto& entry : fs::directory_iterator(folder, unreachable)) {
    if (entry.path().filename().string().starts_with(prefix) && entry.exists(unreachable))
      found.insert(entry.path());
  }
  return {found.rbegin(), found.rend()};
}

/// Where the library may lie under a Python environment, a package or a release.
std::vector<Path> library_folders(const Path& root) {
  std::vector<Path> folders;
  for (const Path& python : entries_starting(root / "lib", "python")) {
    for (const char* packages : {"site-packages", "dist-packages"})
      folders.push_back(python / packages / "onnxruntime/capi");
  }
  for (const char* below : {"onnxruntime/capi", "capi", "lib", "lib64", "."}) folders.push_back(root / below);
  for (const Path& release : entries_starting(root, "onnxruntime-")) folders.push_back(release / "lib");
  return folders;
}

std::optional<Path> library_under(const Path& root) {
  for (const Path& folder : library_folders(root)) {
    const std::vector<Path> libraries = entries_starting(folder, "libonnxruntime.so");
    if (!libraries.empty()) return fs::canonical(libraries.front());
  }
  return std::nullopt;
}

bool has_package_without_library(const Path& root) {
  return std::ranges::any_of(library_folders(root), [](const Path& folder) {
    return !entries_starting(folder, "onnxruntime_pybind11").empty();
  });
}

constexpr std::string_view kOldWheel =
    "its onnxruntime package holds no libonnxruntime.so, which wheels have only from 1.19";

/// Only Python itself knows its search path, behind a shim or with user packages.
Path ask_python(const std::string& python) {
  const ScratchFolder scratch;
  const Path answer = scratch.path() / "answer";
  const ChildProcess child(
      {"/usr/bin/env", python, "-c",
       "import sys; del sys.path[0]; import importlib.util as u; "
       "print('package:' + u.find_spec('onnxruntime').submodule_search_locations[0], flush=True)"},
      answer);
  child.channel().wait(10);
  for (const std::string& line : split(MappedFile(answer).bytes(), '\n')) {
    if (line.starts_with("package:")) return line.substr(line.find(':') + 1);
  }
  return {};
}

/// The folder of packages that holds ortprof, if it came from a wheel.
Path own_packages() {
  for (Path folder = own_binary(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (folder.filename() == "ortprof" && fs::exists(folder / "__init__.py")) return folder.parent_path();
  }
  return {};
}

std::vector<RuntimeChoice> search(size_t enough) {
  const std::vector<std::pair<const char*, std::function<Path()>>> places{
      {"ortprof's own Python environment", own_packages},
      {"the active virtual environment", [] { return environment_variable("VIRTUAL_ENV"); }},
      {"the active conda environment", [] { return environment_variable("CONDA_PREFIX"); }},
      {"python3 on the PATH", [] { return ask_python("python3"); }},
      {"ortprof's build", [] { return Path(ORTPROF_DEFAULT_RUNTIME).parent_path(); }},
      {"the system", [] { return "/usr/local/lib"; }},
      {"the system", [] { return "/usr/lib/x86_64-linux-gnu"; }},
  };
  std::vector<RuntimeChoice> found;
  std::vector<Note> notes;
  for (const auto& [origin, place] : places) {
    if (found.size() == enough) break;
    const Path root = place();
    if (root.empty()) continue;
    if (const std::optional<Path> library = library_under(root)) {
      if (std::ranges::count(found, *library, &RuntimeChoice::library) == 0)
        found.push_back({*library, origin, notes});
    } else if (notes.empty() && has_package_without_library(root)) {
      notes.push_back({NoteCode::kRuntimeSkipped,
                       fmt::format("The ONNX Runtime of {} was passed over: {}.", origin, kOldWheel)});
    }
  }
  return found;
}

RuntimeChoice resolve(const Path& path, const std::string& origin) {
  std::error_code unreachable;
  if (!fs::exists(path, unreachable))
    fail("{} {}: that does not exist. ortprof runtimes lists the builds here.", origin, path.string());
  const bool is_python = !fs::is_directory(path) && path.filename().string().starts_with("python");
  if (!is_python && !fs::is_directory(path)) return {fs::canonical(path), origin, {}};
  const Path root = is_python ? ask_python(fs::absolute(path)) : path;
  if (const std::optional<Path> library = root.empty() ? std::nullopt : library_under(root))
    return {*library, origin, {}};
  if (has_package_without_library(root))
    fail("{} {}: {}. Use that version's release archive.", origin, path.string(), kOldWheel);
  fail(
      "{} {}: there is no libonnxruntime.so in it. Name the library, a Python environment that has "
      "onnxruntime, or an unpacked release.",
      origin, path.string());
}

}  // namespace

RuntimeChoice choose_runtime(const std::string& request) {
  if (!request.empty()) return resolve(request, "--runtime");
  if (const std::string preset = environment_variable("ORTPROF_RUNTIME"); !preset.empty())
    return resolve(preset, "ORTPROF_RUNTIME");
  std::vector<RuntimeChoice> found = search(1);
  if (found.empty())
    fail(
        "no ONNX Runtime was found. Run pip install onnxruntime (1.19 or later), or name one with "
        "--runtime.");
  return std::move(found.front());
}

std::vector<RuntimeChoice> find_runtimes() {
  std::vector<RuntimeChoice> found = search(SIZE_MAX);
  if (environment_variable("ORTPROF_RUNTIME").empty()) return found;
  const RuntimeChoice preset = choose_runtime("");
  std::erase_if(found, [&](const RuntimeChoice& other) { return other.library == preset.library; });
  found.insert(found.begin(), preset);
  return found;
}

}  // namespace ortprof
