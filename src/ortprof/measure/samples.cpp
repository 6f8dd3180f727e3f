#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <random>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/scratch_folder.hpp"
#include "ortprof/measure/options.hpp"
#include "ortprof/profile/tensor_file.hpp"

namespace ortprof {
namespace {

Tensor tensor_of(const char* type, Dims dims, std::span<const std::byte> bytes) {
  return {type, std::move(dims), {reinterpret_cast<const char*>(bytes.data()), bytes.size()}};
}

}  // namespace

Tensor Tensor::of(Dims dims, std::span<const float> values) {
  return tensor_of("float", std::move(dims), std::as_bytes(values));
}

Tensor Tensor::of(Dims dims, std::span<const int64_t> values) {
  return tensor_of("int64", std::move(dims), std::as_bytes(values));
}

void Samples::add(const Feeds& feeds) {
  if (!folder_) folder_ = std::make_shared<ScratchFolder>();
  std::vector<InputFile> files;
  for (const auto& [input, tensors] : feeds) {
    nlohmann::json list = nlohmann::json::array();
    for (const Tensor& tensor : tensors)
      list.push_back({{"type", tensor.type},
                      {"dims", tensor.dims},
                      {"bytes", tensor.bytes},
                      {"strings", tensor.strings}});
    // Copies of this object share the folder, so a count would not make the name unique.
    const Path path = folder_->path() / fmt::format("{}.{}-{:x}{}", files_.size(), files.size(),
                                                    std::random_device()(), kTensorFileEnding);
    std::ofstream file(path, std::ios::binary);
    nlohmann::json::to_cbor(list, file);
    if (!file.flush())
      fail_with_errno(fmt::format("cannot write a sample in {} (TMPDIR chooses another place)",
                                  folder_->path().parent_path().string()));
    files.push_back({input, path.string()});
  }
  files_.push_back(std::move(files));
}

}  // namespace ortprof
