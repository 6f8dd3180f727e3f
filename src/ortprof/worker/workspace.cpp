#include "ortprof/worker/workspace.hpp"

#include "ortprof/base/fail.hpp"
#include "ortprof/base/resource_use.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/graph/model_file.hpp"
#include "ortprof/graph/partial_model.hpp"
#include "ortprof/graph/tensors/element_type.hpp"
#include "ortprof/import/read_trace.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/worker/config_keys.hpp"
#include "ortprof/worker/handover.hpp"
#include "ortprof/worker/providers.hpp"

namespace ortprof {
namespace fs = std::filesystem;
namespace {

std::string_view advice_on(std::string_view message) {
  if (contains(message, "is not a registered function/op"))
    return "If the model has custom operators, load them with --op-library. Else try a newer --runtime.";
  if (contains_any(message, {"IR version", "pset", "Could not find an implementation"}))
    return "Try a newer --runtime, or export for an older opset.";
  if (contains(message, "graph capture"))
    return "Switch the capture off, or give every node to that provider.";
  if (contains(message, "compiled nodes")) return "A model whose nodes a provider compiles cannot be saved.";
  if (contains_any(message, {"bad_alloc", "Failed to allocate"})) return "There is not enough memory.";
  return "Check the settings, and that the model passes onnx.checker.";
}

/// ORT does not say why one of its writes failed, or even that it did.
[[noreturn]] void refuse_full_disk(const Path& scratch) {
  fail(
      "ONNX Runtime could not write its files in {}. There is no space left, or the size of a file is "
      "limited. TMPDIR chooses another place.",
      scratch.parent_path().string());
}

/// Runs only the nodes that compute `tensors`, and joins their values over one pass. Empty if those do not
/// run on their own.
TensorValues evaluate(const OrtLibrary& ort, const GraphIndex& graph, const std::vector<uint32_t>& tensors,
                      SampleInputs& samples, const Rotation& rotation) {
  const std::optional<std::string> model = tensors.empty() ? std::nullopt : model_computing(graph, tensors);
  if (!model) return {};
  std::vector<const char*> outputs;
  for (const uint32_t tensor : tensors) outputs.push_back(graph.tensors[tensor].name.data());
  TensorValues values;
  try {
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(1);
    Ort::Session session(ort.env, model->data(), model->size(), options);
    for (uint32_t turn = 0; turn < rotation.in_turn; ++turn) {
      const std::shared_ptr<const Inputs> inputs = samples.inputs_of(rotation.sample_at(turn));
      std::vector<const char*> names;
      for (const std::string& name : inputs->names) names.push_back(name.c_str());
      for (size_t at = 0;
           const Ort::Value& value : session.Run({}, names.data(), inputs->values.data(), names.size(),
                                                 outputs.data(), outputs.size())) {
        const HostTensor tensor = read_tensors(value).at(0);
        std::vector<double>& numbers = values[tensors[at++]];
        for (size_t index = 0; index < tensor.size(); ++index)
          numbers.push_back(element_type(tensor.type).read(tensor.bytes.data(), index));
      }
    }
  } catch (const Ort::Exception&) {
    return {};
  }
  return values;
}

}  // namespace

Outline::Outline(const Path& path) : model(read_model_outline(path)), graph(model) {}

Workspace::Workspace(OrtLibrary& library, Path scratch_folder, Job for_job)
    : ort(library),
      scratch(std::move(scratch_folder)),
      job(std::move(for_job)),
      requested_(job.session.providers) {
  if (!check_model_file(job.model)) outline_.emplace(job.model);
  weight_bytes_ = fs::file_size(job.model);
  for (const Path& file : outline_ ? outline_->graph.external_files(job.model) : std::vector<Path>()) {
    if (!fs::is_regular_file(file))
      fail("{} keeps its weights in {}, which is missing. Put that file beside the model.", job.model,
           file.string());
    weight_bytes_ += fs::file_size(file);
  }
  ort.register_plugins(job.session.plugins);
  choose_providers(ProviderCheck::kAppend);
}

bool Workspace::choose_providers(ProviderCheck check) {
  notes.clear();
  const std::vector<ProviderRequest> before =
      std::exchange(job.session.providers, settle_providers(ort, requested_, check, notes));
  note_unknown_config(ort.runtime, job.session, notes);
  // A device's driver reserves far more address space than it uses.
  if (provider_names(ort, job.session.providers).front() == kCpuProvider)
    refuse_allocations_past_memory(weight_bytes_);
  if (cache_ && before == job.session.providers) return false;
  const bool is_compiled =
      outline_ && std::ranges::count(outline_->graph.nodes, "EPContext", &GraphIndex::Node::op) > 0;
  cache_ = std::make_unique<CompileCache>(ort.runtime, job, is_compiled);
  return true;
}

std::unique_ptr<InferenceSession> Workspace::open(const SessionExtras& extras) {
  const bool is_first = !std::exchange(has_checked_devices_, true);
  try {
    auto [model, settings] = cache_->next_session();
    return std::make_unique<InferenceSession>(ort, model, std::move(settings), extras);
  } catch (const Ort::Exception& error) {
    if (is_first && !requested_.empty() && choose_providers(ProviderCheck::kSession)) return open(extras);
    if (cache_->give_up_context()) return open(extras);
    if (!extras.optimized_model.empty()) {
      constexpr uintmax_t kAsGoodAsFull = 1 << 16;
      const bool is_full = fs::space(scratch).available < kAsGoodAsFull;
      for (const char* ending : {"", ".data"}) fs::remove(extras.optimized_model.string() + ending);
      if (is_full) refuse_full_disk(scratch);
    }
    fail("ONNX Runtime {} cannot load {}. {} It says: {}", ort.runtime.version, job.model,
         advice_on(error.what()), tidy_message(error));
  }
}

SampleInputs& Workspace::inputs() {
  if (!inputs_) use_inputs(decode_plans(job.inputs_to_copy));
  return *inputs_;
}

SessionExtras Workspace::saving(const Path& optimized_model) const {
  // Weights stay inside where they can, since ORT then copies them to aligned memory.
  constexpr uintmax_t kLargestInline = uintmax_t{1} << 30;
  const bool is_large = outline_ && (fs::file_size(job.model) > kLargestInline ||
                                     !outline_->graph.external_files(job.model).empty());
  return {.optimized_model = optimized_model,
          .weights_apart = is_large && optimized_model.extension() != ".ort"};
}

SessionExtras Workspace::tracing(const std::string& name) {
  SessionExtras extras = name.empty() ? SessionExtras() : saving(scratch / name);
  extras.io_binding = job.io_binding;
  extras.trace_prefix = scratch / ("trace" + std::to_string(traces_++));
  return extras;
}

void Workspace::annotate(Profile& profile, const GraphIndex& optimised, std::span<const uint32_t> profiled,
                         const Rotation& rotation, const Path& weights_folder) {
  ortprof::annotate(profile, *graph(), optimised, profiled,
                    evaluate(ort, optimised, tensors_that_size_work(optimised), inputs(), rotation),
                    weights_folder.empty() ? scratch : weights_folder);
}

Path Workspace::checked_whole(const Path& trace) const {
  if (!fs::exists(trace) || !MappedFile(trace).bytes().ends_with("]\n")) refuse_full_disk(scratch);
  return trace;
}

Profile Workspace::read_own_trace(const Path& trace, bool keep) const {
  constexpr int kFirstToEscape = 31;
  Profile profile =
      read_recording(*open_text(checked_whole(trace)), "ONNX Runtime's trace",
                     {.names = ort.api_version() >= kFirstToEscape ? NameRule::kEscaped : NameRule::kRaw})
          .profile;
  // Samples of one token are no steps of a decoder.
  for (Run& run : profile.runs) run.phase = Phase::kNone;
  std::erase_if(profile.notes, [](const Note& note) {
    return note.code == NoteCode::kColdRun;
  });  // not the measurement's first
  if (!keep) fs::remove(trace);
  return profile;
}

}  // namespace ortprof
