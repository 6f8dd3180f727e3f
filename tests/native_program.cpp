// A user's program, for `record`: native-program LIBRARY|linked MODEL HOW RUNS. The model takes float x[32,
// 128] and gives y. It prints the first number of y, and the microseconds that its runs took.
#include <dlfcn.h>
#include <onnxruntime_cxx_api.h>

#include <chrono>
#include <fstream>
#include <future>
#include <iostream>
#include <sstream>

#pragma weak OrtGetApiBase

namespace {

constexpr const char* kInput = "x";
constexpr const char* kOutput = "y";

Ort::Session open_session(const Ort::Env& env, const char* model, const std::string& how) {
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(how == "async" ? 2 : 1).DisableMemPattern();
  options.AddConfigEntry("session.set_denormal_as_zero", "1");
  if (how == "shared-pool") options.DisablePerSessionThreads();
  if (how != "bytes") return {env, model, options};
  std::ostringstream bytes;
  bytes << std::ifstream(model).rdbuf();
  return {env, bytes.str().data(), bytes.str().size(), options};
}

Ort::Value run_once(Ort::Session& session, const Ort::Value& input, const std::string& how) {
  if (how == "binding") {
    Ort::IoBinding binding(session);
    binding.BindInput(kInput, input);
    binding.BindOutput(kOutput, input.GetTensorMemoryInfo());
    session.Run(Ort::RunOptions(), binding);
    return std::move(binding.GetOutputValues().front());
  }
  Ort::Value output(nullptr);
  if (how == "async") {
    std::promise<void> done;
    const Ort::RunOptions options;
    const auto finish = [](void* promise, OrtValue**, size_t, OrtStatus*) {
      static_cast<std::promise<void>*>(promise)->set_value();
    };
    session.RunAsync(options, &kInput, &input, 1, &kOutput, &output, 1, finish, &done);
    done.get_future().wait();
  } else {
    session.Run(Ort::RunOptions(nullptr), &kInput, &input, 1, &kOutput, &output, 1);
  }
  return output;
}

}  // namespace

int main(int /*count*/, char** words) try {
  auto* get_base = &OrtGetApiBase;
  if (std::string(words[1]) != "linked")
    get_base = reinterpret_cast<decltype(get_base)>(::dlsym(::dlopen(words[1], RTLD_NOW), "OrtGetApiBase"));
  Ort::InitApi(get_base()->GetApi(16));
  const std::string how = words[3];
  const Ort::Env env =
      how == "shared-pool" ? Ort::Env(Ort::ThreadingOptions().SetGlobalIntraOpNumThreads(3)) : Ort::Env();
  Ort::Session session = open_session(env, words[2], how);
  const std::array<int64_t, 2> shape{32, 128};
  std::vector<float> data(size_t{32} * 128, 0.5F);
  const Ort::Value input =
      Ort::Value::CreateTensor(Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault), data.data(),
                               data.size(), shape.data(), shape.size());
  Ort::Value output(nullptr);
  const auto start = std::chrono::steady_clock::now();
  for (int left = std::stoi(words[4]); left > 0; --left) output = run_once(session, input, how);
  const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
  std::cout << *output.GetTensorMutableData<float>() << ' ' << std::fixed << took.count() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
