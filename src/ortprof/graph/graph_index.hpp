#pragma once

#include <onnx/onnx_pb.h>

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "ortprof/base/files.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// The accuracy_level at which a MatMulNBits node computes in int8.
inline constexpr int64_t kInt8Level = 4;

/// A model's graphs, nodes and tensors, numbered and linked both ways. It views the model, which
/// must outlive it. As in ORT, a Constant is a tensor and no node.
class GraphIndex {
 public:
  struct Use {
    uint32_t node;
    uint32_t slot;
  };
  struct Tensor {
    std::string_view name;
    uint32_t graph;
    uint32_t producer = kNone;
    const onnx::TensorProto* constant = nullptr;
    const onnx::TypeProto* declared_type = nullptr;
    bool is_output = false;  ///< of its own graph
    std::vector<Use> uses;
  };
  struct Node {
    const onnx::NodeProto* proto;
    std::string name;  ///< "Op_index" if it has none, as in ORT's traces
    uint32_t graph;
    std::vector<uint32_t> inputs;  ///< kNone where one is omitted
    std::vector<uint32_t> outputs;
    std::vector<uint32_t> captured;  ///< what its subgraphs read from outside
    std::vector<uint32_t> subgraphs;

    const std::string& op() const { return proto->op_type(); }
    uint32_t input(size_t slot) const { return slot < inputs.size() ? inputs[slot] : kNone; }
    uint32_t first_output() const;
    bool is_random() const;
    /// Inputs and captured tensors, with no gaps.
    std::vector<uint32_t> reads() const;
    const onnx::AttributeProto* attribute(std::string_view attribute_name) const;
    int64_t integer(std::string_view attribute_name, int64_t if_absent) const;
  };
  struct Graph {
    const onnx::GraphProto* proto;
    uint32_t owner;
    std::string_view attribute;
    std::vector<uint32_t> nodes;
    HashMap<std::string_view, uint32_t> tensors;
  };

  explicit GraphIndex(const onnx::ModelProto& viewed);

  /// Looks in `graph`, then in those around it. kNone if there is none.
  uint32_t find_tensor(uint32_t graph, std::string_view name) const;
  const Node* producer(uint32_t tensor) const;
  const onnx::TensorProto* constant(uint32_t tensor) const {
    return tensor == kNone ? nullptr : tensors[tensor].constant;
  }
  /// Also sees through dequantisation and casts.
  const onnx::TensorProto* weights(uint32_t tensor) const;
  bool has_random_nodes() const;
  /// How many weights are listed as inputs too, which keeps ORT from treating them as constants.
  uint32_t overridable_weights() const;
  /// How many MatMulNBits nodes could compute in int8, and do not.
  uint32_t float_nbits_products() const;
  /// The files, other than `model_file`, that hold its weights.
  std::vector<Path> external_files(const Path& model_file) const;

  const onnx::ModelProto& model;
  std::vector<Graph> graphs;  ///< the main graph first
  std::vector<Node> nodes;    ///< a node comes before those of its subgraphs
  std::vector<Tensor> tensors;

 private:
  uint32_t add_graph(const onnx::GraphProto& proto, uint32_t owner, std::string_view attribute);
  void add_node(const onnx::NodeProto& proto, uint32_t graph);
  uint32_t define(uint32_t graph, std::string_view name);
  uint32_t use(uint32_t graph, std::string_view name);
  const onnx::TensorProto* constant_of(const onnx::NodeProto& proto);

  std::deque<onnx::TensorProto> spelled_as_attributes_;
};

}  // namespace ortprof
