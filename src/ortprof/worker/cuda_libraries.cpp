#include "ortprof/worker/cuda_libraries.hpp"

#include <array>
#include <vector>

#include "ortprof/base/environment.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace fs = std::filesystem;
namespace {

/// Each comes after those that it needs. cuDNN finds its other parts itself.
constexpr auto kLibraries = std::to_array<std::string_view>(
    {"libcudart", "libnvJitLink", "libcublasLt", "libcublas", "libnvrtc", "libcurand", "libcufft", "libcudnn",
     "libnvinfer", "libnvinfer_plugin", "libnvonnxparser"});

std::vector<Path> library_folders(const Path& packages) {
  std::vector<Path> folders;
  std::error_code absent;
  for (const auto& component : fs::directory_iterator(packages / "nvidia", absent))
    folders.push_back(component.path() / "lib");
  folders.insert(folders.end(), {packages / "tensorrt_libs", packages / "torch/lib"});
  // conda's Python searches its own lib, in which site-packages lies two levels down.
  if (fs::exists(packages / "../../../conda-meta", absent))
    folders.push_back(packages.parent_path().parent_path());
  return folders;
}

}  // namespace

void load_cuda_libraries(const Path& runtime) {
  if (runtime.parent_path().filename() != "capi") return;
  std::vector<Path> files;
  for (const Path& folder : library_folders(runtime.parent_path().parent_path().parent_path())) {
    std::error_code absent;
    files.insert(files.end(), fs::directory_iterator(folder, absent), {});
  }
  HashSet<std::string> loaded;
  for (const std::string_view library : kLibraries) {
    for (const Path& file : files) {
      // As in libcudnn.so.9. One that does not load is named later, by the provider that needs it.
      const std::string name = file.filename();
      const std::vector<std::string> parts = split(name, '.');
      if (parts.size() == 3 && parts[0] == library && !loaded.contains(name) && try_to_load(file))
        loaded.insert(name);
    }
  }
}

}  // namespace ortprof
