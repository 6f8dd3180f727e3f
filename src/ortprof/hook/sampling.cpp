#include "ortprof/hook/sampling.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "ortprof/hook/files.hpp"

namespace ortprof::hook {
namespace {

constexpr int64_t kLargestSample = int64_t{512} << 20;
constexpr int64_t kMostBytes = int64_t{1} << 30;

struct Nearest {
  size_t sample = 0;
  double distance = HUGE_VAL;
};

Nearest nearest_to(const SessionLog& log, const RunRecord& run) {
  Nearest nearest;
  for (size_t at = 0; at < log.sample_count; ++at) {
    const double apart = &run == &log.samples[at].run ? HUGE_VAL : distance(run, log.samples[at].run);
    if (apart < nearest.distance) nearest = {at, apart};
  }
  return nearest;
}

Nearest most_redundant(const SessionLog& log) {
  Nearest least;
  for (size_t at = 0; at < log.sample_count; ++at) {
    if (const double apart = nearest_to(log, log.samples[at].run).distance; apart < least.distance)
      least = {at, apart};
  }
  return least;
}

/// A cache is written over in each run, and the time of attention does not depend on what it holds.
bool is_left_empty(const InputView& input) { return input.shared_output != nullptr && input.bytes > 1024; }

void add_field(std::string& message, uint64_t key, uint64_t number) {
  for (uint64_t value : {key, number}) {
    for (; value >= 0x80; value >>= 7) message += static_cast<char>(value | 0x80);
    message += static_cast<char>(value);
  }
}

/// As a TensorProto, by hand, since the hook must not bring protobuf into a program.
bool write_tensor(const std::string& path, const InputView& input) {
  constexpr uint64_t kDims = 1 << 3, kType = 2 << 3, kString = 6 << 3 | 2, kName = 8 << 3 | 2,
                     kRaw = 9 << 3 | 2;
  std::string head;
  size_t count = 1;
  for (const int64_t size : std::span(input.dims, static_cast<size_t>(input.rank))) {
    add_field(head, kDims, static_cast<uint64_t>(size));
    count *= static_cast<size_t>(size);
  }
  add_field(head, kType, static_cast<uint64_t>(input.type));
  add_field(head, kName, std::string_view(input.name).size());
  head += input.name;
  for (size_t at = 0; input.string_starts != nullptr && at < count; ++at) {
    const size_t length =
        (at + 1 < count ? input.string_starts[at + 1] : input.bytes) - input.string_starts[at];
    add_field(head, kString, length);
    head.append(input.data + input.string_starts[at], length);
  }
  if (input.string_starts != nullptr || is_left_empty(input)) return write_file(path, {head});
  add_field(head, kRaw, input.bytes);
  return write_file(path, {head, {input.data, input.bytes}});
}

std::string folder_of(const SessionFolder& session, const SampleRecord& sample) {
  return session.path + "/" + std::to_string(sample.folder);
}
std::string input_file(const std::string& folder, size_t input) {
  return folder + "/input_" + std::to_string(input) + ".pb";
}

void remove_sample(const SessionFolder& session, const SampleRecord& sample) {
  const std::string folder = folder_of(session, sample);
  for (size_t input = 0; input < sample.inputs; ++input) ::unlink(input_file(folder, input).c_str());
  ::unlink((folder + "/shared").c_str());
  ::rmdir(folder.c_str());
  add_to(session.program->sample_bytes, -sample.bytes);
}

void write_sample(const SessionFolder& session, const RunRecord& run, std::span<const InputView> inputs) {
  SessionLog& log = *session.log;
  SampleRecord sample{run, ++log.sample_folders, static_cast<uint32_t>(inputs.size())};
  Facts shared;
  for (const InputView& input : inputs) {
    if (is_left_empty(input)) shared[input.name] = input.shared_output;
    sample.bytes += is_left_empty(input) ? 0 : static_cast<int64_t>(input.bytes);
  }
  const std::string folder = folder_of(session, sample);
  // Half of the room is for each session's first sample.
  const int64_t room = log.sample_count == 0 ? kMostBytes : kMostBytes / 2;
  bool is_whole = add_to(session.program->sample_bytes, sample.bytes) + sample.bytes <= room &&
                  sample.bytes <= kLargestSample && ::mkdir(folder.c_str(), 0700) == 0 &&
                  (shared.empty() || write_file(folder + "/shared", {encode(shared)}));
  for (size_t at = 0; is_whole && at < inputs.size(); ++at)
    is_whole = write_tensor(input_file(folder, at), inputs[at]);
  if (!is_whole) {
    log.obstacle = Obstacle::kTooLarge;
    remove_sample(session, sample);
  } else if (log.sample_count < log.samples.size()) {
    log.samples[log.sample_count] = sample;
    ++log.sample_count;
  } else {
    remove_sample(session, std::exchange(log.samples[most_redundant(log).sample], sample));
  }
}

}  // namespace

bool is_worth_keeping(const SessionFolder& session, const RunRecord& run) {
  const SessionLog& log = *session.log;
  if (log.sample_count == 0) return log.obstacle == Obstacle::kNone || log.runs < 8;
  const Nearest nearest = nearest_to(log, run);
  const SampleRecord& alike = log.samples[nearest.sample];
  // Such as the first step of a decoder, after its prompt.
  const bool is_new_kind = nearest.distance > 0.7;
  if (is_new_kind && log.sample_count < 2 && alike.run.shapes != run.shapes) return true;
  constexpr double kNsPerByte = 0.6, kNsPerFile = 30'000;
  const double cost_ns =
      kNsPerByte * static_cast<double>(alike.bytes) * (run.elements + 1) / (alike.run.elements + 1) +
      kNsPerFile * (alike.inputs + 1);
  // Even a short program may spend a little on a kind of run that it has no sample of.
  const double allowance_ns = !is_new_kind ? 0 : alike.run.shapes == run.shapes ? 1e6 : 4e6;
  const double budget_ns = allowance_ns + (is_new_kind ? 0.0125 : 0.0075) * static_cast<double>(log.run_ns);
  if (static_cast<double>(log.sampling_ns) + cost_ns > budget_ns) return false;
  return log.sample_count < log.samples.size() ||
         (nearest.distance > 0.1 && nearest.distance > 2 * most_redundant(log).distance);
}

void keep_sample(const SessionFolder& session, const RunRecord& run, std::span<const InputView> inputs) {
  const std::atomic_ref is_sampling(session.log->is_sampling);
  if (is_sampling.exchange(1) != 0) return;
  quietly([&] { write_sample(session, run, inputs); });
  is_sampling = 0;
  // The first two are slowed by all that is done for the first time, so at most their bytes count.
  int64_t most_ns = session.log->sample_folders > 2 ? INT64_MAX / 2 : 0;
  for (const InputView& input : inputs)
    most_ns += is_left_empty(input) ? 0 : 2 * static_cast<int64_t>(input.bytes);
  add_to(session.log->sampling_ns, std::min(now_ns() - run.start_ns - run.duration_ns, most_ns));
}

}  // namespace ortprof::hook
