// The functions that this library takes over when it is preloaded. A program reaches ORT's table through
// OrtGetApiBase, which it links or finds with dlsym. Python's module holds ORT statically, so there the hook
// comes in when the interpreter looks up the module's entry point.
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <vector>

#include "ortprof/hook/files.hpp"
#include "ortprof/hook/ort_build.hpp"
#include "ortprof/hook/python_bridge.hpp"

namespace ortprof::hook {
namespace {

/// Without noexcept, a call of it from a function that has that could not be a jump.
using Dlsym = void* (*)(void*, const char*) noexcept;

/// A sanitiser calls this before any constructor has run, so it must need nothing.
Dlsym real_dlsym() {
  static std::atomic<Dlsym> found = nullptr;
  for (const char* version : {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"}) {
    if (found == nullptr) found = reinterpret_cast<Dlsym>(::dlvsym(RTLD_NEXT, "dlsym", version));
  }
  return found;
}

Dl_info object_of(const void* address) {
  Dl_info object{};
  ::dladdr(address, &object);
  return object;
}

bool is_own(const void* address) { return object_of(address).dli_fbase == object_of(&builds).dli_fbase; }

void* find_in(const char* library, const char* name) {
  void* handle = library != nullptr ? ::dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (handle == nullptr) return nullptr;
  void* symbol = real_dlsym()(handle, name);
  ::dlclose(handle);
  return symbol != nullptr && !is_own(symbol) ? symbol : nullptr;
}

/// What `caller` would have got without the hook: a global symbol, or else one of its own dependencies'.
void* find_for(const void* caller, const char* name) {
  void* symbol = real_dlsym()(RTLD_NEXT, name);
  return symbol != nullptr ? symbol : find_in(object_of(caller).dli_fname, name);
}

/// A caller that was linked to ORT has it, but one that ends in a jump leaves no trace of itself.
void* find_linked(const void* caller, const char* name) {
  void* symbol = find_for(caller, name);
  std::vector<const char*> libraries;
  const auto list = [](dl_phdr_info* object, size_t, void* all) {
    quietly([&] { static_cast<std::vector<const char*>*>(all)->push_back(object->dlpi_name); });
    return 0;
  };
  if (symbol == nullptr) ::dl_iterate_phdr(list, &libraries);
  for (const char* library : libraries) symbol = symbol != nullptr ? symbol : find_in(library, name);
  return symbol;
}

void hook_runtime(const OrtApiBase& base) {
  constexpr int kOldestApi = 16;
  Recorder* recorder = Recorder::of_environment();
  if (recorder == nullptr) return;
  const std::string version = base.GetVersionString();
  const int api_version =
      version.starts_with("1.") ? std::min(std::stoi(version.substr(2)), ORT_API_VERSION) : ORT_API_VERSION;
  if (api_version < kOldestApi) return void(add_to(recorder->program().old_runtimes, 1));
  auto* table = const_cast<OrtApi*>(base.GetApi(kOldestApi));
  if (table == nullptr || is_own(reinterpret_cast<void*>(table->Run))) return;
  const std::string library = real_path(object_of(table).dli_fname);

  const std::lock_guard lock(process_mutex());
  // A library that was closed and opened again takes its old place.
  auto* slot = std::ranges::find_if(
      builds, [&](const Build* build) { return build == nullptr || build->library == library; });
  if (slot == builds.end() ||
      (*slot != nullptr && (*slot)->table == table && table->Run != (*slot)->real.Run))
    return;
  constexpr size_t kEndOfOldest = offsetof(OrtApi, KernelContext_GetResource) + sizeof(void*);
  const size_t end = api_version >= 22   ? offsetof(OrtApi, EpDevice_EpName)
                     : api_version >= 18 ? offsetof(OrtApi, AddExternalInitializersFromFilesInMemory)
                     : api_version == 17 ? offsetof(OrtApi, SessionOptionsAppendExecutionProvider_OpenVINO_V2)
                                         : kEndOfOldest - sizeof(void*);
  const size_t into_page = reinterpret_cast<uintptr_t>(table) % static_cast<size_t>(::getpagesize());
  if (::mprotect(reinterpret_cast<char*>(table) - into_page, into_page + end + sizeof(void*),
                 PROT_READ | PROT_WRITE) != 0)
    return;
  Build& build = *(*slot = new Build{
                       .table = table, .api_version = api_version, .version = version, .library = library});
  std::memcpy(&build.real, table, kEndOfOldest);
  watch_options(build);
  watch_sessions(build);
  add_to(recorder->program().runtimes, 1);
}

const OrtApiBase* hooked_base(void* get_base) {
  const OrtApiBase* base =
      get_base != nullptr ? reinterpret_cast<decltype(&OrtGetApiBase)>(get_base)() : nullptr;
  if (base != nullptr) quietly([&] { hook_runtime(*base); });
  return base;
}

[[gnu::noinline]] void* find_ort_symbol(void* handle, const char* name, const void* caller) {
  void* symbol =
      handle == RTLD_DEFAULT || handle == RTLD_NEXT ? find_for(caller, name) : real_dlsym()(handle, name);
  if (symbol != nullptr && is_own(symbol)) symbol = real_dlsym()(RTLD_NEXT, name);
  if (std::string_view(name) == "OrtGetApiBase") hooked_base(symbol);
  // dlerror must tell of this search, and not of the hook's own.
  symbol != nullptr
      ? static_cast<void>(::dlerror())
      : static_cast<void>(real_dlsym()(is_own(real_dlsym()(handle, name)) ? RTLD_NEXT : handle, name));
  return symbol;
}

/// Without the C library, which a sanitiser may not have set up yet.
bool equals(const char* text, const char* other) {
  for (; *text != '\0' && *text == *other; ++text) ++other;
  return *text == *other;
}

FILE* open_file(std::atomic<void*>& real, const char* name, const char* path, const char* mode) {
  if (real == nullptr) real = real_dlsym()(RTLD_NEXT, name);
  FILE* file = reinterpret_cast<decltype(&::fopen)>(real.load())(path, mode);
  if (file == nullptr ||
      !(std::string_view(path).ends_with(".onnx") || std::string_view(path).ends_with(".ort")))
    return file;
  quietly([&] {
    if (Recorder* recorder = Recorder::of_environment()) recorder->add_known_file(path);
  });
  return file;
}

OrtStatus* append_provider(const void* caller, const char* name, OrtSessionOptions* options, int device) {
  void* real = find_linked(caller, (std::string("OrtSessionOptionsAppendExecutionProvider_") + name).c_str());
  OrtStatus* status = reinterpret_cast<OrtStatus* (*)(OrtSessionOptions*, int)>(real)(options, device);
  note_provider(options, name, device, status == nullptr);
  return status;
}

}  // namespace
}  // namespace ortprof::hook

using namespace ortprof::hook;

extern "C" {

const OrtApiBase* OrtGetApiBase() noexcept {
  return hooked_base(find_linked(__builtin_return_address(0), "OrtGetApiBase"));
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
OrtStatus* OrtSessionOptionsAppendExecutionProvider_CUDA(OrtSessionOptions* options, int device) noexcept {
  return append_provider(__builtin_return_address(0), "CUDA", options, device);
}

void* dlsym(void* handle, const char* name) noexcept {
  if (equals(name, "OrtGetApiBase") || equals(name, "OrtSessionOptionsAppendExecutionProvider_CUDA"))
    return find_ort_symbol(handle, name, __builtin_return_address(0));
  if (equals(name, "PyInit_onnxruntime_pybind11_state")) start_python_hook(real_dlsym());
  // RTLD_NEXT goes by the return address, so this must be a jump. The build optimises this library for that.
  return real_dlsym()(handle, name);
}

// A program that gives ORT its model as bytes has mostly just read them from a file, whose name says more.
FILE* fopen(const char* path, const char* mode) {
  static std::atomic<void*> real = nullptr;
  return open_file(real, "fopen", path, mode);
}

FILE* fopen64(const char* path, const char* mode) {
  static std::atomic<void*> real = nullptr;
  return open_file(real, "fopen64", path, mode);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
}
