#include "ortprof/graph/inputs/input_files.hpp"

#include <onnx/onnx-data.pb.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/file_kind.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/graph/tensors/npy.hpp"
#include "ortprof/graph/tensors/tensor_proto.hpp"

namespace ortprof {
namespace fs = std::filesystem;
namespace {

enum class FileKind : uint8_t { kNpy, kNpz, kProto, kRaw };

FileKind kind_of(const Path& file) {
  const std::string extension = lowercase(file.extension().string());
  if (extension == ".npz") return FileKind::kNpz;
  if (extension == ".npy" || MappedFile(file).bytes().starts_with(kNpyMagic)) return FileKind::kNpy;
  return extension == ".pb" ? FileKind::kProto : FileKind::kRaw;
}

auto naming(const Path& file, const auto& read) {
  open_for_reading(file);
  try {
    return read();
  } catch (const Error& error) {
    fail("{}: {}", file.string(), error.what());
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

std::vector<HostTensor> read_shaped(const Path& file, const std::string& array, Container container,
                                    bool is_optional) {
  return naming(file, [&]() -> std::vector<HostTensor> {
    const FileKind kind = kind_of(file);
    if (kind == FileKind::kProto) return parse_proto(MappedFile(file).bytes(), container, is_optional);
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
  const auto is_printed = [](unsigned char byte) {
    return std::isprint(byte) != 0 || std::isspace(byte) != 0;
  };
  const bool is_text = std::ranges::all_of(start, is_printed) && contains_any(start, {"\n", " ", ","});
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

void attach(const Path& file, const std::string& array, ModelInput& input) {
  if (input.container != Container::kSequence) input.files.clear();
  input.files.push_back(file.string());
  input.array = array;
  if (kind_of(file) == FileKind::kRaw) {
    check_is_raw(file, input);
    if (!input.given_shape) input.given_shape = shape_of_raw(file, input);
    return;
  }
  const std::vector<HostTensor> tensors = read_shaped(file, array, input.container, input.is_optional);
  if (tensors.empty()) return;
  if (input.given_shape && input.container == Container::kTensor &&
      *input.given_shape != tensors.front().dims) {
    fail("{} holds shape {}, but input {} was set to {}. Leave one out.", file.string(),
         to_string(tensors.front().dims), input.name, to_string(*input.given_shape));
  }
  input.given_shape = tensors.front().dims;
}

/// The input that a stored name means: its own, or "input_N", "inputN" and "arr_N" by position.
ModelInput* input_called(const std::string& name, std::vector<ModelInput>& inputs) {
  if (const auto found = std::ranges::find(inputs, name, &ModelInput::name); found != inputs.end())
    return &*found;
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  const auto position = is_one_of(trim(std::string_view(name).substr(0, digits), "_-"), {"input", "arr"})
                            ? parse_number<size_t>(name.substr(digits))
                            : std::nullopt;
  return position && *position < inputs.size() ? &inputs[*position] : nullptr;
}

ModelInput* input_for_file(const Path& file, std::vector<ModelInput>& inputs) {
  onnx::TensorProto tensor;
  if (kind_of(file) == FileKind::kProto && tensor.ParseFromString(MappedFile(file).bytes())) {
    if (const auto found = std::ranges::find(inputs, tensor.name(), &ModelInput::name); found != inputs.end())
      return &*found;
  }
  return input_called(file.stem().string(), inputs);
}

void attach_archive(const Path& file, const std::string& name, std::vector<ModelInput>& inputs) {
  const auto arrays = naming(file, [&] { return npz_keys(file); });
  if (!name.empty())
    return attach(file, arrays.size() == 1 ? arrays.front() : name, find_input(inputs, name, "--input"));
  size_t attached = 0;
  for (const std::string& key : arrays) {
    ModelInput* input = input_called(key, inputs);
    // An array that matches nothing may be an expected output, but only once every input is fed.
    const bool is_extra = input == nullptr && std::ranges::all_of(inputs, [&](const ModelInput& other) {
                            return std::ranges::count(arrays, other.name) > 0;
                          });
    if (is_extra) continue;
    attach(file, key,
           input != nullptr
               ? *input
               : find_input(inputs, arrays.size() == 1 && inputs.size() == 1 ? "" : key, file.string()));
    ++attached;
  }
  if (attached == 0) fail("{} holds no array for the model's inputs.", file.string());
}

void attach_folder(const Path& folder, std::vector<ModelInput>& inputs) {
  const std::set<Path> files{fs::directory_iterator(folder), fs::directory_iterator()};
  size_t attached = 0;
  for (const Path& file : files) {
    const std::string stem = file.stem().string();
    const bool is_output =
        stem.starts_with("output") && std::ranges::count(inputs, stem, &ModelInput::name) == 0;
    if (!fs::is_regular_file(file) || is_output) continue;
    if (!is_one_of(lowercase(file.extension().string()), {".pb", ".npy", ".bin", ".raw"})) continue;
    if (ModelInput* input = input_for_file(file, inputs)) {
      attach(file, "", *input);
      ++attached;
    }
  }
  if (attached > 0 || inputs.empty()) return;
  const std::optional<Path> nested = find_test_data(folder / "model");
  if (!nested)
    fail("{} holds no input. Name its files input_0.pb, input_1.pb, or after the model's inputs.",
         folder.string());
  attach_folder(*nested, inputs);
}

}  // namespace

void attach_files(const std::string& argument, std::vector<ModelInput>& inputs) {
  std::error_code unreachable;
  const auto [name, path] = fs::exists(argument, unreachable) ? std::pair(std::string(), argument)
                                                              : split_after_input(argument, inputs);
  const Path file = path;
  if (fs::is_directory(file, unreachable) && name.empty()) return attach_folder(file, inputs);
  if (kind_of(file) == FileKind::kNpz) return attach_archive(file, name, inputs);
  ModelInput* input = name.empty() ? input_for_file(file, inputs) : nullptr;
  attach(file, "", input != nullptr ? *input : find_input(inputs, name, "--input"));
}

std::optional<Path> find_test_data(const Path& model) {
  const Path folder = model.parent_path() / "test_data_set_0";
  std::error_code unreachable;
  return fs::is_directory(folder, unreachable) ? std::optional(folder) : std::nullopt;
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
    if (tensor.type != input.type) tensor = convert(tensor, input.type, input.files.front());
  }
  return tensors;
}

}  // namespace ortprof
