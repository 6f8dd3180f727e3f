#include "ortprof/base/environment.hpp"

#include <dlfcn.h>
#include <sys/ioctl.h>

#include <cstdlib>

#include "ortprof/base/fail.hpp"

namespace ortprof {

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void set_environment_variable(const char* name, const char* value) { ::setenv(name, value, 1); }

void* load_symbol(const Path& library, const char* name) {
  void* handle = ::dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* symbol = handle != nullptr ? ::dlsym(handle, name) : nullptr;
  if (symbol == nullptr) fail("{}", ::dlerror());
  return symbol;
}

bool try_to_load(const Path& library) { return ::dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL) != nullptr; }

std::optional<int> terminal_width(int descriptor) {
  winsize size{};
  if (::ioctl(descriptor, TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace ortprof
