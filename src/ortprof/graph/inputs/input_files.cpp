#include "ortprof/graph/inputs/input_files.hpp"

#include <nlohmann/json.hpp>
#include <onnx/onnx-data.pb.h>

#include <algorithm>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/file_kind.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/graph/tensors/npy.hpp"
#include "ortprof/graph/tensors/tensor_proto.hpp"
#include "ortprof/profile/tensor_file.hpp"

namespace ortprof {
namespace fs = std::filesystem;
namespace {

auto naming(const Path& file, const auto& read) {
  open_for_reading(file);
  try {
    return read();
  } catch (const Error& error) {
    fail("{}: {}", describe_file(file), error.what());
  }
}

/// Nothing in a .pb file says which of ONNX's three messages it holds, so the input's type decides.
std::vector<HostTensor> parse_proto(std::string_view bytes, Container container, bool is_optional) {
  onnx::OptionalProto optional;
  const bool wrapped = is_optional && optional.ParseFromString(bytes) && optional.unknown_fields().empty();
  const bool parsed = wrapped || (container == Container::kTensor
                                      ? optional.mutable_tensor_value()->ParseFromString(bytes)
                                      : optional.mutable_sequence_value()->ParseFromString(bytes));
  if (!parsed) fail("it is not an ONNX tensor");
  std::vector<HostTensor> tensors;
  if (optional.has_tensor_value()) tensors.push_back(from_proto(optional.tensor_value()));
  for (const onnx::TensorProto& item : optional.sequence_value().tensor_values())
    tensors.push_back(from_proto(item));
  return tensors;
}

std::vector<HostTensor> parse_tensor_file(std::string_view bytes) {
  std::vector<HostTensor> tensors;
  for (const nlohmann::json& saved : nlohmann::json::from_cbor(bytes)) {
    const ElementType* type = find_element_type(saved.at("type").get<std::string>());
    if (type == nullptr) fail("{} is no element type of ONNX's", saved.at("type").dump());
    const HostTensor& tensor =
        tensors.emplace_back(type->code, saved.at("dims"), saved.at("bytes"), saved.at("strings"));
    const double count = element_count(tensor.dims);
    const bool is_whole = type->family == ElementType::kString
                              ? static_cast<double>(tensor.strings.size()) == count
                              : static_cast<double>(tensor.bytes.size()) == type->bytes_for(count);
    if (!is_whole) fail("its data does not fill its shape, {}", to_string(tensor.dims));
  }
  return tensors;
}

std::vector<HostTensor> read_shaped(const Path& file, const std::string& array, Container container,
                                    bool is_optional) {
  return naming(file, [&]() -> std::vector<HostTensor> {
    const FileKind kind = kind_of(file);
    if (kind == FileKind::kProto) return parse_proto(MappedFile(file).bytes(), container, is_optional);
    if (kind == FileKind::kFromMemory) return parse_tensor_file(MappedFile(file).bytes());
    if (kind == FileKind::kNpy) return {parse_npy(MappedFile(file).bytes())};
    return {read_npz(file, array)};
  });
}

/// What a file is, if it is clearly more than raw numbers.
std::string_view describe_content(const Path& file) {
  const MappedFile content(file);
  const std::string_view start = content.bytes().substr(0, kSignatureBytes);
  for (const std::string_view kind : {describe_media(start), describe_archive(start)}) {
    if (!kind.empty()) return kind;
  }
  const std::string extension = lowercase(file.extension().string());
  if (is_one_of(extension, {".txt", ".csv", ".tsv", ".json", ".jsonl", ".yaml", ".yml"}))
    return "a text file";
  if (is_one_of(extension, {".mp3", ".aac", ".ppm", ".pgm", ".tif", ".tiff", ".pkl", ".pt", ".h5", ".mat",
                            ".safetensors"}))
    return "in a format of its own";
  // The bytes of a few floats can all be letters, but hardly ever lines of words or of numbers.
  const bool is_utf16 =
      start.starts_with("\xff\xfe") && std::ranges::count(start, '\0') * 3 > std::ssize(start);
  const bool is_text = is_utf16 || (is_plain_text(start) && contains_any(start, {"\n", " ", ",", "。"}));
  const bool is_numbers = start.find_first_not_of("0123456789eE+-.,;[] \t\r\n") == start.npos;
  return is_text && (is_numbers || !is_one_of(extension, {".bin", ".raw"})) ? "a text file" : "";
}

void check_is_raw(const Path& file, const ModelInput& input) {
  // A model that decodes sound or pictures itself takes the bytes of their files.
  const bool takes_files = input.type == onnx::TensorProto::UINT8 && input.rank() <= 2;
  const std::string_view content = describe_content(file);
  if (content.empty() || takes_files) return;
  fail(
      "{} is {}, not raw {} values for input {}. Decode it as your program does, and save the tensor with "
      "numpy.save.",
      file.string(), content, element_type(input.type).name, input.name);
}

/// Raw bytes settle a shape that has at most one free size.
std::optional<Dims> shape_of_raw(const Path& file, const ModelInput& input) {
  if (!input.axes || std::ranges::count_if(*input.axes, [](const Axis& axis) { return axis.size < 0; }) != 1)
    return std::nullopt;
  Dims shape;
  for (const Axis& axis : *input.axes) shape.push_back(axis.size);
  const double step = -element_count(shape) * element_type(input.type).bits / 8;
  if (step <= 0) return std::nullopt;
  *std::ranges::min_element(shape) = static_cast<int64_t>(static_cast<double>(fs::file_size(file)) / step);
  return shape;
}

/// Empty for a sequence or an optional with nothing in it.
std::optional<Dims> shape_in(const Path& file, const std::string& array, const ModelInput& input) {
  const FileKind kind = kind_of(file);
  if (kind == FileKind::kNpy) return naming(file, [&] { return npy_dims(MappedFile(file).bytes()); });
  if (kind == FileKind::kNpz) return naming(file, [&] { return npz_dims(file, array); });
  // A kept cache has only its shape.
  if (onnx::TensorProto tensor; kind == FileKind::kProto && input.container == Container::kTensor &&
                                !input.is_optional && tensor.ParseFromString(MappedFile(file).bytes()) &&
                                tensor.name() == input.name)
    return dims_of(tensor);
  const std::vector<HostTensor> tensors = read_shaped(file, array, input.container, input.is_optional);
  return tensors.empty() ? std::nullopt : std::optional(tensors.front().dims);
}

}  // namespace

FileKind kind_of(const Path& file) {
  const std::string extension = lowercase(file.extension().string());
  if (extension == ".npz") return FileKind::kNpz;
  if (extension == kTensorFileEnding) return FileKind::kFromMemory;
  if (extension == ".npy" || MappedFile(file).bytes().starts_with(kNpyMagic)) return FileKind::kNpy;
  return extension == ".pb" ? FileKind::kProto : FileKind::kRaw;
}

std::vector<std::string> arrays_in(const Path& archive) {
  return naming(archive, [&] { return npz_keys(archive); });
}

std::string stored_name(const Path& file) {
  onnx::TensorProto tensor;
  return kind_of(file) == FileKind::kProto && tensor.ParseFromString(MappedFile(file).bytes()) ? tensor.name()
                                                                                               : "";
}

void attach_file(const Path& file, const std::string& array, ModelInput& input) {
  input.files.push_back(file.string());
  input.array = array;
  if (kind_of(file) == FileKind::kRaw) {
    check_is_raw(file, input);
    if (!input.given_shape) input.given_shape = shape_of_raw(file, input);
    return;
  }
  const std::optional<Dims> shape = shape_in(file, array, input);
  if (!shape) return;
  if (input.given_shape && input.container == Container::kTensor && input.given_shape != shape) {
    fail("{} holds shape {}, but input {} was set to {}. Leave one out.", describe_file(file),
         to_string(*shape), input.name, to_string(*input.given_shape));
  }
  input.given_shape = shape;
}

std::vector<HostTensor> read_input(const InputSpec& input) {
  std::vector<HostTensor> tensors;
  for (const Path file : input.files) {
    if (kind_of(file) != FileKind::kRaw) {
      std::ranges::move(read_shaped(file, input.array, input.container, input.is_optional),
                        std::back_inserter(tensors));
      continue;
    }
    HostTensor& tensor =
        tensors.emplace_back(HostTensor::allocate(input.type, input.shape, "input " + input.name));
    const MappedFile raw(file);
    if (raw.bytes().size() != tensor.bytes.size()) {
      fail("{} has {} bytes, but input {} with shape {} of {} takes {}. Give its shape with --shape.",
           file.string(), raw.bytes().size(), input.name, to_string(input.shape),
           element_type(input.type).name, tensor.bytes.size());
    }
    tensor.bytes = raw.bytes();
  }
  for (HostTensor& tensor : tensors) {
    if (tensor.type != input.type) tensor = convert(tensor, input.type, describe_file(input.files.front()));
  }
  return tensors;
}

}  // namespace ortprof
