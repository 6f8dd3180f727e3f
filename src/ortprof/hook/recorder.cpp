#include "ortprof/hook/recorder.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <utility>

#include "ortprof/hook/files.hpp"
#include "ortprof/hook/sampling.hpp"

namespace ortprof::hook {
namespace {

struct ThreadState {  // NOLINT(bugprone-random-generator-seed): it is seeded at its first use
  uint32_t id = 0;
  std::minstd_rand random;
};

thread_local ThreadState thread_state;  // NOLINT(bugprone-throwing-static-initialization)

ThreadState& this_thread() {
  if (thread_state.id == 0) [[unlikely]] {
    thread_state.id = static_cast<uint32_t>(::syscall(SYS_gettid));
    thread_state.random.seed(static_cast<uint32_t>(now_ns()));
  }
  return thread_state;
}

std::string hash_of(std::string_view bytes) {
  std::array<char, 17> digits{};
  std::snprintf(digits.data(), digits.size(), "%016llx",
                static_cast<unsigned long long>(XXH3_64bits(bytes.data(), bytes.size())));
  return digits.data();
}

std::string name_of(const std::string& path) {
  const std::string file = path.substr(path.rfind('/') + 1);
  return file.ends_with(".onnx") || file.ends_with(".ort") ? file.substr(0, file.rfind('.')) : file;
}

/// The same for files of the same bytes under the same options. A large file is known by its two ends.
std::string identity_of_temporary(Facts facts) {
  constexpr size_t kEnd = 1 << 20;
  const FileView file(facts["real_model"]);
  const size_t end = std::min(file.bytes.size(), kEnd);
  for (const char* key : {"name", "model", "real_model", "stamp"}) facts.erase(key);
  return encode(facts) + std::to_string(file.bytes.size()) + hash_of(file.bytes.substr(0, end)) +
         hash_of(file.bytes.substr(file.bytes.size() - end));
}

bool exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

}  // namespace

std::mutex& process_mutex() {
  static std::mutex mutex;
  [[maybe_unused]] static const int registered =
      ::pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); },
                       [] {
                         mutex.unlock();
                         thread_state.id = 0;
                       });
  return mutex;
}

