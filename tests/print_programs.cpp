// Prints the code that creates a session, for each provider and for an old and a new release, as JSON.
// Only a machine with that device could get it from tune.
#include <nlohmann/json.hpp>

#include <iostream>

#include "ortprof/profile/session_settings.hpp"

int main() try {
  nlohmann::json programs;
  for (const char* version : {"1.18.0", "1.24.2"}) {
    for (const char* provider : {"tensorrt", "nvtensorrtrtx", "cuda", "migraphx", "rocm", "qnn", "vitisai",
                                 "openvino", "dml", "coreml", "webgpu", "dnnl", "xnnpack"}) {
      const ortprof::CodeLines code =
          to_program(ortprof::Session{.model = "model.onnx",
                                      .settings = {.providers = {{provider, {{"device_id", "1"}}}, {"cpu"}},
                                                   .config = {{"ep.dynamic.workload_type", "Efficient"}}},
                                      .runtime = {.version = version}});
      programs.push_back(
          {{"provider", provider}, {"version", version}, {"python", code.python}, {"cpp", code.cpp}});
    }
  }
  std::cout << programs;
} catch (const std::exception& error) {
  std::cerr << error.what();
  return 1;
}
