// Starts python/ortprof/_hook.py, and gives it the functions that it calls through ctypes.
#include "ortprof/hook/python_bridge.hpp"

#include <dlfcn.h>

#include "ortprof/hook/sampling.hpp"

asm(".pushsection .rodata\npython_hook_source: .incbin \"" ORTPROF_PYTHON_HOOK "\"\n.byte 0\n.popsection");
extern "C" [[gnu::visibility("hidden")]] const char python_hook_source[];

namespace ortprof::hook {
namespace {

thread_local RunRecord last_run;

}  // namespace

void start_python_hook(void* (*find_symbol)(void*, const char*)) noexcept {
  Recorder* recorder = nullptr;
  quietly([&] { recorder = Recorder::of_environment(); });
  const auto find = [&]<typename Function>(const char* name, Function*& function) {
    return (function = reinterpret_cast<Function*>(find_symbol(RTLD_DEFAULT, name))) != nullptr;
  };
  void* (*compile)(const char*, const char*, int) = nullptr;
  void* (*run_as_module)(const char*, void*) = nullptr;
  void (*release)(void*) = nullptr;
  void (*clear_error)() = nullptr;
  if (recorder == nullptr || !find("Py_CompileString", compile) ||
      !find("PyImport_ExecCodeModule", run_as_module) || !find("Py_DecRef", release) ||
      !find("PyErr_Clear", clear_error))
    return;
  add_to(recorder->program().runtimes, 1);
  constexpr int kFileInput = 257;
  void* code = compile(python_hook_source, "<ortprof>", kFileInput);
  if (code != nullptr) release(run_as_module("_ortprof_hook", code));
  release(code);
  clear_error();
}

extern "C" {

/// A null `folder` stands for that of ortprof record.
Recorder* ortprof_open(const char* folder) {
  Recorder* recorder = nullptr;
  quietly([&] { recorder = folder != nullptr ? Recorder::open(folder) : Recorder::of_environment(); });
  return recorder;
}

void ortprof_close(Recorder* recorder) { delete recorder; }

const char* ortprof_plan(Recorder* recorder, const char* facts, const char* model, size_t bytes) {
  static thread_local auto* const planned = new std::string();
  planned->clear();
  quietly([&] { *planned = encode(recorder->plan(decode(facts), {model, bytes})); });
  return planned->c_str();
}

SessionFolder* ortprof_log_creation(Recorder* recorder, const char* facts, int64_t start_ns, int64_t end_ns) {
  SessionFolder* session = nullptr;
  quietly([&] { session = recorder->log_creation(decode(facts), start_ns, end_ns); });
  return session;
}

/// What many runs share comes in one argument, since each costs ctypes a tenth of a microsecond.
struct RunKind {
  SessionFolder* session;
  uint64_t shapes;
  float elements;
};

bool ortprof_log_run(const RunKind* kind, int64_t start_ns, int64_t end_ns) {
  last_run = {start_ns, end_ns - start_ns, kind->shapes, kind->elements};
  return kind->session->log_run(last_run);
}

/// For this thread's last run.
void ortprof_keep_sample(SessionFolder* session, const InputView* inputs, size_t count, int obstacle) {
  if (obstacle != 0) return void(session->log->obstacle = static_cast<Obstacle>(obstacle));
  keep_sample(*session, last_run, {inputs, count});
}

bool ortprof_has_profiled_enough(int64_t runs, int64_t run_ns) { return has_profiled_enough(runs, run_ns); }
}

}  // namespace ortprof::hook
