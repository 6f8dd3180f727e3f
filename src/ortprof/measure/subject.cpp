#include "ortprof/measure/subject.hpp"

#include <algorithm>
#include <cmath>

#include "ortprof/base/range_check.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/profile/session_settings.hpp"

namespace ortprof {
namespace {

void check_ranges(const RunOptions& options) {
  constexpr uint32_t kMaxRuns = 20'000'000;
  check_range("--threads", options.session.threads, 0, 1024);
  check_range("--parallel", options.session.parallel, 0, 1024);
  check_range("--concurrency", options.traffic.concurrency, 1, 1024);
  constexpr int kMaxPrompt = 1 << 20, kMaxNewTokens = 1 << 16;
  check_range("--prompt", options.prompt, 0, kMaxPrompt);
  check_range("--generate", options.generate, 0, kMaxNewTokens);
  check_range("--runs", options.runs.value_or(0), 0U, kMaxRuns);
  check_range("--warmup", options.warmup.value_or(0), 0U, kMaxRuns);
  check_range("--time", options.seconds.value_or(1), 0.001, 1e6);
  check_range("--timeout", options.timeout_seconds, 0.001, 1e9);
  if (options.traffic.rate != 0) check_range("--rate", options.traffic.rate, 0.01, 1e7);
  if (options.runs && options.seconds) fail<UsageError>("give --runs or --time, not both.");
}

void check_sizes(const RunOptions& options, const InputRequest& inputs) {
  constexpr int64_t kZero = 0;
  for (const auto& [name, size] : options.session.fixed_dims)
    check_range("--fix-dim", size, kZero, INT64_MAX);
  for (const auto& [name, size] : inputs.dims) check_range("--dim", size, kZero, INT64_MAX);
  for (const auto& [name, shape] : inputs.shapes) {
    for (const int64_t size : shape) check_range("--shape", size, kZero, INT64_MAX);
  }
}

/// Makes the subject generate or, for the folder of another kind of model, run that model's file.
void adopt_folder(Subject& subject, bool is_asked) {
  RunOptions& options = subject.options;
  ModelFolder folder = read_model_folder(options.model);
  std::ranges::copy(folder.notes, std::back_inserter(subject.runtime.notes));
  if (!folder.may_generate && !is_asked) {
    options.model = folder.files.back();
    return;
  }
  if (options.traffic.concurrency > 1 || options.traffic.rate > 0)
    fail<UsageError>("a generation runs one sequence at a time. Leave out --concurrency and --rate.");
  if (!options.save_trace.empty() || !options.save_optimized.empty() || !options.only_session.empty())
    fail<UsageError>(
        "--save-trace, --save-optimized and --session are not for a generation. Run one of its files, such "
        "as {}.",
        folder.files.back().string());
  options.session = overlay(folder.settings, options.session, options.restated);
  subject.generation = std::move(folder);
}

}  // namespace

Subject Subject::of_kept_folder(const RunOptions& options, double seconds) {
  KeptWorkload workload = read_kept_workload(options.model);
  std::vector<std::string> names;
  for (const KeptSession& session : workload.sessions) names.push_back(session.name);
  const auto check_named = [&](const char* flag, const std::string& word) {
    if (std::ranges::none_of(workload.sessions,
                             [&](const KeptSession& session) { return session.is_named(word); }))
      fail("{}: {} has no session named {}. {}", flag, options.model.string(), word, suggest(word, names));
  };
  if (const std::string& word = options.only_session; !word.empty()) {
    check_named("--session", word);
    const bool is_a_name = std::ranges::count(names, word) > 0;
    std::erase_if(workload.sessions, [&](const KeptSession& session) {
      return is_a_name ? session.name != word : !session.is_named(word);
    });
  }
  for (const auto& [old, replacement] : options.replacements) check_named("--replace", old);
  return of_workload(options, std::move(workload), seconds);
}

void check_fits_workload(const RunOptions& options) {
  check_ranges(options);
  if (!options.dims.empty() || !options.shapes.empty() || !options.inputs.empty() ||
      !options.values.empty() || !options.samples.files().empty() || options.prompt > 0 ||
      options.generate > 0)
    fail<UsageError>(
        "a program or a kept workload has its own inputs. Leave out --dim, --shape, --input, --value, "
        "--prompt and --generate.");
  for (const auto& [old, replacement] : options.replacements) open_for_reading(replacement);
}

std::vector<std::string> override_flags(const RunOptions& options) {
  std::vector<std::string> flags = override_flags(options.session, options.restated);
  for (const auto& [old, replacement] : options.replacements)
    flags.insert(flags.end(), {"--replace", old + "=" + replacement.string()});
  if (!flags.empty() && !options.only_session.empty())
    flags.insert(flags.end(), {"--session", options.only_session});
  return flags;
}

Subject Subject::of_workload(const RunOptions& options, KeptWorkload workload, double seconds) {
  constexpr size_t kMostSamples = 8;
  check_fits_workload(options);
  double total_us = 0;
  for (const KeptSession& session : workload.sessions) total_us += session.total_us();
  for (KeptSession& session : workload.sessions)
    session.thin(std::isinf(seconds) ? SIZE_MAX : kMostSamples, seconds * session.total_us() / total_us);
  const std::string& recorded = workload.sessions.front().runtime;
  std::error_code absent;
  const bool is_there = options.runtime.empty() && std::filesystem::exists(recorded, absent);
  RuntimeChoice runtime = choose_runtime(is_there ? recorded : options.runtime);
  if (!is_there && options.runtime.empty())
    runtime.notes.push_back(
        {NoteCode::kRuntimeSkipped,
         "The ONNX Runtime that was recorded is not here, so another ran. --runtime names one."});
  return {.options = options,
          .runtime = runtime,
          .compiled_graphs = std::make_shared<ScratchFolder>(),
          .workload = std::make_shared<const KeptWorkload>(std::move(workload))};
}

std::vector<Subject> Subject::parts() const {
  std::vector<Subject> parts;
  for (const Path& file : generation ? generation->files : std::vector<Path>()) {
    Subject& part =
        parts.emplace_back(Subject{.options = options,
                                   .runtime = runtime,
                                   .compiled_graphs = compiled_graphs,
                                   .probed_folder = probed_folder.empty() ? "" : probed_folder / file.stem(),
                                   .timeout_option = timeout_option});
    std::tie(part.options.model, part.options.runs, part.session_name) = std::tuple(file, 0, file.stem());
    // Only a binding leaves the cache on a device.
    part.options.traffic.io_binding |= std::ranges::any_of(
        options.session.providers,
        [](const ProviderRequest& provider) { return !same_provider(provider.name, kCpuProvider); });
  }
  if (!workload) return generation ? parts : std::vector{*this};
  for (const KeptSession& session : workload->sessions) {
    Subject& part = parts.emplace_back(*this);
    std::tie(part.workload, part.kept, part.model_hash) = std::tuple(nullptr, session, session.model_hash);
    std::tie(part.session_name, part.shared_buffers) = std::tie(session.name, session.shared_buffers);
    const bool is_chosen = options.only_session.empty() || session.is_named(options.only_session);
    part.options.session =
        is_chosen ? overlay(session.settings, options.session, options.restated) : session.settings;
    part.options.model = session.model;
    for (const auto& [old, replacement] : options.replacements) {
      if (is_chosen && session.is_named(old))
        std::tie(part.options.model, part.model_hash) = std::pair(replacement, "");
    }
    for (const KeptSample& sample : session.samples) part.inputs.files.push_back({"", sample.folder});
  }
  return parts;
}

Subject Subject::from(const RunOptions& options, InputRequest inputs, bool generates) {
  if (is_kept_workload(options.model)) {
    constexpr double kPassSeconds = 1;
    Subject whole = of_kept_folder(options, kPassSeconds);
    return whole.workload->sessions.size() == 1 ? whole.parts().front() : whole;
  }
  if (!options.replacements.empty())
    fail<UsageError>("--replace is for a program or a kept workload. Name the other model itself.");
  if (options.model.empty()) fail<UsageError>("name a model.");
  check_ranges(options);
  check_sizes(options, inputs);
  // ORT would write that file in every session, and over whatever is there.
  if (options.session.config.contains("session.optimized_model_filepath"))
    fail<UsageError>("--config session.optimized_model_filepath: use --save-optimized.");
  std::error_code absent;
  const bool is_folder = std::filesystem::is_directory(options.model, absent);
  if (!is_folder) open_for_reading(options.model);
  Subject subject{.options = options,
                  .inputs = std::move(inputs),
                  .runtime = choose_runtime(options.runtime),
                  .compiled_graphs = std::make_shared<ScratchFolder>()};
  generates |= options.prompt > 0 || options.generate > 0;
  if (is_folder || generates) adopt_folder(subject, generates);
  return subject;
}

Job Subject::job() const {
  // A first run that counts must not be profiled, and a long warm-up would fill the trace.
  constexpr uint32_t kLongWarmup = 100;
  const uint32_t warmup = options.warmup.value_or(1);
  return {
      .model = options.model.string(),
      .session = options.session,
      .io_binding = options.traffic.io_binding,
      .inputs = inputs,
      .inputs_to_copy = inputs_to_copy,
      .create_only = options.runs == 0U,
      .cache_folder = compiled_graphs->path() /
                      (session_name.empty() ? "" : std::to_string(std::hash<std::string>()(session_name))),
      .may_stay_profiled =
          options.runs != 0U && options.method != Instrument::kNone && warmup > 0 && warmup <= kLongWarmup,
      .shared_buffers = shared_buffers,
      .name = session_name};
}

}  // namespace ortprof