bool has_profiled_enough(int64_t runs, int64_t run_ns) {
  return runs >= 20 || (runs >= 4 && run_ns > 2'000'000'000);
}

bool SessionFolder::log_run(RunRecord& run) const {
  ThreadState& thread = this_thread();
  run.thread = thread.id;
  const auto number = static_cast<size_t>(add_to(log->runs, 1));
  const int64_t total_ns = add_to(log->run_ns, run.duration_ns) + run.duration_ns;
  const int64_t end_ns = run.start_ns + run.duration_ns;
  const std::atomic_ref last_end(program->last_run_end_ns);
  int64_t before_ns = last_end.load(std::memory_order_relaxed);
  while (before_ns < end_ns &&
         !last_end.compare_exchange_weak(before_ns, end_ns, std::memory_order_relaxed)) {
  }
  add_to(program->covered_ns, std::clamp<int64_t>(end_ns - before_ns, 0, run.duration_ns));
  const auto chance = [&] { return static_cast<double>(thread.random()) / std::minstd_rand::modulus; };
  if (number < log->first_runs.size()) {
    log->first_runs[number] = run;
  } else {
    // Reservoir sampling.
    const size_t later = number - log->first_runs.size();
    const size_t place = later < log->later_runs.size()
                             ? later
                             : static_cast<size_t>(chance() * static_cast<double>(later + 1));
    if (place < log->later_runs.size()) log->later_runs[place] = run;
  }
  // A run is considered in proportion to its share of the time so far.
  const auto share = static_cast<double>(run.duration_ns) / static_cast<double>(total_ns + 1);
  return keeps_samples && chance() < share * static_cast<double>(log->samples.size()) &&
         is_worth_keeping(*this, run);
}

Recorder::Recorder(std::string folder, ProgramLog* program)
    : folder_(std::move(folder)), program_(program), orders_(decode(FileView(folder_ + kOrdersFile).bytes)) {}

Recorder::~Recorder() {
  for (const auto& [key, session] : sessions_) {
    if (session.log != nullptr) ::munmap(session.log, sizeof(SessionLog));
  }
  ::munmap(program_, sizeof(ProgramLog));
}

Recorder* Recorder::open(const std::string& folder) {
  void* program =
      exists(folder + kOrdersFile) ? map_shared(folder + kProgramFile, sizeof(ProgramLog)) : nullptr;
  return program != nullptr ? new Recorder(folder, static_cast<ProgramLog*>(program)) : nullptr;
}

Recorder* Recorder::of_environment() {
  static Recorder* const recorder = []() -> Recorder* {
    const char* folder = std::getenv(kFolderVariable);
    return folder != nullptr ? open(folder) : nullptr;
  }();
  return recorder;
}

void Recorder::add_known_file(const char* path) {
  constexpr size_t kMost = 16;
  std::string real = real_path(path);
  const std::lock_guard lock(process_mutex());
  if (known_files_.size() == kMost) known_files_.pop_back();
  known_files_.insert(known_files_.begin(), std::move(real));
}

void Recorder::identify_file(Facts& facts) const {
  const std::string given = facts["model"];
  if (!exists(given)) return;
  // A link keeps its own name and folder, since ORT looks for the weights beside it.
  const size_t slash = given.rfind('/') + 1;
  const std::string path = facts["model"] =
      real_path((given.substr(0, slash) + ".").c_str()) + "/" + given.substr(slash);
  facts.try_emplace("name", name_of(path));
  facts["real_model"] = real_path(path.c_str());
  facts["stamp"] = stamp_of(path.c_str());
}

void Recorder::identify_bytes(std::string_view bytes, Facts& facts) {
  std::vector<std::string> files;
  {
    const std::lock_guard lock(process_mutex());
    files = known_files_;
  }
  for (const auto& [path, unused] : below(orders_, "known:")) files.push_back(path);
  for (const std::string& path : files) {
    if (FileView(path).bytes != bytes) continue;
    facts["model"] = path;
    return identify_file(facts);
  }
  constexpr int64_t kMostBytes = int64_t{4} << 30;
  const std::string hash = facts["hash"] = hash_of(bytes);
  facts["name"] = "model-" + hash.substr(0, 6);
  const std::string copy = folder_ + "/" + hash + (bytes.find("ORTM") == 4 ? ".ort" : ".onnx");
  facts["copy"] = copy;
  if (facts.contains("config:session.model_external_initializers_file_folder_path")) facts["in_memory"];
  if (orders_.contains("sample") && !exists(copy) && program_->sessions < kMostSessions &&
      add_to(program_->model_bytes, std::ssize(bytes)) < kMostBytes)
    write_file(copy, {bytes});
}

void Recorder::apply_orders(Facts& facts) const {
  const std::string name = facts["name"];
  const auto is_meant = [&](const std::string& word) {
    return names_model(word, name, value_of(facts, "model")) || word == value_of(facts, "real_model");
  };
  if (orders_.contains("session") && !is_meant(orders_.at("session"))) return;
  facts["chosen"] = "1";
  if (overrides_providers()) {
    std::erase_if(facts, [](const auto& fact) {
      return fact.first.starts_with("provider:") || fact.first.starts_with("unavailable:");
    });
    facts["new_providers"];
  }
  for (const auto& [key, value] : below(orders_, "set:")) {
    facts[key] = value;
    facts["new_options"];
  }
  for (const auto& [old, replacement] : below(orders_, "replace:")) {
    if (!is_meant(old)) continue;
    for (const char* key : {"hash", "copy"}) facts.erase(key);
    facts["replaced"] = old;
    facts["model"] = replacement;
    return identify_file(facts);
  }
}

/// Once for each model and set of options, in each process.
bool Recorder::needs_profiler(const Facts& facts) {
  constexpr uint32_t kMostTraces = 64;
  const std::string provider = value_of(facts, "provider:0");
  const bool replays = (provider.empty() || provider == "CPUExecutionProvider") &&
                       !facts.contains("in_memory") && !facts.contains("not_tensors") &&
                       facts.contains("library");
  const std::string order = value_of(orders_, "profile");
  if (order.empty() || (replays && order != "always") || facts.contains("own_profiler") ||
      program_->traces >= kMostTraces)
    return false;
  const std::lock_guard lock(process_mutex());
  return sessions_.try_emplace("profiled " + hash_of(encode(facts))).second;
}

Facts Recorder::plan(Facts facts, std::string_view bytes) {
  bytes.empty() ? identify_file(facts) : identify_bytes(bytes, facts);
  apply_orders(facts);
  if (needs_profiler(facts))
    facts["trace"] = folder_ + "/trace-" + std::to_string(add_to(program_->traces, 1) + 1);
  return facts;
}

SessionFolder* Recorder::log_creation(Facts facts, int64_t start_ns, int64_t end_ns) {
  const auto trace = facts.extract("trace");
  auto site = facts.extract("site");
  std::string path = folder_ + "/" + kSessionPrefix + hash_of(encode(facts));
  const std::string real_model = value_of(facts, "real_model");
  const bool is_temporary = real_model.starts_with(folder_.substr(0, folder_.rfind('/') + 1));
  const std::string identity = is_temporary ? identity_of_temporary(facts) : "";
  const std::lock_guard lock(process_mutex());
  // A model that is written to a new temporary file each time stays one session.
  if (is_temporary) {
    const auto& [first_file, first_path] = temporaries_.try_emplace(identity, real_model, path).first->second;
    if (!exists(first_file)) path = first_path;
  }
  if (!sessions_.contains(path) && !exists(path) && add_to(program_->sessions, 1) >= kMostSessions) {
    path = folder_ + "/" + kSessionPrefix + "others";
    facts = {{"name", "(further sessions)"}, {"overflow", "1"}};
  }
  SessionFolder& session = sessions_[path];
  if (session.log == nullptr) {
    const bool keeps_samples = orders_.contains("sample") && !facts.contains("overflow");
    // A program may delete a temporary model. A link to it costs nothing.
    if (::mkdir(path.c_str(), 0700) == 0 && keeps_samples && is_temporary)
      std::ignore = ::link(facts["real_model"].c_str(), (path + "/model").c_str());
    facts.insert(std::move(site));
    write_file(path + "/facts", {encode(facts)});
    session = {path, static_cast<SessionLog*>(map_shared(path + "/log", sizeof(SessionLog))), program_,
               keeps_samples};
    if (session.log == nullptr) return nullptr;
  }
  SessionLog& log = *session.log;
  if (std::exchange(session.process, ::getpid()) != ::getpid()) add_to(log.processes, 1);
  if (trace && log.trace == 0)
    log.trace = static_cast<uint32_t>(std::stoul(trace.mapped().substr(trace.mapped().rfind('-') + 1)));
  add_to(log.creation_ns, end_ns - start_ns);
  if (const auto number = static_cast<size_t>(add_to(log.creations, 1)); number < log.first_creations.size())
    log.first_creations[number] = {
        .start_ns = start_ns, .duration_ns = end_ns - start_ns, .thread = this_thread().id};
  return &session;
}

}  // namespace ortprof::hook
