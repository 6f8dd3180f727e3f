#include "ortprof/profile/serial.hpp"

#include "ortprof/profile/json_fields.hpp"
#include "ortprof/profile/migration.hpp"
#include "ortprof/profile/packed_columns.hpp"
#include "ortprof/profile/size_limits.hpp"
#include "ortprof/profile/validate.hpp"

namespace ortprof {
using nlohmann::json;

ORTPROF_DEFINE_JSON(Note, code, message)
ORTPROF_DEFINE_JSON(TensorShape, type, dims)
ORTPROF_DEFINE_JSON(Shapes, inputs, outputs)
ORTPROF_DEFINE_JSON(Lifetime, tensor, last_reader, fate)
ORTPROF_DEFINE_JSON(Origin, mapping, source_nodes, module, producers, tensors, lifetimes, reads_only_weights,
                    denormal_share)
ORTPROF_DEFINE_JSON(Node, name, op, provider, index, parent, session, partition, uses_pool, origin)
ORTPROF_DEFINE_JSON(Work, node, shapes, flops, bytes)
ORTPROF_DEFINE_JSON(Kernel, name, is_copy)
ORTPROF_DEFINE_JSON(GenerationStep, phase, token, cache_length)
ORTPROF_DEFINE_JSON(Generation, model, prompt_tokens, token_ids, weight_bytes, cache_bytes,
                    cache_bytes_per_token, shares_cache)
ORTPROF_DEFINE_JSON(Sample, name, shapes, weight, recorded_us, replayed_us, step)
ORTPROF_DEFINE_JSON(Tally, runs, run_us, creations, start_us, processes, distinct_shapes)
ORTPROF_DEFINE_JSON(ProgramRun, exit_status, signal, wall_us, runs_us, start_us, cpu_us, peak_bytes)
ORTPROF_DEFINE_JSON(Startup, load_us, init_us, first_run_us)
ORTPROF_DEFINE_JSON(Usage, seconds, cpu_seconds, waiting_seconds)
ORTPROF_DEFINE_JSON(ProcessMemory, loaded_bytes, held_bytes, peak_bytes, runtime_bytes, arena_bytes)
ORTPROF_DEFINE_JSON(Source, name, session, incomplete, startup, usage, memory, typical_latency_us, slowdown,
                    probe_cost_us, tally, joins_previous)
ORTPROF_DEFINE_JSON(Arena::Raise, node, bytes)
ORTPROF_DEFINE_JSON(Arena, provider, peak_bytes, held_bytes, last_run_peak_bytes, raises)
ORTPROF_DEFINE_JSON(ProviderRequest, name, options)
ORTPROF_DEFINE_JSON(SessionSettings, threads, parallel, providers, opt_level, arena, memory_pattern, config,
                    fixed_dims, op_libraries, plugins)
ORTPROF_DEFINE_JSON(PluginProvider, provider, library, registered_as, first_device)
ORTPROF_DEFINE_JSON(Runtime, version, path, providers, plugins, has_tensorrt_package)
ORTPROF_DEFINE_JSON(InputSummary, name, type, shape, values, smallest, largest)
ORTPROF_DEFINE_JSON(Traffic, concurrency, rate, io_binding)
ORTPROF_DEFINE_JSON(MachinePeaks::Bandwidth, working_set_bytes, gb_per_s)
ORTPROF_DEFINE_JSON(MachinePeaks, gflops, int8_gops, dispatch_us, bandwidth)
ORTPROF_DEFINE_JSON(Machine, cpu, system, logical_cores, physical_cores, allowed_cores, cpu_quota,
                    memory_bytes)
ORTPROF_DEFINE_JSON(Session, name, pool_threads, arenas, model, model_hash, settings, traffic, runtime,
                    threads, reachable_cores, machine, inputs, dims, denotations, batch, folded_nodes,
                    weight_bytes, prepacked_bytes, weights_as_inputs, float_nbits_products, padding_share,
                    peaks, created_at, unavailable_providers, shares_pool)
ORTPROF_DEFINE_JSON(OutputDifference, name, mismatch, error, is_discrete, max_absolute, max_relative, cosine,
                    masked)
ORTPROF_DEFINE_JSON(RemedyTrial, code, speedup, low, high, held_bytes, failure, peak_bytes, held_before,
                    peak_before, error, flags, session, is_brief)
ORTPROF_DEFINE_JSON(NodeError, node, ops, source_nodes, tensor, error, own_error, mismatch, is_own_mismatch)
ORTPROF_DEFINE_JSON(NonFiniteNode, side, node, op, sample, is_nan)
ORTPROF_DEFINE_JSON(Accuracy, nodes, non_finite, samples)
ORTPROF_DEFINE_JSON(Pairing, took_turns, outputs, labels, accuracy)

namespace {

void visit_columns(auto& profile, const auto& column) {
  column("/runs/start_us", profile.runs, &Run::start_us);
  column("/runs/duration_us", profile.runs, &Run::duration_us);
  column("/runs/outside_us", profile.runs, &Run::outside_us);
  column("/runs/role", profile.runs, &Run::role);
  column("/runs/instrument", profile.runs, &Run::instrument);
  column("/runs/phase", profile.runs, &Run::phase);
  column("/runs/source", profile.runs, &Run::source);
  column("/runs/sample", profile.runs, &Run::sample);
  column("/runs/weight", profile.runs, &Run::weight);
  column("/runs/work", profile.runs, &Run::work);
  column("/calls/run", profile.calls, &Call::run);
  column("/calls/node", profile.calls, &Call::node);
  column("/calls/shapes", profile.calls, &Call::shapes);
  column("/calls/self_us", profile.calls, &Call::self_us);
  column("/waits/call", profile.waits, &Wait::call);
  column("/waits/us", profile.waits, &Wait::us);
  column("/device_calls/run", profile.device_calls, &DeviceCall::run);
  column("/device_calls/node", profile.device_calls, &DeviceCall::node);
  column("/device_calls/shapes", profile.device_calls, &DeviceCall::shapes);
  column("/device_calls/kernel", profile.device_calls, &DeviceCall::kernel);
  column("/device_calls/device_us", profile.device_calls, &DeviceCall::device_us);
}

void visit_span_columns(auto& timeline, const auto& column) {
  column("/node", timeline.spans, &Span::node);
  column("/kernel", timeline.spans, &Span::kernel);
  column("/lane", timeline.spans, &Span::lane);
  column("/depth", timeline.spans, &Span::depth);
  column("/start_us", timeline.spans, &Span::start_us);
  column("/duration_us", timeline.spans, &Span::duration_us);
  column("/bytes_in_use", timeline.spans, &Span::bytes_in_use);
}

void visit_program(auto& program, const auto& field, const auto& column) {
  field("command", program.command);
  field("runs", program.runs);
  field("is_timeline_cut", program.is_timeline_cut);
  column("/timeline/session", program.timeline, &Activity::session);
  column("/timeline/thread", program.timeline, &Activity::thread);
  column("/timeline/is_start", program.timeline, &Activity::is_start);
  column("/timeline/start_us", program.timeline, &Activity::start_us);
  column("/timeline/duration_us", program.timeline, &Activity::duration_us);
}

void visit_fields(auto& profile, const auto& field) {
  field("sessions", profile.sessions);
  field("sources", profile.sources);
  field("samples", profile.samples);
  field("nodes", profile.nodes);
  field("shapes", profile.shapes);
  field("kernels", profile.kernels);
  field("timelines", profile.timelines);
  field("work", profile.work);
  field("notes", profile.notes);
  field("program", profile.program);
  field("generation", profile.generation);
  field("overrides", profile.overrides);
}

void visit_conclusions(auto& recording, const auto& field) {
  field("title", recording.title);
  field("trials", recording.trials);
  field("side_b", recording.side_b);
  field("pairing", recording.pairing);
}

}  // namespace

void to_json(json& out, const Timeline& timeline) {
  out["run"] = timeline.run;
  visit_span_columns(timeline, ColumnWriter{out});
}

void from_json(const json& in, Timeline& timeline) {
  in.at("run").get_to(timeline.run);
  visit_span_columns(timeline, ColumnReader{in});
}

void to_json(json& out, const Program& program) {
  visit_program(program, [&](const char* name, const auto& field) { out[name] = field; }, ColumnWriter{out});
}

void from_json(const json& in, Program& program) {
  visit_program(
      program, [&](const char* name, auto& field) { read_field(in, name, field); }, ColumnReader{in});
}

void to_json(json& json, const Profile& value) {
  visit_fields(value, [&](const char* name, const auto& field) { json[name] = field; });
  visit_columns(value, ColumnWriter{json});
}

void from_json(const json& json, Profile& value) {
  visit_fields(value, [&](const char* name, auto& field) { read_field(json, name, field); });
  visit_columns(value, ColumnReader{json});
}

std::string serialize(const Recording& recording) {
  json saved = recording.profile;
  saved["version"] = kProfileVersion;
  visit_conclusions(recording,
                    [&](const char* name, const auto& field) { saved["conclusions"][name] = field; });
  std::string text = saved.dump(-1, ' ', false, json::error_handler_t::replace);
  // What cannot be read back must not be written.
  check_text(text);
  check_expansion(saved, text);
  return text;
}

Recording deserialize(std::string_view text) {
  int version = 0;
  try {
    check_text(text);
    const json saved = json::parse(text);
    version = saved.at("version");
    if (version <= kProfileVersion) {
      check_expansion(saved, text);
      Recording recording = version == 1 ? read_version_1(saved) : Recording{saved};
      if (version > 1)
        visit_conclusions(recording, [&](const char* name, auto& field) {
          read_field(saved.at("conclusions"), name, field);
        });
      validate(recording.profile);
      if (recording.side_b) validate(*recording.side_b);
      return recording;
    }
  } catch (const TooLarge&) {
    throw;
  } catch (const json::exception& error) {
    fail("the saved profile is damaged: {:.200}", error.what());
  } catch (const Error& error) {
    fail("the saved profile is damaged: {}", error.what());
  }
  fail("the saved profile has format version {}, and this ortprof reads up to version {}. Upgrade ortprof.",
       version, kProfileVersion);
}

}  // namespace ortprof
