#pragma once

#include <map>
#include <string>
#include <vector>

#include "ortprof/profile/input_request.hpp"
#include "ortprof/profile/profile.hpp"
#include "ortprof/profile/serial.hpp"

// What a worker process is asked and answers. Each message is one CBOR object: a request has
// "command" and "argument"; an answer has "result" or "error"; "progress" may come before it.
namespace ortprof {

struct Job {
  std::string model;
  SessionSettings session;
  bool io_binding = false;
  InputRequest inputs;
  std::string like;  ///< another worker's `Loaded::recipe`, to follow where it fits
  bool create_only = false;
};

struct Loaded {
  Runtime runtime;
  SessionSettings session;  ///< with only the providers that loaded
  int threads = 0;
  std::vector<InputSummary> inputs;
  std::map<std::string, int64_t> dims;
  std::optional<int64_t> batch;
  std::string recipe;
  bool is_random = false;  ///< its outputs change from run to run
  bool has_real_inputs = false;
  std::vector<std::string> empty_outputs;
  std::vector<std::string> files_read;
  Startup startup;
  Usage first_usage;
  std::vector<Note> notes;
};

struct ProfilerRequest {
  Job job;
  std::string method;   ///< "probe" or "ort"
  uint32_t warmup = 0;  ///< runs to leave out, for ORT's profiler
};

struct ProfilerReady {
  std::string method;
  uint32_t max_runs = 0;  ///< what fits in memory, and under ORT's cap on events
};

/// Runs until it has both `min_runs` and `seconds`, or else `max_runs`.
struct BlockRequest {
  uint32_t min_runs = 1;
  uint32_t max_runs = UINT32_MAX;
  double seconds = 0;
  double settle_seconds = 0;  ///< of untimed runs first, to refill the caches after a pause
  Traffic traffic;
};

struct Block {
  std::vector<float> latency_us;
  Usage usage;
  ProcessMemory memory;
  double median_run_us = 0;  ///< without the wait in a queue
};

struct Collected {
  Profile profile;
  std::optional<double> probe_cost_us;
};

struct Device {
  std::string provider;
  std::string kind;
  std::string vendor;
};

struct RuntimeDetails {
  Runtime runtime;
  std::map<std::string, std::string> unloadable;  ///< why, for each such provider
  std::vector<Device> devices;
};

ORTPROF_DECLARE_JSON(Job);
ORTPROF_DECLARE_JSON(Loaded);
ORTPROF_DECLARE_JSON(ProfilerRequest);
ORTPROF_DECLARE_JSON(ProfilerReady);
ORTPROF_DECLARE_JSON(BlockRequest);
ORTPROF_DECLARE_JSON(Block);
ORTPROF_DECLARE_JSON(Collected);
ORTPROF_DECLARE_JSON(RuntimeDetails);

std::string encode_message(const nlohmann::json& message);
nlohmann::json decode_message(std::string_view bytes);

}  // namespace ortprof
