#include "ortprof/profile/model_config.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <thread>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/files.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

/// An empty object, unless `parent` has one of that name.
json part_of(const json& parent, const char* name) {
  return parent.contains(name) && parent[name].is_object() ? parent[name] : json::object();
}

/// The first of these that is a count.
std::optional<int64_t> count_in(const json& object, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (object.contains(name) && object[name].is_number_unsigned() && object[name] < INT32_MAX)
      return object[name];
  }
  return std::nullopt;
}

void read_transformers(json file, ModelConfig& config) {
  if (file.contains("architectures") && file["architectures"].is_array())
    config.may_generate = contains_any(file["architectures"].dump(),
                                       {"CausalLM", "LMHead", "Generation", "EncoderDecoder", "MT"});
  for (const char* nested : {"text_config", "decoder"}) file.update(part_of(file, nested));
  config.vocabulary = count_in(file, {"vocab_size"});
  config.start_token = count_in(file, {"decoder_start_token_id"});
  // T5 lists a length too, but its positions are relative.
  if (!file.contains("relative_attention_num_buckets"))
    config.positions =
        count_in(file, {"max_target_positions", "max_position_embeddings", "n_positions", "max_seq_len"});
  config.encoder_positions = count_in(file, {"max_position_embeddings"});
  const std::optional<int64_t> heads =
      count_in(file, {"decoder_attention_heads", "num_attention_heads", "n_head", "num_heads"});
  const std::optional<int64_t> width = count_in(file, {"hidden_size", "d_model", "n_embd"});
  config.head_size = count_in(file, {"head_dim", "d_kv"});
  if (!config.head_size && heads > 0 && width) config.head_size = *width / heads.value_or(1);
  config.cache_heads = file.contains("num_key_value_heads") ? count_in(file, {"num_key_value_heads"}) : heads;
  if (const std::optional<int64_t> length = count_in(file, {"max_source_positions"});
      length && file.contains("num_mel_bins")) {
    for (const char* name :
         {"encoder_sequence_length", "encoder_sequence_length_out", "encoder_sequence_length / 2"})
      config.dims[name] = *length;
    config.frames = 2 * *length;
  }
  for (const auto& [dim, key] : {std::pair("feature_size", "num_mel_bins"),
                                 {"num_channels", "num_channels"},
                                 {"height", "image_size"},
                                 {"width", "image_size"}}) {
    if (const std::optional<int64_t> size = count_in(file, {key})) config.dims[dim] = *size;
  }
}

void read_preprocessor(const json& file, ModelConfig& config) {
  if (const std::optional<int64_t> frames = count_in(file, {"nb_max_frames"})) config.frames = frames;
  if (const std::optional<int64_t> size = count_in(file, {"feature_size"}))
    config.dims["feature_size"] = *size;
  const char* size =
      file.contains("crop_size") && file.value("do_center_crop", json()) != false ? "crop_size" : "size";
  for (const char* side : {"height", "width"}) {
    if (const std::optional<int64_t> length = count_in(part_of(file, size), {side}))
      config.dims[side] = *length;
  }
}

SessionSettings read_genai_options(const json& options, const Path& folder) {
  // As genai's Model::CreateSessionOptionsFromConfig.
  SessionSettings settings{.threads =
                               std::clamp(static_cast<int>(std::thread::hardware_concurrency() / 2), 1, 16)};
  for (const auto& [key, value] : options.items()) {
    if (key == "intra_op_num_threads") settings.threads = value;
    if (key == "enable_cpu_mem_arena") settings.arena = value;
    if (key == "enable_mem_pattern") settings.memory_pattern = value;
    if (key == "custom_ops_library") settings.op_libraries = {folder / value.get<std::string>()};
    if (key == "graph_optimization_level")
      settings.opt_level =
          from_name<OptLevel>(lowercase(replace_all(value.get<std::string>(), "ORT_ENABLE_", "")))
              .value_or(OptLevel::kNone);
    if (key == "config_entries") settings.config.merge(value.get<std::map<std::string, std::string>>());
    if (contains(key, ".")) settings.config[key] = value;
  }
  for (const json& entry : options.value("provider_options", json::array())) {
    for (const auto& [name, own] : entry.items()) {
      ProviderRequest& provider = settings.providers.emplace_back(lowercase(name));
      for (const auto& [key, value] : own.items()) {
        if (value.is_string()) provider.options[key] = value;
      }
    }
  }
  return settings;
}

