#include "ortprof/worker/first_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/base/machine.hpp"
#include "ortprof/base/resource_use.hpp"
#include "ortprof/base/stopwatch.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/graph/generation/decoder_inputs.hpp"
#include "ortprof/graph/inputs/input_files.hpp"
#include "ortprof/graph/inputs/input_planner.hpp"
#include "ortprof/import/read_trace.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/worker/handover.hpp"
#include "ortprof/worker/node_timer.hpp"
#include "ortprof/worker/providers.hpp"
#include "ortprof/worker/sample_copies.hpp"
#include "ortprof/worker/timed_runs.hpp"
#include "ortprof/worker/topology.hpp"

namespace ortprof {
namespace {

/// Only ORT's profiler tells loading from initialising. It is off again before the first run, unless a
/// session of its own for the nodes would cost a compile.
void create(Workspace& workspace, PlainSession& plain) {
  plain.session.reset();
  const int threads_before = thread_count();
  const Stopwatch creation;
  SessionExtras extras = workspace.tracing();
  extras.may_capture = true;
  plain.session = workspace.open(extras);
  const double total_us = creation.microseconds();
  const SessionSettings& settings = workspace.job.session;
  const int pool_threads = thread_count() - threads_before - std::max(settings.parallel - 1, 0);
  Session& session = plain.loaded.session;
  session.settings = settings;
  session.runtime = workspace.ort.runtime;
  session.runtime.providers = provider_names(workspace.ort, settings.providers);
  const bool only_ort_starts_threads = session.runtime.providers.size() == 1;
  session.threads = settings.threads > 0      ? settings.threads
                    : only_ort_starts_threads ? pool_threads + 1
                                              : session.machine.physical_cores;
  plain.loaded.is_compiled = compiles_graph(settings);
  plain.loaded.is_profiled = plain.loaded.is_compiled && workspace.job.may_stay_profiled &&
                             !captures_graph(settings) && most_events_per_run(workspace);
  Startup& startup = plain.loaded.source.startup =
      plain.loaded.is_profiled ? Startup() : read_startup(plain.session->end_profiling());
  startup.init_us = total_us - startup.load_us.value_or(0);  // with the thread pools and the providers
  plain.loaded.source.memory.loaded_bytes = resource_use().resident_bytes;
}

void check_fixed_dims(const Workspace& workspace, std::vector<std::string>& denotations) {
  if (workspace.graph() == nullptr) return;
  std::set<std::string> names;
  for (const auto& input : workspace.graph()->graphs.front().proto->input()) {
    for (const auto& dim : input.type().tensor_type().shape().dim()) {
      names.insert(dim.dim_param());
      if (!dim.denotation().empty() && names.insert(dim.denotation()).second)
        denotations.push_back(dim.denotation());
    }
  }
  names.erase("");
  for (const auto& [name, size] : workspace.job.session.fixed_dims) {
    if (!names.contains(name))
      fail("--fix-dim: the model has no free dimension named {}. {}", name,
           suggest(name, std::vector(names.begin(), names.end())));
    const auto given = workspace.job.inputs.dims.find(name);
    if (given != workspace.job.inputs.dims.end() && given->second != size)
      fail("--dim and --fix-dim give {} different sizes.", name);
  }
}

/// Throws Ort::Exception if the model does not run on these inputs.
std::vector<NamedTensors> run_first(Workspace& workspace, PlainSession& plain, const InputPlan& plan) {
  workspace.use_inputs({plan});
  plain.session->feed(workspace.inputs().inputs_of(0));
  UsageMeter meter;
  meter.start();
  const std::vector<Ort::Value> outputs = plain.session->run_for_values();
  Source& source = plain.loaded.source;
  source.usage = meter.stop();
  source.startup.first_run_us = 1e6 * source.usage.seconds;
  return plain.session->read_outputs(outputs);
}

void describe_samples(const std::vector<InputPlan>& plans, Loaded& loaded) {
  Session& session = loaded.session;
  session.inputs = summarize(plans);
  session.dims = plans.front().dims;
  session.batch = 0;
  Interner<std::string> files;
  for (const InputPlan& plan : plans) {
    Sample& sample = loaded.samples.emplace_back(plan.name);
    for (const InputSpec& input : plan.inputs) {
      sample.shapes.push_back(input.shape);
      for (const std::string& file : input.files) {
        if (files(file) == loaded.input_files.size()) loaded.input_files.push_back(file);
      }
    }
    std::erase_if(session.dims, [&](const auto& dim) {
      return !plan.dims.contains(dim.first) || plan.dims.at(dim.first) != dim.second;
    });
    session.batch = session.batch && plan.batch
                        ? std::optional(*session.batch + static_cast<double>(*plan.batch))
                        : std::nullopt;
  }
  if (session.batch) *session.batch /= static_cast<double>(plans.size());
  loaded.input_plans = encode_plans(plans);
  loaded.has_real_inputs = !loaded.input_files.empty();
  if (loaded.has_real_inputs) session.padding_share = padding_share(plans);
}

void add_notes(const Workspace& workspace, const InputPlan& plan, const std::vector<NamedTensors>& outputs,
               Loaded& loaded) {
  if (!plan.assumed.empty()) {
    loaded.notes.push_back(
        {NoteCode::kAssumedDims, fmt::format("Assumed {}. Set sizes with --dim NAME=N or --shape INPUT=AxB.",
                                             list_of(plan.assumed))});
  }
  if (const auto folder = find_test_data(workspace.job.model);
      folder && !workspace.job.inputs.has_data() && !plan.inputs.empty()) {
    loaded.notes.push_back(
        {NoteCode::kTestData,
         fmt::format(
             fmt::runtime(loaded.has_real_inputs
                              ? "The inputs come from {}."
                              : "{} was not used: other inputs were set, or it does not fit the model."),
             folder->string())});
  }
  std::vector<std::string> names;
  std::ranges::transform(outputs, std::back_inserter(names), &NamedTensors::name);
  if (workspace.job.name.empty() && std::ranges::any_of(plan.inputs, [&](const InputSpec& input) {
        return !find_present(input.name, names).empty();
      }))
    loaded.notes.push_back({NoteCode::kOneStep,
                            "This is one step of a decoder. For the time to the first token and tokens a "
                            "second, add --generate 64."});
  std::vector<std::string> non_finite;
  for (const NamedTensors& output : outputs) {
    if (std::ranges::count(output.tensors, 0U, &HostTensor::size) > 0)
      loaded.empty_outputs.push_back(output.name);
    if (std::ranges::any_of(output.tensors, has_non_finite)) non_finite.push_back(output.name);
  }
  if (non_finite.empty()) return;
  loaded.notes.push_back(
      {NoteCode::kNonFiniteOutputs,
       fmt::format(
           "Output {} holds NaN or infinity, so these inputs may not make the model do its usual work. "
           "Give real ones with --input.",
           list_of(non_finite, 3))});
}

void note_settings(Loaded& loaded) {
  const Session& session = loaded.session;
  if (captures_graph(session.settings)) {
    loaded.notes.push_back(
        {NoteCode::kGraphCapture,
         "The latency is that of a captured graph, run through an IO binding of fixed buffers. A "
         "replay shows no nodes, so any times of nodes were taken with the capture off."});
  }
  if (session.reachable_cores <= session.machine.allowed_cores) return;
  loaded.notes.push_back(
      {NoteCode::kOutsideAffinity,
       fmt::format(
           "The affinity mask allows {}, but ONNX Runtime pinned its threads to others too, so this ran on "
           "{}. With --threads it keeps to the mask.",
           count_of(static_cast<size_t>(session.machine.allowed_cores), "core"), session.reachable_cores)});
}

/// The inputs that the first of a program's samples feeds.
std::vector<std::string> fed_by_program(const Job& job) {
  std::vector<std::string> names;
  if (job.name.empty() || job.inputs.files.empty()) return names;
  for (const Path& file : std::filesystem::directory_iterator(job.inputs.files.front().path)) {
    if (file.extension() == ".pb") names.push_back(stored_name(file));
  }
  return names;
}

void find_inputs(Workspace& workspace, PlainSession& plain) {
  constexpr double kMostSearchSeconds = 20;
  InputRequest request = workspace.job.inputs;
  for (const auto& [name, size] : workspace.job.session.fixed_dims)
    request.dims.erase(name);  // no longer free
  const InputPlanner planner(
      workspace.job.model,
      declared_inputs(plain.session->ort_session(), workspace.graph(), fed_by_program(workspace.job)),
      workspace.graph(), request);
  std::optional<std::pair<InputPlan, std::string>> first_failure;
  bool is_first = true;
  bool found = false;
  const Stopwatch searching;
  planner.offer_candidates(decode_plans(workspace.job.inputs_to_copy), [&](const InputCandidate& candidate) {
    // All are planned before any runs, so that one which does not fit is named at once.
    std::vector<InputPlan> plans{candidate.plan(0)};
    for (size_t sample = 1; sample < candidate.samples; ++sample) {
      plans.push_back(candidate.plan(sample));
      if (sample % 1000 == 0) report_progress("Listing samples", 0);
    }
    const InputPlan& plan = plans.front();
    const bool may_be_stray_test_data = std::exchange(is_first, false) && !request.has_data() &&
                                        !plan.inputs.empty() && !plan.inputs.front().files.empty();
    try {
      std::vector<NamedTensors> outputs = run_first(workspace, plain, plan);
      if (first_failure && !plain.loaded.is_compiled) {  // the failed runs have warmed this session
        create(workspace, plain);
        outputs = run_first(workspace, plain, plan);
      }
      describe_samples(plans, plain.loaded);
      add_notes(workspace, plan, outputs, plain.loaded);
      workspace.use_inputs(std::move(plans));
      return found = true;
    } catch (const Ort::Exception& error) {
      if (contains_any(error.what(), {"bad_alloc", "Failed to allocate"}) && plan.assumed.empty()) {
        fail(
            "the model needs more memory than is free for these input sizes. Make them smaller with --dim or "
            "--shape. ONNX Runtime says: {}",
            tidy_message(error));
      }
      if (!first_failure) first_failure.emplace(plan, tidy_message(error));
    } catch (const Error&) {
      if (!first_failure && !may_be_stray_test_data) throw;
    }
    report_progress("Trying other inputs", 0);
    return first_failure && searching.seconds() > kMostSearchSeconds;
  });
  if (!found) throw Error(planner.explain_failure(first_failure.value().first, first_failure.value().second));
}

}  // namespace

PlainSession start_plain_session(Workspace& workspace) {
  const Job& job = workspace.job;
  PlainSession plain{.loaded = {.session = {.machine = describe_machine()}, .model_files = {job.model}}};
  check_fixed_dims(workspace, plain.loaded.session.denotations);
  if (workspace.graph() != nullptr) {
    plain.loaded.is_random = workspace.graph()->has_random_nodes();
    plain.loaded.session.weights_as_inputs = workspace.graph()->overridable_weights();
    plain.loaded.session.float_nbits_products = workspace.graph()->float_nbits_products();
    for (const Path& file : workspace.graph()->external_files(job.model))
      plain.loaded.model_files.push_back(file.string());
  }
  const ResourceUse before = resource_use();
  create(workspace, plain);
  plain.loaded.notes = workspace.notes;
  if (!job.create_only) find_inputs(workspace, plain);
  plain.loaded.restarts_cheaply = workspace.restarts_cheaply();
  plain.loaded.session.reachable_cores = reachable_cores();
  note_settings(plain.loaded);
  const ResourceUse use = resource_use();
  ProcessMemory& memory = plain.loaded.source.memory;
  std::tie(memory.held_bytes, memory.peak_bytes) = std::tie(use.resident_bytes, use.peak_resident_bytes);
  // Weights in other files are mapped as code is, so then the two cannot be told apart.
  memory.runtime_bytes =
      before.resident_bytes + (plain.loaded.model_files.size() == 1
                                   ? use.mapped_bytes - std::min(use.mapped_bytes, before.mapped_bytes)
                                   : 0);
  return plain;
}

}  // namespace ortprof
