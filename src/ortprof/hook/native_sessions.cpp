// Times the sessions and runs of a program that calls ORT's C API.
#include <algorithm>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ortprof/hook/ort_build.hpp"
#include "ortprof/hook/sampling.hpp"

namespace ortprof::hook {
namespace {

using Names = const char* const*;
using Values = const OrtValue* const*;

struct WatchedSession {
  SessionFolder* folder = nullptr;
  bool is_profiled = false;
  int64_t runs = 0, run_ns = 0;
};

/// Valid as long as the tensor's buffer is.
struct Tensor {
  Obstacle obstacle = Obstacle::kNone;
  ONNXTensorElementDataType type{};
  std::vector<int64_t> dims;
  void* data = nullptr;
  std::string strings;
  std::vector<size_t> string_starts;
};

struct Binding {
  std::map<std::string, Tensor> inputs, outputs;
};

/// Needs the process's mutex.
struct State {
  std::unordered_map<const OrtSession*, WatchedSession> sessions;
  std::unordered_map<const OrtIoBinding*, Binding> bindings;
};

State& shared_state() {
  static auto* const state = new State();
  return *state;
}

auto locked(const auto& work) {
  const std::lock_guard lock(process_mutex());
  return work(shared_state());
}

/// Calls `visit(type, dims)`, unless the value is no tensor.
void with_shape(const Build& build, const OrtValue* value, const auto& visit) {
  ONNXTensorElementDataType type{};
  size_t rank = 0;
  int is_tensor = 0;
  if (value == nullptr || !succeeded(build, build.real.IsTensor(value, &is_tensor)) || is_tensor == 0) return;
  // This one allocates nothing.
  if (const int64_t* dims = nullptr; build.api_version >= 24) {
    if (succeeded(build, build.table->GetTensorElementTypeAndShapeDataReference(value, &type, &dims, &rank)))
      visit(type, std::span(dims, rank));
    return;
  }
  OrtTensorTypeAndShapeInfo* info = nullptr;
  if (!succeeded(build, build.real.GetTensorTypeAndShape(value, &info))) return;
  std::array<int64_t, 16> dims{};
  const bool is_known = succeeded(build, build.real.GetTensorElementType(info, &type)) &&
                        succeeded(build, build.real.GetDimensionsCount(info, &rank)) && rank <= dims.size() &&
                        succeeded(build, build.real.GetDimensions(info, dims.data(), rank));
  build.real.ReleaseTensorTypeAndShapeInfo(info);
  if (is_known) visit(type, std::span<const int64_t>(dims.data(), rank));
}

size_t count_elements(std::span<const int64_t> dims) {
  size_t count = 1;
  for (const int64_t size : dims) count *= static_cast<size_t>(size);
  return count;
}

void add_shape(std::span<const int64_t> dims, RunRecord& run) {
  constexpr uint64_t kMixer = 0x9e3779b97f4a7c15;
  for (const int64_t size : dims)
    run.shapes = (run.shapes ^ (run.shapes >> 29) ^ static_cast<uint64_t>(size)) * kMixer;
  ++run.shapes;
  run.elements += static_cast<float>(count_elements(dims));
}

/// By ORT's number for a type, which up to here is also ONNX's. A string has none.
constexpr std::array<size_t, 23> kBits{0,  32, 8,  8,   16, 16, 32, 64, 0, 8, 16, 64,
                                       32, 64, 64, 128, 16, 8,  8,  8,  8, 4, 4};

Tensor describe(const Build& build, const OrtValue* value) {
  const OrtApi& api = build.real;
  Tensor tensor{Obstacle::kNotTensors};
  with_shape(build, value, [&](ONNXTensorElementDataType type, std::span<const int64_t> dims) {
    tensor.type = type;
    tensor.dims.assign(dims.begin(), dims.end());
  });
  const OrtMemoryInfo* place = nullptr;
  if (tensor.type == 0 || tensor.type >= kBits.size() ||
      !succeeded(build, api.GetTensorMemoryInfo(value, &place)))
    return tensor;
  OrtMemoryInfoDeviceType device{};
  api.MemoryInfoGetDeviceType(place, &device);
  if (device != OrtMemoryInfoDeviceType_CPU) {
    tensor.obstacle = Obstacle::kOnDevice;
  } else if (size_t bytes = 0; tensor.type == ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING) {
    if (!succeeded(build, api.GetStringTensorDataLength(value, &bytes))) return tensor;
    tensor.strings.resize(bytes);
    tensor.string_starts.resize(count_elements(tensor.dims) + 1);
    if (succeeded(build,
                  api.GetStringTensorContent(value, tensor.strings.data(), bytes, tensor.string_starts.data(),
                                             tensor.string_starts.size() - 1)))
      tensor.obstacle = Obstacle::kNone;
  } else if (succeeded(build, api.GetTensorMutableData(const_cast<OrtValue*>(value), &tensor.data))) {
    tensor.obstacle = Obstacle::kNone;
  }
  return tensor;
}

void offer_sample(const SessionFolder& session, const RunRecord& run, const Binding& tensors) {
  std::vector<InputView> views;
  for (const auto& [name, input] : tensors.inputs) {
    if (input.obstacle != Obstacle::kNone) return void(session.log->obstacle = input.obstacle);
    InputView& view = views.emplace_back(InputView{
        name.c_str(), nullptr, input.type, static_cast<int32_t>(input.dims.size()), input.dims.data(),
        static_cast<const char*>(input.data), (count_elements(input.dims) * kBits[input.type] + 7) / 8});
    if (!input.string_starts.empty())
      std::tie(view.data, view.bytes, view.string_starts) =
          std::tuple(input.strings.data(), input.strings.size(), input.string_starts.data());
    for (const auto& [output_name, output] : tensors.outputs) {
      if (input.data != nullptr && output.data == input.data) view.shared_output = output_name.c_str();
    }
  }
  keep_sample(session, run, views);
}

/// `tensors` is called only if the run is to be kept.
void log_run(const Build& build, OrtSession* session, RunRecord run, const auto& tensors) {
  const auto [folder, ends_profiling] = locked([&](State& state) -> std::pair<SessionFolder*, bool> {
    const auto found = state.sessions.find(session);
    if (found == state.sessions.end()) return {};
    WatchedSession& own = found->second;
    const bool is_enough = own.is_profiled && has_profiled_enough(++own.runs, own.run_ns += run.duration_ns);
    own.is_profiled &= !is_enough;
    return {own.folder, is_enough};
  });
  if (folder != nullptr && folder->log_run(run)) offer_sample(*folder, run, tensors());
  OrtAllocator* allocator = nullptr;
  char* trace = nullptr;
  if (ends_profiling && succeeded(build, build.real.GetAllocatorWithDefaultOptions(&allocator)) &&
      succeeded(build, build.real.SessionEndProfiling(session, allocator, &trace)))
    allocator->Free(allocator, trace);
}

/// The arguments of Run and RunAsync.
struct Request {
  OrtSession* session;
  Names input_names;
  Values inputs;
  size_t input_count;
  Names output_names;
  size_t output_count;
  OrtValue** outputs;
  bool gives_buffers = outputs != nullptr && std::any_of(outputs, outputs + output_count, std::identity());
  int64_t start_ns = now_ns();