void read_genai(const json& file, const Path& folder, ModelConfig& config) {
  const json& model = file.at("model");
  const json& decoder = model.at("decoder");
  if (decoder.contains("pipeline"))
    fail("{} splits its decoder into a pipeline, which ortprof cannot run. Record a program that does.",
         folder.string());
  config.may_generate = true;
  config.vocabulary = count_in(model, {"vocab_size"});
  config.positions = count_in(model, {"context_length"});
  config.start_token = count_in(model, {"decoder_start_token_id", "bos_token_id"});
  config.head_size = count_in(decoder, {"head_size"});
  config.cache_heads = count_in(decoder, {"num_key_value_heads", "num_attention_heads"});
  const json inputs = part_of(decoder, "inputs");
  json outputs = part_of(part_of(model, "encoder"), "outputs");
  outputs.update(part_of(decoder, "outputs"));
  GenaiConfig& genai = config.genai.emplace(
      GenaiConfig{decoder.at("filename"), part_of(model, "encoder").value("filename", ""),
                  part_of(model, "embedding").value("filename", ""),
                  part_of(file, "search").value("past_present_share_buffer", false),
                  read_genai_options(part_of(decoder, "session_options"), folder)});
  genai.logits = outputs.value("logits", "logits");
  constexpr int64_t kMostLayers = 10'000;
  const int64_t layers = std::min(count_in(decoder, {"num_hidden_layers"}).value_or(0), kMostLayers);
  for (const auto& [usual, name] : inputs.items()) {
    if (!name.is_string()) continue;
    genai.usual_names[name] = usual;
    const std::string present = outputs.value(replace_all(usual, "past", "present"), "");
    for (int64_t layer = 0; contains(usual, "past") && !present.empty() && layer < layers; ++layer)
      genai.cache_names[replace_all(name.get<std::string>(), "%d", std::to_string(layer))] =
          replace_all(present, "%d", std::to_string(layer));
  }
}

}  // namespace

Path config_folder_of(const Path& place) {
  std::error_code absent;
  const Path folder =
      (fs::is_directory(place, absent) ? fs::absolute(place) / "" : fs::absolute(place)).parent_path();
  const bool is_above = folder.filename() == "onnx" && !fs::exists(folder / "config.json", absent) &&
                        !fs::exists(folder / "genai_config.json", absent);
  return is_above ? folder.parent_path() : folder;
}

ModelConfig read_model_config(const Path& place) {
  std::error_code absent;
  const Path folder = config_folder_of(place);
  ModelConfig config;
  const auto read = [&](const char* name, const auto& take) {
    if (!fs::is_regular_file(folder / name, absent)) return;
    const Path file = folder / name;
    try {
      // Python writes these two words for numbers, though JSON has no such thing.
      const std::string text =
          replace_all(replace_all(MappedFile(file).bytes(), "Infinity", "1e308"), "NaN", "null");
      take(json::parse(text, nullptr, true, true));
    } catch (const json::exception& error) {
      fail("{} is damaged: {:.200}", file.string(), error.what());
    }
  };
  read("config.json", [&](const json& file) { read_transformers(file, config); });
  read("preprocessor_config.json", [&](const json& file) { read_preprocessor(file, config); });
  read("genai_config.json", [&](const json& file) { read_genai(file, folder, config); });
  if (config.genai && is_one_of(place.filename().string(), {config.genai->encoder, config.genai->embedder}) &&
      place.has_filename())
    config.genai.reset();
  if (config.head_size) config.dims["kv_cache_dim"] = config.dims["head_size"] = *config.head_size;
  return config;
}

}  // namespace ortprof
