#include "ortprof/graph/tensors/npy.hpp"

#include <utf8proc.h>
#include <zip.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

struct Header {
  char byte_order = '<';
  char kind = 0;
  size_t item_bytes = 0;
  bool fortran_order = false;
  Dims dims;
};

/// The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
std::string_view between(std::string_view header, std::string_view key, char open, char close) {
  const size_t at = header.find(key);
  const size_t start = at == header.npos ? at : header.find(open, at + key.size());
  if (start == header.npos) fail("its NumPy header is damaged");
  return header.substr(start + 1, header.find(close, start + 1) - start - 1);
}

Header take_header(std::string_view& bytes) {
  constexpr size_t kVersionEnd = 8;
  if (bytes.size() < kVersionEnd + 4 || !bytes.starts_with(kNpyMagic)) fail("it is not a NumPy array");
  const size_t length_bytes = bytes[kNpyMagic.size()] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, bytes.data() + kVersionEnd, length_bytes);
  const std::string_view text = bytes.substr(kVersionEnd + length_bytes, length);
  bytes.remove_prefix(kVersionEnd + length_bytes + text.size());

  const std::string_view type = between(text, "'descr'", '\'', '\'');
  if (type.size() < 3) fail("it holds Python objects. Save plain arrays.");
  Header header{
      type[0], type[1], parse_number<uint32_t>(type.substr(2)).value_or(0), contains(text, "True"), {}};
  if (header.kind == 'U') header.item_bytes *= 4;
  for (const std::string& size : split(between(text, "'shape'", '(', ')'), ',')) {
    if (!trim(size).empty()) header.dims.push_back(parse_number<int64_t>(trim(size, " L")).value_or(-1));
  }
  return header;
}

const ElementType& type_of(const Header& header) {
  const std::string bits = std::to_string(header.item_bytes * 8);
  std::string name;
  if (header.kind == 'f') name = bits == "32" ? "float" : bits == "64" ? "double" : "float" + bits;
  if (header.kind == 'i') name = "int" + bits;
  if (header.kind == 'u') name = "uint" + bits;
  if (header.kind == 'c') name = "complex" + bits;
  if (header.kind == 'b' && header.item_bytes == 1) name = "bool";
  if (header.kind == 'U' || header.kind == 'S') name = "string";
  const ElementType* type = find_element_type(name);
  if (type == nullptr)
    fail("its NumPy type {}{} has no ONNX twin. Save it as float32, or as .pb.", header.kind,
         header.item_bytes);
  return *type;
}

std::string to_c_order(std::string_view data, const Header& header) {
  std::string ordered(data.size(), '\0');
  std::vector<size_t> strides(header.dims.size(), 1);
  for (size_t axis = strides.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * static_cast<size_t>(header.dims[axis]);
  for (size_t from = 0; from * header.item_bytes < data.size(); ++from) {
    size_t to = 0;
    for (size_t axis = 0, rest = from; axis < strides.size();
         rest /= static_cast<size_t>(header.dims[axis++])) {
      to += rest % static_cast<size_t>(header.dims[axis]) * strides[axis];
    }
    data.copy(&ordered[to * header.item_bytes], header.item_bytes, from * header.item_bytes);
  }
  return ordered;
}

std::string text_of(std::string_view item, char kind) {
  std::string text(kind == 'S' ? item : "");
  for (size_t at = 0; kind == 'U' && at < item.size(); at += 4) {
    utf8proc_int32_t code = 0;
    std::memcpy(&code, &item[at], sizeof code);
    std::array<utf8proc_uint8_t, 4> encoded{};
    text.append(encoded.begin(), encoded.begin() + utf8proc_encode_char(code, encoded.data()));
  }
  return text.substr(0, text.find_last_not_of('\0') + 1);
}

using Archive = std::unique_ptr<zip_t, void (*)(zip_t*)>;

Archive open_archive(const Path& path) {
  Archive archive(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
  if (!archive) fail("it is not a whole .npz archive");
  return archive;
}

/// The first `most` bytes of an array.
std::string read_entry(const Path& path, const std::string& key, uint64_t most) {
  const Archive archive = open_archive(path);
  zip_stat_t entry;
  if (zip_stat(archive.get(), (key + ".npy").c_str(), 0, &entry) != 0 &&
      zip_stat(archive.get(), key.c_str(), 0, &entry) != 0)
    fail("it has no array named {}", key);
  std::string bytes = HostTensor::allocate(find_element_type("uint8")->code,
                                           {static_cast<int64_t>(std::min(entry.size, most))}, entry.name)
                          .bytes;
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(archive.get(), entry.index, 0),
                                                               zip_fclose);
  // The read past the end is what checks the checksum.
  if (!file || zip_fread(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes) ||
      (entry.size <= most && zip_fread(file.get(), bytes.data(), 1) != 0)) {
    fail("its array {} is damaged", entry.name);
  }
  return bytes;
}

}  // namespace

Dims npy_dims(std::string_view bytes) { return take_header(bytes).dims; }

Dims npz_dims(const Path& path, const std::string& key) {
  constexpr uint64_t kLongestHeader = 4096;
  return npy_dims(read_entry(path, key, kLongestHeader));
}

HostTensor parse_npy(std::string_view bytes) {
  const Header header = take_header(bytes);
  const ElementType& type = type_of(header);
  if (static_cast<double>(bytes.size()) !=
      element_count(header.dims) * static_cast<double>(header.item_bytes)) {
    fail("its data does not fill its shape, {}. It may be cut off.", to_string(header.dims));
  }
  HostTensor tensor = HostTensor::allocate(type.code, header.dims, "the array");
  std::string& data = tensor.bytes;
  data = header.fortran_order ? to_c_order(bytes, header) : std::string(bytes);
  const size_t word = header.kind == 'U' ? 4 : header.kind == 'c' ? header.item_bytes / 2 : header.item_bytes;
  for (size_t at = 0; header.byte_order == '>' && at < data.size(); at += word)
    std::reverse(&data[at], &data[at + word]);
  for (size_t index = 0; index < tensor.strings.size(); ++index) {
    tensor.strings[index] =
        text_of(std::string_view(data).substr(index * header.item_bytes, header.item_bytes), header.kind);
  }
  if (type.family == ElementType::kString) data.clear();
  return tensor;
}

std::vector<std::string> npz_keys(const Path& path) {
  const Archive archive = open_archive(path);
  std::vector<std::string> keys;
  while (const char* name = zip_get_name(archive.get(), keys.size(), 0))
    keys.emplace_back(without_suffix(name, ".npy"));
  return keys;
}

HostTensor read_npz(const Path& path, const std::string& key) {
  return parse_npy(read_entry(path, key, UINT64_MAX));
}

}  // namespace ortprof
