#include "ortprof/measure/model_folder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/files.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/profile/model_config.hpp"

namespace ortprof {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMerged = "decoder_model_merged", kFirst = "decoder_model",
                           kLater = "decoder_with_past_model", kWhole = "model", kEncoder = "encoder_model",
                           kEmbedder = "embed_tokens";

std::vector<Path> files_in(const Path& folder, std::initializer_list<std::string_view> endings) {
  std::vector<Path> files;
  std::error_code absent;
  for (const Path& file : fs::directory_iterator(folder.empty() ? "." : folder, absent)) {
    if (is_one_of(lowercase(file.extension().string()), endings) &&
        !file.filename().string().starts_with('.'))
      files.push_back(folder / file.filename());
  }
  std::ranges::sort(files);
  return files;
}

/// transformers.js keeps them one folder down.
std::vector<Path> models_in(const Path& folder) {
  const std::vector<Path> files = files_in(folder, {".onnx", ".ort"});
  return files.empty() ? files_in(folder / "onnx", {".onnx", ".ort"}) : files;
}

/// "decoder_model_merged_q4.onnx" is the part "decoder_model_merged" in the variant "_q4".
struct PartName {
  std::string_view part;  ///< empty for any other name
  std::string variant;

  explicit PartName(const Path& file) {
    const std::string stem = file.stem();
    for (const std::string_view known : {kMerged, kFirst, kLater, kWhole, kEncoder, kEmbedder}) {
      if (part.empty() && stem.starts_with(known))
        std::tie(part, variant) = std::pair(known, stem.substr(known.size()));
    }
  }
  /// The plain variant comes first, and then those that a CPU runs well.
  std::tuple<bool, int, size_t> rank() const {
    return {!variant.empty(), contains(variant, "16") ? 1 : 0, variant.size()};
  }
};

/// In that variant if there is one, and else in the plainest. Empty if there is no such part.
Path find_part(const std::vector<Path>& models, std::string_view part, const std::string& variant = "") {
  std::vector<Path> own;
  std::ranges::copy_if(models, std::back_inserter(own),
                       [&](const Path& file) { return PartName(file).part == part; });
  const auto best = std::ranges::min_element(own, {}, [&](const Path& file) {
    return std::pair(PartName(file).variant != variant, PartName(file).rank());
  });
  return best != own.end() ? *best : Path();
}

Path choose_decoder(const Path& folder, const std::vector<Path>& models) {
  std::vector<std::string> exports;
  std::error_code absent;
  for (auto entry = fs::recursive_directory_iterator(models.empty() ? folder : Path(),
                                                     fs::directory_options::skip_permission_denied, absent);
       entry != fs::end(entry); ++entry) {
    if (entry.depth() >= 2) entry.disable_recursion_pending();
    if (entry.depth() > 0 && entry->path().filename() == "genai_config.json")
      exports.push_back(entry->path().parent_path());
  }
  if (!exports.empty())
    fail("{} keeps its exports in other folders. Name one: {}.", folder.string(), list_of(exports));
  if (models.empty())
    fail("{} holds no .onnx file, nor does a folder onnx in it. Export the model to ONNX first.",
         folder.string());
  std::vector<Path> decoders;
  for (const std::string_view part : {kMerged, kLater, kWhole, kFirst}) {
    if (Path file = find_part(models, part); !file.empty()) decoders.push_back(std::move(file));
  }
  if (!decoders.empty())
    return *std::ranges::min_element(decoders, {},
                                     [](const Path& file) { return !PartName(file).variant.empty(); });
  if (models.size() == 1) return models.front();
  fail(
      "{} holds several models, and none has a name that an exporter gives a decoder, such as model.onnx or "
      "decoder_model_merged.onnx. Name the file.",
      folder.string());
}

}  // namespace

bool is_model_folder(const Path& folder) {
  std::error_code absent;
  if (folder.empty() || !fs::is_directory(folder, absent) || models_in(folder).empty()) return false;
  return fs::exists(folder / "config.json") || fs::exists(folder / "genai_config.json") ||
         fs::exists(folder / "tokenizer.json") ||
         files_in(folder, {".json", ".jsonl", ".gz", ".zst", ".log"}).empty();
}

ModelFolder read_model_folder(const Path& place) {
  const bool is_folder = fs::is_directory(place);
  const ModelConfig config = read_model_config(place);
  const std::vector<Path> models = models_in(is_folder ? place : place.parent_path());
  ModelFolder folder{.job = {place}, .may_generate = config.may_generate};
  const auto add = [&](const Path& file) {
    if (file.empty()) return kNone;
    open_for_reading(file);
    if (std::ranges::count(folder.files, file) == 0) folder.files.push_back(file);
    return static_cast<uint32_t>(std::ranges::find(folder.files, file) - folder.files.begin());
  };
  GenerationJob& job = folder.job;
  if (const std::optional<GenaiConfig>& genai = config.genai) {
    const auto in_folder = [&](const std::string& name) {
      return name.empty() ? Path() : (is_folder ? place : place.parent_path()) / name;
    };
    job.encoder = add(in_folder(genai->encoder));
    job.embedder = add(in_folder(genai->embedder));
    job.prefill = job.decode = add(is_folder ? place / genai->decoder : place);
    folder.settings = genai->settings;
  } else {
    const Path decoder = is_folder ? choose_decoder(place, models) : place;
    const PartName name(decoder);
    if (name.part == kEncoder || name.part == kEmbedder)
      fail("{} is no decoder. Name its folder.", decoder.string());
    const auto companion = [&](std::string_view part, const Path& otherwise = {}) {
      const Path found = name.part.starts_with("decoder") ? find_part(models, part, name.variant) : Path();
      return found.empty() ? otherwise : found;
    };
    job.encoder = add(companion(kEncoder));
    job.embedder = add(companion(kEmbedder));
    job.prefill = add(name.part == kLater ? companion(kFirst, decoder) : decoder);
    job.decode = add(name.part == kFirst ? companion(kLater, decoder) : decoder);
  }
  std::vector<std::string> others;
  for (const Path& file : is_folder ? models : std::vector<Path>()) {
    if (std::ranges::count(folder.files, file) == 0 && !is_one_of(PartName(file).part, {kEncoder, kEmbedder}))
      others.push_back(file.filename());
  }
  if (!others.empty()) {
    folder.notes.push_back({NoteCode::kOtherVariants,
                            fmt::format("This is {}. The folder also holds {}. To run one, name its file{}.",
                                        folder.files.back().filename().string(), list_of(others, 12),
                                        config.may_generate ? ", with --generate" : "")});
  }
  return folder;
}

}  // namespace ortprof
