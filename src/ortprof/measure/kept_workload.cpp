#include "ortprof/measure/kept_workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/measure/worker_process.hpp"
#include "ortprof/profile/json_fields.hpp"

namespace ortprof {
namespace fs = std::filesystem;

namespace recording {
ORTPROF_DEFINE_JSON(RunRecord, start_ns, duration_ns, shapes, elements)
}
ORTPROF_DEFINE_JSON(KeptSample, folder, run, weight)
ORTPROF_DEFINE_JSON(KeptSession, name, model, original_model, model_hash, runtime, created_at, settings,
                    shared_buffers, samples)

namespace {

constexpr const char* kManifest = "workload.json";
constexpr int kVersion = 1;

double mass_of(const KeptSample& sample) {
  return sample.weight * static_cast<double>(sample.run.duration_ns) / 1e3;
}

/// Makes the session's paths relative to `root`.
void copy_session(KeptSession& session, const std::vector<std::string>& weights, const Path& root,
                  const Path& own) {
  const Path model = session.model;
  std::vector<Path> files(weights.begin(), weights.end());
  files.push_back(model);
  for (const Path& file : files) {
    const Path inside = file.lexically_relative(model.parent_path());
    if (inside.empty() || *inside.begin() == "..")
      fail("{} keeps its weights outside its folder.", session.model);
    fs::create_directories((root / own / inside).parent_path());
    fs::copy_file(file, root / own / inside, fs::copy_options::skip_existing);
  }
  session.model = own / model.filename();
  for (size_t at = 0; KeptSample& sample : session.samples) {
    const Path kept = own / fmt::format("test_data_set_{}", at++);
    fs::copy(sample.folder, root / kept);
    fs::remove(root / kept / "shared");
    sample.folder = kept;
  }
}

}  // namespace

double KeptSession::total_us() const {
  double total = 0;
  for (const KeptSample& sample : samples) total += mass_of(sample);
  return total;
}

bool KeptSession::is_named(const std::string& word) const {
  std::error_code absent;
  return recording::names_model(word, name, original_model) || fs::equivalent(word, model, absent) ||
         fs::equivalent(word, original_model, absent);
}

void KeptSession::thin(size_t most, double seconds) {
  while (samples.size() > 1) {
    // The one to go is that whose time, and its distance to the one that takes it over, are least.
    std::tuple<double, size_t, size_t> least{HUGE_VAL, 0, 1};
    double pass_seconds = 0;
    for (size_t from = 0; from < samples.size(); ++from) {
      pass_seconds += static_cast<double>(samples[from].run.duration_ns) / 1e9;
      for (size_t to = 0; to < samples.size(); ++to) {
        if (to != from)
          least = std::min(least,
                           {mass_of(samples[from]) * distance(samples[from].run, samples[to].run), from, to});
      }
    }
    const auto [loss, from, to] = least;
    if (samples.size() <= most && (pass_seconds <= seconds || loss > 0.1 * total_us())) return;
    const bool are_alike = samples[from].run.shapes == samples[to].run.shapes;
    samples[to].weight +=
        are_alike ? samples[from].weight
                  : 1e3 * mass_of(samples[from]) / static_cast<double>(samples[to].run.duration_ns);
    samples.erase(samples.begin() + static_cast<ptrdiff_t>(from));
  }
}

bool is_kept_workload(const Path& folder) {
  std::error_code absent;
  return !folder.empty() && fs::is_regular_file(folder / kManifest, absent);
}

KeptWorkload read_kept_workload(const Path& folder) {
  const Path manifest = folder / kManifest;
  KeptWorkload workload;
  try {
    const nlohmann::json saved = nlohmann::json::parse(MappedFile(manifest).bytes());
    if (saved.at("version") > kVersion)
      fail("{} comes from a later ortprof. Upgrade this one.", manifest.string());
    saved.at("sessions").get_to(workload.sessions);
  } catch (const nlohmann::json::exception& error) {
    fail("{} is damaged, or is not from ortprof record --keep: {:.200}", manifest.string(), error.what());
  }
  if (workload.sessions.empty()) fail("{} holds no session.", manifest.string());
  for (KeptSession& session : workload.sessions) {
    session.model = folder / session.model;
    const auto is_sound = [](const KeptSample& sample) {
      return sample.weight > 0 && sample.run.duration_ns > 0 && sample.run.elements >= 0;
    };
    if (session.samples.empty() || session.samples.size() > 1000 ||
        !std::ranges::all_of(session.samples, is_sound))
      fail("{} is damaged: the samples of {} are not as they were kept.", manifest.string(), session.name);
    for (KeptSample& sample : session.samples) sample.folder = folder / sample.folder;
  }
  return workload;
}

void check_place_to_keep(const Path& folder) {
  std::error_code absent;
  if (!fs::exists(folder, absent)) return check_destination((fs::absolute(folder) / "").parent_path(), {});
  if (!fs::is_directory(folder) || !fs::is_empty(folder))
    fail("--keep {}: that exists, and ortprof replaces nothing there. Remove it, or name a new folder.",
         folder.string());
}

std::string without_quoted_inputs(const std::string& error) {
  return contains_any(error, {"does not run", "ONNX Runtime failed"})
             ? "ONNX Runtime failed on the sampled inputs."
             : error;
}

std::vector<Note> keep_workload(KeptWorkload workload, const Path& folder) {
  const Path place = (fs::weakly_canonical(fs::absolute(folder)) / "").parent_path();
  const Path draft =
      place.parent_path() / fmt::format(".{}.{:x}", place.filename().string(), std::random_device()());
  try {
    fs::create_directory(draft);
    fs::permissions(draft, fs::perms::owner_all);
    std::vector<std::string> models;
    for (const KeptSession& session : workload.sessions) models.push_back(session.model);
    std::vector<KeptSession> copied;
    std::vector<Note> notes;
    for (size_t at = 0; const auto& weights : WorkerProcess({}).weight_files(models)) {
      KeptSession& session = workload.sessions[at++];
      if (!std::ranges::all_of(weights, [](const std::string& file) { return fs::exists(file); })) {
        notes.push_back({NoteCode::kNotKept,
                         fmt::format("A session was not kept: the weights of {} are gone.", session.name)});
        continue;
      }
      copy_session(session, weights, draft,
                   fmt::format("{}-{}", copied.size(), replace_all(session.name, "/", "-")));
      copied.push_back(std::move(session));
    }
    if (copied.empty()) fail("the weights of its models are gone.");
    const nlohmann::json saved{{"version", kVersion}, {"sessions", copied}};
    write_atomically(draft / kManifest,
                     saved.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
    // The program may have put files of its own there.
    fs::create_directory(place);
    fs::permissions(place, fs::perms::owner_all);
    for (const KeptSession& session : copied) {
      const Path own = *Path(session.model).begin();
      fs::rename(draft / own, place / own);
    }
    fs::rename(draft / kManifest, place / kManifest);
    fs::remove(draft);
    return notes;
  } catch (...) {
    std::error_code absent;
    fs::remove_all(draft, absent);
    throw;
  }
}

}  // namespace ortprof
