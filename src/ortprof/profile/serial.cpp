#include "ortprof/profile/serial.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>

#include "ortprof/base/encoding.hpp"
#include "ortprof/base/fail.hpp"
#include "ortprof/base/machine.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/profile/json_fields.hpp"
#include "ortprof/profile/validate.hpp"

namespace ortprof {

using nlohmann::json;

NLOHMANN_JSON_SERIALIZE_ENUM(Mapping, {{Mapping::kUnknown, "unknown"},
                                       {Mapping::kExact, "exact"},
                                       {Mapping::kGroup, "group"},
                                       {Mapping::kInserted, "inserted"}})
ORTPROF_DEFINE_JSON(Note, code, message)
ORTPROF_DEFINE_JSON(TensorShape, type, dims)
ORTPROF_DEFINE_JSON(Shapes, inputs, outputs)
ORTPROF_DEFINE_JSON(Origin, mapping, source_nodes, module, producers, denormal_share)
ORTPROF_DEFINE_JSON(Node, name, op, provider, index, parent, partition, uses_pool, origin)
ORTPROF_DEFINE_JSON(Work, node, shapes, flops, bytes)
ORTPROF_DEFINE_JSON(Kernel, name, is_copy)
ORTPROF_DEFINE_JSON(Startup, load_us, init_us, first_run_us)
ORTPROF_DEFINE_JSON(Source, name, runs, incomplete, startup, typical_latency_us)
ORTPROF_DEFINE_JSON(OutputDifference, name, mismatch, error, is_discrete, max_absolute, max_relative, cosine,
                    masked)
ORTPROF_DEFINE_JSON(Arena::Raise, node, bytes)
ORTPROF_DEFINE_JSON(Arena, provider, peak_bytes, held_bytes, last_run_peak_bytes, raises)
ORTPROF_DEFINE_JSON(SessionSettings, threads, parallel, providers, opt_level, arena, memory_pattern, config,
                    fixed_dims, op_libraries, plugins)
ORTPROF_DEFINE_JSON(Runtime, version, path, providers)
ORTPROF_DEFINE_JSON(InputSummary, name, type, shape, values)
ORTPROF_DEFINE_JSON(Traffic, concurrency, rate, io_binding)
ORTPROF_DEFINE_JSON(Usage, seconds, cpu_seconds, waiting_seconds)
ORTPROF_DEFINE_JSON(ProcessMemory, loaded_bytes, held_bytes, peak_bytes)
ORTPROF_DEFINE_JSON(MachinePeaks::Bandwidth, working_set_bytes, gb_per_s)
ORTPROF_DEFINE_JSON(MachinePeaks, gflops, int8_gops, dispatch_us, bandwidth)
ORTPROF_DEFINE_JSON(RemedyTrial, code, speedup, low, high, held_bytes, failure)
ORTPROF_DEFINE_JSON(Machine, cpu, system, logical_cores, physical_cores, allowed_cores, cpu_quota,
                    memory_bytes)
ORTPROF_DEFINE_JSON(Measurement, model, settings, traffic, runtime, threads, machine, inputs, dims, warmup,
                    usage, memory, method, slowdown, probe_cost_us, peaks, remedy_trials, pairing,
                    output_differences)

namespace {

static_assert(std::endian::native == std::endian::little, "columns are stored as they lie in memory");
// docs/saved-profile.md lists these limits.
constexpr size_t kMaxTextBytes = 256'000'000;
constexpr ptrdiff_t kMaxValues = 20'000'000;
constexpr double kMaxExpansion = 200;
constexpr double kAlwaysAllowedBytes = 256e6;
constexpr double kMaxColumnBytes = 2e9;

/// A long list is stored as one string for each member: base64 of zstd of the values.
struct ColumnWriter {
  json& table;
  void operator()(const char* name, const auto& rows, auto member) const {
    using Value = std::remove_cvref_t<std::invoke_result_t<decltype(member), decltype(rows[0])>>;
    std::string bytes(rows.size() * sizeof(Value), '\0');
    for (char* next = bytes.data(); const auto& row : rows) {
      std::memcpy(next, &std::invoke(member, row), sizeof(Value));
      next += sizeof(Value);
    }
    table[json::json_pointer(name)] = base64_encode(zstd_compress(bytes));
  }
};

struct ColumnReader {
  const json& table;
  void operator()(const char* name, auto& rows, auto member) const {
    using Value = std::remove_cvref_t<std::invoke_result_t<decltype(member), decltype(rows[0])>>;
    const auto& text = table.at(json::json_pointer(name)).get_ref<const std::string&>();
    const std::string frame = base64_decode(text);
    const size_t size = zstd_expanded_size(frame);
    if (rows.empty()) rows.resize(size / sizeof(Value));
    if (size != rows.size() * sizeof(Value)) fail("its column {} has the wrong length", name);
    const std::string bytes = zstd_decompress(frame);
    for (const char* next = bytes.data(); auto& row : rows) {
      std::memcpy(&std::invoke(member, row), next, sizeof(Value));
      next += sizeof(Value);
    }
  }
};

/// What the columns within `value` take in memory. One column of a table gives all others their length.
double expanded_bytes(const json& value) {
  constexpr std::string_view kZstdMagicInBase64 = "KLUv/";
  constexpr size_t kHeaderLetters = 24;
  double sum = 0;
  double longest = 0;
  size_t columns = 0;
  for (const json& member : value) {
    if (member.is_structured()) sum += expanded_bytes(member);
    const auto* text = member.get_ptr<const std::string*>();
    if (text == nullptr || !text->starts_with(kZstdMagicInBase64)) continue;
    longest = std::max<double>(longest, zstd_expanded_size(base64_decode(text->substr(0, kHeaderLetters))));
    ++columns;
  }
  return sum + longest * static_cast<double>(columns);
}

class TooLarge : public Error {
  using Error::Error;
};

void check_text(std::string_view text) {
  check_serialized_size(text.size());
  if (std::ranges::count_if(
          text, [](char letter) { return letter == ',' || letter == '[' || letter == '{'; }) > kMaxValues)
    fail<TooLarge>("the saved profile holds more than {} values, which is ortprof's limit",
                   format_count(kMaxValues));
}

void check_columns(const json& saved, size_t text_bytes) {
  const double limit =
      std::clamp(kMaxExpansion * static_cast<double>(text_bytes), kAlwaysAllowedBytes, kMaxColumnBytes);
  if (const double bytes = expanded_bytes(saved); bytes > limit) {
    fail<TooLarge>("the saved profile expands to {}, and ortprof's limit for one of its size is {}",
                   format_bytes(bytes), format_bytes(limit));
  }
}

void visit_columns(auto& profile, const auto& column) {
  column("/runs/start_us", profile.runs, &Run::start_us);
  column("/runs/duration_us", profile.runs, &Run::duration_us);
  column("/runs/outside_us", profile.runs, &Run::outside_us);
  column("/runs/role", profile.runs, &Run::role);
  column("/calls/run", profile.calls, &Call::run);
  column("/calls/node", profile.calls, &Call::node);
  column("/calls/shapes", profile.calls, &Call::shapes);
  column("/calls/self_us", profile.calls, &Call::self_us);
  column("/device_calls/run", profile.device_calls, &DeviceCall::run);
  column("/device_calls/node", profile.device_calls, &DeviceCall::node);
  column("/device_calls/shapes", profile.device_calls, &DeviceCall::shapes);
  column("/device_calls/kernel", profile.device_calls, &DeviceCall::kernel);
  column("/device_calls/device_us", profile.device_calls, &DeviceCall::device_us);
  if (profile.measurement)
    column("/measurement/latency_us", profile.measurement->latency_us, std::identity());
}

void visit_wait_columns(auto& profile, const auto& column) {
  column("/waits/call", profile.waits, &Wait::call);
  column("/waits/us", profile.waits, &Wait::us);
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

void visit_fields(auto& profile, const auto& field) {
  field("nodes", profile.nodes);
  field("shapes", profile.shapes);
  field("kernels", profile.kernels);
  field("sources", profile.sources);
  field("timelines", profile.timelines);
  field("pool_threads", profile.pool_threads);
  field("arenas", profile.arenas);
  field("work", profile.work);
  field("folded_nodes", profile.folded_nodes);
  field("measurement", profile.measurement);
  field("notes", profile.notes);
  field("side_b", profile.side_b);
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

void to_json(json& json, const Profile& value) {
  json["version"] = kProfileVersion;
  visit_fields(value, [&](const char* name, const auto& field) { json[name] = field; });
  visit_columns(value, ColumnWriter{json});
  visit_wait_columns(value, ColumnWriter{json});
}

void from_json(const json& json, Profile& value) {
  visit_fields(value, [&](const char* name, auto& field) { json.at(name).get_to(field); });
  visit_columns(value, ColumnReader{json});
  if (json.contains("waits")) visit_wait_columns(value, ColumnReader{json});
}

void check_serialized_size(size_t bytes) {
  if (bytes > kMaxTextBytes)
    fail<TooLarge>("the saved profile is longer than {}, which is ortprof's limit",
                   format_bytes(kMaxTextBytes));
}

std::string serialize(const Profile& profile) {
  const json saved = profile;
  std::string text = saved.dump(-1, ' ', false, json::error_handler_t::replace);
  // What cannot be read back must not be written.
  check_text(text);
  check_columns(saved, text.size());
  return text;
}

Profile deserialize(std::string_view text) {
  int version = 0;
  try {
    check_text(text);
    const json saved = json::parse(text);
    version = saved.at("version");
    if (version <= kProfileVersion) {
      check_columns(saved, text.size());
      Profile profile = saved;
      validate(profile);
      return profile;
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