  void log(const Build& build) const {
    RunRecord run{start_ns, now_ns() - start_ns};
    for (const OrtValue* input : std::span(inputs, input_count))
      with_shape(build, input, [&](auto, auto dims) { add_shape(dims, run); });
    log_run(build, session, run, [&] {
      Binding tensors;
      for (size_t at = 0; at < input_count; ++at)
        tensors.inputs[input_names[at]] = describe(build, inputs[at]);
      for (size_t at = 0; gives_buffers && at < output_count; ++at)
        tensors.outputs[output_names[at]] = describe(build, outputs[at]);
      return tensors;
    });
  }
};

struct AsyncRequest {
  const Build& build;
  Request request;
  RunAsyncCallbackFn callback;
  void* user_data;
};

void finish_async(void* pending, OrtValue** outputs, size_t count, OrtStatus* status) {
  const std::unique_ptr<AsyncRequest> own(static_cast<AsyncRequest*>(pending));
  if (status == nullptr) quietly([&] { own->request.log(own->build); });
  own->callback(own->user_data, outputs, count, status);
}

bool takes_only_tensors(const Build& build, const OrtSession* session) {
  size_t count = 0;
  bool are_tensors = succeeded(build, build.real.SessionGetInputCount(session, &count));
  for (size_t at = 0; at < count; ++at) {
    OrtTypeInfo* info = nullptr;
    ONNXType type = ONNX_TYPE_TENSOR;
    if (succeeded(build, build.real.SessionGetInputTypeInfo(session, at, &info)))
      succeeded(build, build.real.GetOnnxTypeFromTypeInfo(info, &type));
    build.real.ReleaseTypeInfo(info);
    are_tensors &= type != ONNX_TYPE_SEQUENCE && type != ONNX_TYPE_MAP;
  }
  return are_tensors;
}

/// `create(path, options)` takes the program's own model if the path is null.
OrtStatus* create_session(const Build& build, const char* path, std::string_view bytes,
                          const OrtSessionOptions* options, OrtSession** session, const auto& create) {
  Recorder& recorder = *Recorder::of_environment();
  Facts facts;
  const auto plan = [&](Facts asked) {
    quietly([&] {
      asked.merge(facts_of(options));
      asked.insert({{"version", build.version}, {"library", build.library}});
      if (path != nullptr) asked["model"] = path;
      facts = recorder.plan(asked, bytes);
    });
  };
  int64_t start_ns = 0, end_ns = 0;
  const auto create_as_planned = [&] {
    OrtSessionOptions* changed = nullptr;
    if (facts.contains("trace") || facts.contains("new_options"))
      quietly([&] { changed = overridden(build, options, facts); });
    start_ns = now_ns();
    OrtStatus* status = create(facts.contains("replaced") ? facts.at("model").c_str() : path,
                               changed != nullptr ? changed : options);
    end_ns = now_ns();
    build.real.ReleaseSessionOptions(changed);
    return status;
  };
  plan({});
  OrtStatus* status = create_as_planned();
  // Only a session tells that its inputs cannot be replayed, and ORT's profiler must be on from the start.
  if (status == nullptr && !facts.contains("trace") && !takes_only_tensors(build, *session)) {
    plan({{"not_tensors", ""}});
    if (facts.contains("trace")) {
      build.real.ReleaseSession(std::exchange(*session, nullptr));
      status = create_as_planned();
    }
  }
  if (status != nullptr || facts.empty()) return status;
  quietly([&] {
    const WatchedSession watched{recorder.log_creation(facts, start_ns, end_ns), facts.contains("trace")};
    locked([&](State& state) { state.sessions[*session] = watched; });
  });
  return status;
}

void watch_creation(Build& build) {
  using Options = const OrtSessionOptions*;
  using Weights = OrtPrepackedWeightsContainer*;
  wrap<&OrtApi::CreateSession>(
      build, [](Build& own, const OrtEnv* env, const char* file, Options given, OrtSession** out) {
        return create_session(own, file, {}, given, out, [&](const char* path, Options options) {
          return own.real.CreateSession(env, path, options, out);
        });
      });
  wrap<&OrtApi::CreateSessionFromArray>(build, [](Build& own, const OrtEnv* env, const void* data,
                                                  size_t size, Options given, OrtSession** out) {
    return create_session(own, nullptr, {static_cast<const char*>(data), data != nullptr ? size : 0}, given,
                          out, [&](const char* path, Options options) {
                            return path != nullptr
                                       ? own.real.CreateSession(env, path, options, out)
                                       : own.real.CreateSessionFromArray(env, data, size, options, out);
                          });
  });
  wrap<&OrtApi::CreateSessionWithPrepackedWeightsContainer>(
      build,
      [](Build& own, const OrtEnv* env, const char* file, Options given, Weights weights, OrtSession** out) {
        return create_session(own, file, {}, given, out, [&](const char* path, Options options) {
          return own.real.CreateSessionWithPrepackedWeightsContainer(env, path, options, weights, out);
        });
      });
  wrap<&OrtApi::CreateSessionFromArrayWithPrepackedWeightsContainer>(
      build, [](Build& own, const OrtEnv* env, const void* data, size_t size, Options given, Weights weights,
                OrtSession** out) {
        return create_session(own, nullptr, {static_cast<const char*>(data), data != nullptr ? size : 0},
                              given, out, [&](const char* path, Options options) {
                                return path != nullptr
                                           ? own.real.CreateSessionWithPrepackedWeightsContainer(
                                                 env, path, options, weights, out)
                                           : own.real.CreateSessionFromArrayWithPrepackedWeightsContainer(
                                                 env, data, size, options, weights, out);
                              });
      });
  wrap<&OrtApi::ReleaseSession>(build, [](Build& own, OrtSession* session) {
    quietly([&] { locked([&](State& state) { state.sessions.erase(session); }); });
    own.real.ReleaseSession(session);
  });
}

/// A program may release a value once it is bound, but the binding keeps its buffer.
template <auto kBind, auto kClear, auto kTensors>
void watch_bound(Build& build) {
  wrap<kBind>(build, [](Build& own, OrtIoBinding* binding, const char* name, const OrtValue* value) {
    OrtStatus* status = (own.real.*kBind)(binding, name, value);
    if (status == nullptr)
      quietly([&] {
        locked([&](State& state) { (state.bindings[binding].*kTensors)[name] = describe(own, value); });
      });
    return status;
  });
  wrap<kClear>(build, [](Build& own, OrtIoBinding* binding) {
    quietly([&] { locked([&](State& state) { (state.bindings[binding].*kTensors).clear(); }); });
    (own.real.*kClear)(binding);
  });
}

void watch_runs(Build& build) {
  wrap<&OrtApi::Run>(build,
                     [](Build& own, OrtSession* session, const OrtRunOptions* options, auto... tensors) {
                       const Request request{session, tensors...};
                       OrtStatus* status = own.real.Run(session, options, tensors...);
                       if (status == nullptr) quietly([&] { request.log(own); });
                       return status;
                     });
  wrap<&OrtApi::RunAsync>(build, [](Build& own, OrtSession* session, const OrtRunOptions* options,
                                    Names names, Values inputs, size_t count, Names output_names,
                                    size_t output_count, OrtValue** outputs, RunAsyncCallbackFn callback,
                                    void* user_data) {
    auto* pending = new (std::nothrow) AsyncRequest{
        own, {session, names, inputs, count, output_names, output_count, outputs}, callback, user_data};
    OrtStatus* status = own.real.RunAsync(session, options, names, inputs, count, output_names, output_count,
                                          outputs, pending != nullptr ? finish_async : callback,
                                          pending != nullptr ? pending : user_data);
    if (status != nullptr) delete pending;
    return status;
  });
  wrap<&OrtApi::RunWithBinding>(
      build, [](Build& own, OrtSession* session, const OrtRunOptions* options, const OrtIoBinding* binding) {
        RunRecord run{now_ns()};
        OrtStatus* status = own.real.RunWithBinding(session, options, binding);
        run.duration_ns = now_ns() - run.start_ns;
        if (status != nullptr) return status;
        quietly([&] {
          const Binding& bound = *locked([&](State& state) { return &state.bindings[binding]; });
          for (const auto& [name, input] : bound.inputs) add_shape(input.dims, run);
          log_run(own, session, run, [&]() -> const Binding& { return bound; });
        });
        return status;
      });
  watch_bound<&OrtApi::BindInput, &OrtApi::ClearBoundInputs, &Binding::inputs>(build);
  watch_bound<&OrtApi::BindOutput, &OrtApi::ClearBoundOutputs, &Binding::outputs>(build);
  wrap<&OrtApi::ReleaseIoBinding>(build, [](Build& own, OrtIoBinding* binding) {
    quietly([&] { locked([&](State& state) { state.bindings.erase(binding); }); });
    own.real.ReleaseIoBinding(binding);
  });
}

}  // namespace

void watch_sessions(Build& build) {
  watch_creation(build);
  watch_runs(build);
}

}  // namespace ortprof::hook
