#include "ortprof/profile/ort_names.hpp"

#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

constexpr std::string_view kCastPrefix = "InsertedPrecisionFreeCast_";

}  // namespace

bool is_control_flow(std::string_view op) { return is_one_of(op, {"If", "Loop", "Scan"}); }

bool is_layout_or_copy(std::string_view op) { return op.starts_with("Reorder") || op.starts_with("Memcpy"); }

bool is_inserted_cast(std::string_view node_name) {
  return contains_any(node_name, {kCastPrefix, "InsertedCast"});
}

std::string_view before_inserted_cast(std::string_view tensor_name) {
  return tensor_name.starts_with(kCastPrefix) ? tensor_name.substr(kCastPrefix.size()) : tensor_name;
}

std::string_view without_token(std::string_view name) {
  const size_t token = name.rfind(kTokenMark);
  return token != name.npos && parse_number<uint32_t>(name.substr(token + kTokenMark.size()))
             ? without_token(name.substr(0, token))
             : name;
}

std::string session_name_of(std::string_view file) {
  file.remove_prefix(file.rfind('/') + 1);
  for (const char* ending : {".gz", ".zst", ".json", ".jsonl", ".trace", ".onnx", ".ort"})
    file = without_suffix(file, ending);
  return std::string(file);
}

std::string name_of_unnamed(std::string_view op, uint32_t index) {
  return std::string(op) + "_" + std::to_string(index);
}

}  // namespace ortprof
