// A custom operator library. test.Misbehave copies its input, after doing what its "fault" says.
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <limits>
#include <thread>

namespace {

struct Kernel {
  std::string fault;

  void Compute(OrtKernelContext* raw) const {
    volatile float tiny = std::numeric_limits<float>::denorm_min();
    if (fault == "crash" || (fault == "crash-if-flushing" && tiny * 2 == 0)) std::abort();
    if (fault == "hang") std::this_thread::sleep_for(std::chrono::hours(1));
    if (fault == "sleep") std::this_thread::sleep_for(std::chrono::milliseconds(5));
    if (fault.starts_with("spin-")) {  // for that many microseconds
      const auto end =
          std::chrono::steady_clock::now() + std::chrono::microseconds(std::stoi(fault.substr(5)));
      while (std::chrono::steady_clock::now() < end) {
      }
    }
    // Work that takes longer after a pause, as on cold caches or a sleeping thread pool.
    if (fault == "slow-after-pause") {
      static auto last = std::chrono::steady_clock::now();
      if (std::chrono::steady_clock::now() - last > std::chrono::milliseconds(20))
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
      last = std::chrono::steady_clock::now();
    }
    // Stands in for a CPU that is slow on denormals, which not every test machine is.
    if (fault == "slow-unless-flushing" && tiny * 2 != 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    Ort::KernelContext context(raw);
    const Ort::ConstValue input = context.GetInput(0);
    const auto shape = input.GetTensorTypeAndShapeInfo();
    void* values = nullptr;  // the read-only call needs API 23
    Ort::ThrowOnError(Ort::GetApi().GetTensorMutableData(
        const_cast<OrtValue*>(static_cast<const OrtValue*>(input)), &values));
    std::copy_n(static_cast<float*>(values), shape.GetElementCount(),
                context.GetOutput(0, shape.GetShape()).GetTensorMutableData<float>());
  }
};

struct Misbehave : Ort::CustomOpBase<Misbehave, Kernel> {
  Misbehave() { version = 16; }
  void* CreateKernel(const OrtApi&, const OrtKernelInfo* info) const {
    return new Kernel{Ort::ConstKernelInfo(info).GetAttribute<std::string>("fault")};
  }
  const char* GetName() const { return "Misbehave"; }
  size_t GetInputTypeCount() const { return 2; }
  size_t GetOutputTypeCount() const { return 1; }
  ONNXTensorElementDataType GetInputType(size_t) const { return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT; }
  ONNXTensorElementDataType GetOutputType(size_t) const { return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT; }
};

}  // namespace

extern "C" OrtStatus* RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* base) {
  const OrtApi* api = base->GetApi(16);
  Ort::InitApi(api);
  static const Misbehave op;
  static const Ort::CustomOpDomain domain = [] {
    Ort::CustomOpDomain made("test");
    made.Add(&op);
    return made;
  }();
  return api->AddCustomOpDomain(options, domain);
}
