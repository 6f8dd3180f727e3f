#pragma once

#include <optional>
#include <vector>

#include "ortprof/base/files.hpp"
#include "ortprof/graph/tensors/host_tensor.hpp"

namespace onnx {
class TensorProto;
}

namespace ortprof {

/// For a tensor that holds its own data.
HostTensor from_proto(const onnx::TensorProto& proto);

/// The numbers in a small constant. Empty if it is null, or its data lies elsewhere.
std::vector<double> constant_values(const onnx::TensorProto* proto);

Dims dims_of(const onnx::TensorProto& proto);

struct ExternalData {
  Path file;
  size_t offset = 0;
};
std::optional<ExternalData> external_data_of(const onnx::TensorProto& proto, const Path& model_folder);

}  // namespace ortprof
