// ORT has per-run profiling from 1.25, but only in its C API. Its Python package holds that API as a
// library of the same build, and pybind11's conduit gives the object behind a Python RunOptions.
#include <onnxruntime_c_api.h>

#include <cstddef>

#include "bindings.hpp"
#include "ortprof/base/environment.hpp"
#include "ortprof/base/fail.hpp"

/// Stands in for ORT's own type, which pybind11 looks up by name.
struct OrtRunOptions {};

namespace ortprof {
namespace {

constexpr uint32_t kApiVersion = 25;
constexpr const char* kPlatformAbi = "system_libstdcpp_gxx_abi_1xxx_use_cxx11_abi_1";

/// The first entries that API 25 adds to the table. The header is that of 1.24.
struct ProfilingCalls {
  OrtStatus* (*enable)(OrtRunOptions* options, const char* file_prefix);
  OrtStatus* (*disable)(OrtRunOptions* options);
};
constexpr size_t kEndOfApi24 = offsetof(OrtApi, GetTensorElementTypeAndShapeDataReference) + sizeof(void*);

OrtRunOptions* unwrap(nb::handle options) {
  const nb::capsule type(&typeid(OrtRunOptions), typeid(std::type_info).name());
  const nb::object pointer = options.attr("_pybind11_conduit_v1_")(nb::bytes(kPlatformAbi), type,
                                                                   nb::bytes("raw_pointer_ephemeral"));
  if (pointer.is_none()) fail("this build of ONNX Runtime does not share its RunOptions");
  return static_cast<OrtRunOptions*>(nb::cast<nb::capsule>(pointer).data());
}

class RunProfiling {
 public:
  RunProfiling(const Path& library, const std::string& version) {
    const OrtApiBase* base =
        reinterpret_cast<decltype(&OrtGetApiBase)>(load_symbol(library, "OrtGetApiBase"))();
    api_ = base->GetVersionString() == version ? base->GetApi(kApiVersion) : nullptr;
    if (api_ == nullptr) fail("{} is not the library of onnxruntime {}", library.string(), version);
  }

  void enable(nb::handle options, const Path& prefix) const {
    check(calls().enable(unwrap(options), prefix.c_str()));
  }
  void disable(nb::handle options) const { check(calls().disable(unwrap(options))); }

 private:
  const ProfilingCalls& calls() const {
    return *reinterpret_cast<const ProfilingCalls*>(reinterpret_cast<const char*>(api_) + kEndOfApi24);
  }

  void check(OrtStatus* status) const {
    if (status == nullptr) return;
    const std::string message = api_->GetErrorMessage(status);
    api_->ReleaseStatus(status);
    throw Error(message);
  }

  const OrtApi* api_;
};

}  // namespace

void bind_run_profiling(nb::module_& module) {
  nb::class_<RunProfiling>(module, "RunProfiling")
      .def(nb::init<const Path&, const std::string&>())
      .def("enable", &RunProfiling::enable)
      .def("disable", &RunProfiling::disable);
}

}  // namespace ortprof
