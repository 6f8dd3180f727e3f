#include "ortprof/experiment/optimize/rewriter.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/measure/worker_process.hpp"

namespace ortprof {
namespace fs = std::filesystem;

Rewriter::Rewriter(const Path& runtime, const Path& python) : python_(python.empty() ? "python3" : python) {
  if (!python.empty()) return;
  // A package's library lies in PREFIX/lib/python3.N/site-packages/onnxruntime/capi, and conda's in
  // PREFIX/lib.
  const bool is_package = runtime.parent_path().filename() == "capi";
  const Path packages = runtime.parent_path().parent_path().parent_path();
  const Path own = is_package ? packages.parent_path().parent_path().parent_path() / "bin" /
                                    packages.parent_path().filename()
                              : runtime.parent_path().parent_path() / "bin/python3";
  if (std::error_code absent; own.filename().string().starts_with("python") && fs::exists(own, absent))
    python_ = own;
  else if (is_package)
    packages_ = packages;
}

void Rewriter::run(const Script& script, const Path& folder) const {
  const Path file = folder / "rewrite.py", log = folder / "log";
  const std::string path =
      packages_.empty() ? "" : fmt::format("import sys; sys.path.insert(0, {:?})\n", packages_.string());
  write_atomically(file, fmt::format("{}{}\n", path, fmt::join(script, "\n")));
  // The tools' own temporary files then go with the folder, even if they are killed.
  ChildProcess child({"/usr/bin/env", "TMPDIR=" + folder.string(), "ORT_DISABLE_TELEMETRY=1", python_, file},
                     log);
  child.resume();
  while (!child.channel().wait(0.05)) check_interrupt();
  const Ending ending = child.finish();
  if (ending.signal == 0 && ending.status == 0) return;

  constexpr int kNotFound = 127;
  if (ending.status == kNotFound)
    throw MissingTool(
        "ONNX Runtime's tools for rewriting need Python, and none was found. Install it, and run pip install "
        "onnxruntime onnx onnx-ir.",
        "onnx");
  const MappedFile output(log);
  const std::vector<std::string> lines = split(trim(output.bytes()), '\n');
  const std::string last = lines.empty() ? "" : lines.back();
  if (const std::vector<std::string> quoted = split(last, '\'');
      last.starts_with("ModuleNotFoundError") && quoted.size() > 1 && !contains(quoted[1], ".")) {
    const std::string package = replace_all(quoted[1], "_", "-");
    throw MissingTool(fmt::format("A rewrite needs the Python package {}. Run {} -m pip install {}.", package,
                                  python_.string(),
                                  package == "onnxruntime" ? "onnxruntime onnx onnx-ir"
                                  : package == "onnx"      ? "onnx onnx-ir"
                                                           : package),
                      package);
  }
  fail("the tool ended with {}: {:.300}", ending.describe(), last);
}

RewrittenModel Rewriter::rewrite(const Recipe& recipe, ScriptSetting setting) const {
  RewrittenModel model{std::make_shared<ScratchFolder>()};
  model.file = setting.destination = model.folder->path() / "model" / setting.destination.filename();
  fs::create_directory(model.file.parent_path());
  if (recipe.is_plain_edit())
    WorkerProcess({}).edit_model(setting.model, recipe.rewrites, model.file);
  else
    run(write_script(recipe, setting), model.folder->path());
  for (const Path& file : fs::directory_iterator(model.file.parent_path()))
    model.bytes += fs::file_size(file);
  return model;
}

}  // namespace ortprof
