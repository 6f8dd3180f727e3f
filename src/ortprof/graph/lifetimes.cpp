#include "ortprof/graph/lifetimes.hpp"

#include <onnx/shape_inference/implementation.h>

#include <algorithm>
#include <numeric>

#include "ortprof/base/text.hpp"
#include "ortprof/graph/tensors/element_type.hpp"
#include "ortprof/graph/tensors/tensor_proto.hpp"
#include "ortprof/profile/provider.hpp"

namespace ortprof {
namespace {

bool is_view(const GraphIndex::Node& node) {
  return is_one_of(node.op(), {"Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity"});
}

/// The input that its kernel may write its output over, or kNone.
uint32_t reusable_input(const GraphIndex::Node& node) {
  if (is_one_of(node.op(), {"Conv", "FusedConv"})) return node.input(3);
  return is_one_of(node.op(), {"Relu", "LeakyRelu", "ThresholdedRelu", "Elu", "Selu", "Celu", "Sigmoid",
                               "HardSigmoid", "Tanh", "Softplus", "Softsign", "Clip", "Gelu", "QuickGelu",
                               "Shrink", "Scatter", "ScatterElements", "ScatterND"})
             ? node.input(0)
             : kNone;
}

/// ORT plans before any run, so it writes in place only where the graph itself shows that two sizes are
/// equal.
class KnownShapes {
 public:
  explicit KnownShapes(const GraphIndex& source) : source_(source) {}

  bool has(const std::string& tensor) {
    if (!std::exchange(is_inferred_, true)) infer();
    return are_all_known_ || known_.contains(tensor);
  }

 private:
  void infer() {
    HashSet<std::string> symbols;
    are_all_known_ = true;
    for (const GraphIndex::Tensor& tensor : source_.tensors) {
      if (tensor.declared_type == nullptr) continue;
      for (const auto& dim : tensor.declared_type->tensor_type().shape().dim()) {
        symbols.insert(dim.dim_param());
        are_all_known_ &= tensor.producer != kNone || tensor.graph != 0 || dim.has_dim_value();
      }
    }
    if (are_all_known_) return;
    onnx::ModelProto model = source_.model;
    try {
      onnx::shape_inference::InferShapes(model);
    } catch (const std::exception&) {
      return;
    }
    // ONNX makes up a symbol for each size that it cannot tell, and ORT does not.
    const auto is_known = [&](const auto& dim) {
      return dim.has_dim_value() || (!dim.dim_param().empty() && symbols.contains(dim.dim_param()));
    };
    for (const onnx::ValueInfoProto& value : model.graph().value_info()) {
      const auto& type = value.type().tensor_type();
      if (type.has_shape() && std::ranges::all_of(type.shape().dim(), is_known)) known_.insert(value.name());
    }
  }

  const GraphIndex& source_;
  bool is_inferred_ = false, are_all_known_ = false;
  HashSet<std::string> known_;
};

Fate fate_of_subgraph_output(const GraphIndex& graph, uint32_t tensor) {
  const GraphIndex::Graph& body = graph.graphs[graph.tensors[tensor].graph];
  const GraphIndex::Node& owner = graph.nodes[body.owner];
  if (owner.op() == "If") return Fate::kOverwritten;
  const auto& outputs = body.proto->output();
  const int64_t place =
      std::ranges::find(outputs, graph.tensors[tensor].name, &onnx::ValueInfoProto::name) - outputs.begin();
  return place < std::ssize(owner.inputs) - (owner.op() == "Loop" ? 1 : owner.integer("num_scan_inputs", 0))
             ? Fate::kCarried
             : Fate::kCollected;
}

/// A trace lists no input that its kernel has prepacked, and those are the largest.
void count_weights(Profile& profile, const GraphIndex& graph, const std::vector<uint32_t>& twins) {
  const auto bytes_of = [&](uint32_t tensor) {
    const onnx::TensorProto* value = graph.constant(tensor);
    const ElementType* type = value != nullptr ? find_element_type(value->data_type()) : nullptr;
    return type != nullptr ? static_cast<uint64_t>(type->bytes_for(element_count(dims_of(*value)))) : 0;
  };
  std::vector<size_t> listed(twins.size(), SIZE_MAX);
  for (const Call& call : profile.calls) listed[call.node] = profile.shapes[call.shapes].inputs.size();
  Session& session = profile.sessions.front();
  std::vector<size_t> packed_uses(graph.tensors.size());
  for (size_t id = 0; id < twins.size(); ++id) {
    std::vector<uint32_t> inputs =
        twins[id] != kNone ? graph.nodes[twins[id]].inputs : std::vector<uint32_t>();
    std::erase(inputs, kNone);
    std::ranges::sort(inputs, std::greater(), bytes_of);
    for (const uint32_t tensor :
         std::span(inputs).first(inputs.size() - std::min(inputs.size(), listed[id]))) {
      session.prepacked_bytes += bytes_of(tensor);
      ++packed_uses[tensor];
    }
  }
  for (uint32_t tensor = 0; tensor < graph.tensors.size(); ++tensor) {
    if (packed_uses[tensor] < graph.tensors[tensor].uses.size()) session.weight_bytes += bytes_of(tensor);
  }
}

}  // namespace

void add_lifetimes(Profile& profile, const GraphIndex& source, const GraphIndex& optimised,
                   const std::vector<uint32_t>& twins) {
  count_weights(profile, optimised, twins);
  // The profile lists the nodes of one graph in the order in which they run.
  std::vector<uint32_t> storage(optimised.tensors.size()), last_reader(storage.size(), kNone),
      profiled(optimised.nodes.size(), kNone);
  std::iota(storage.begin(), storage.end(), 0);
  for (uint32_t id = 0; id < twins.size(); ++id) {
    if (twins[id] == kNone) continue;
    const GraphIndex::Node& node = optimised.nodes[twins[id]];
    profiled[twins[id]] = id;
    const uint32_t output = node.first_output();
    if (is_view(node) && output != kNone && node.input(0) != kNone && !optimised.tensors[output].is_output)
      storage[output] = storage[node.input(0)];
    for (const auto& tensors : {node.reads(), node.outputs}) {
      for (const uint32_t tensor : tensors) {
        if (tensor != kNone && optimised.tensors[storage[tensor]].graph == node.graph)
          last_reader[storage[tensor]] = id;
      }
    }
  }

  KnownShapes known(source);
  const auto is_overwritten = [&](uint32_t tensor) {
    const Node& reader = profile.nodes[last_reader[tensor]];
    const GraphIndex::Node& node = optimised.nodes[twins[last_reader[tensor]]];
    const uint32_t input = reusable_input(node);
    return input != kNone && storage[input] == tensor && reader.provider == kCpuProvider &&
           !optimised.tensors[node.first_output()].is_output && std::ranges::count(node.inputs, input) == 1 &&
           known.has(reader.origin.tensors.empty() ? "" : reader.origin.tensors.front());
  };
  for (uint32_t id = 0; id < twins.size(); ++id) {
    Origin& origin = profile.nodes[id].origin;
    for (const uint32_t tensor :
         twins[id] != kNone ? optimised.nodes[twins[id]].outputs : std::vector<uint32_t>()) {
      if (tensor == kNone) continue;
      const GraphIndex::Tensor& own = optimised.tensors[tensor];
      const bool has_a_name =
          origin.lifetimes.size() < origin.tensors.size() && !origin.tensors[origin.lifetimes.size()].empty();
      Lifetime& lifetime = origin.lifetimes.emplace_back(Lifetime{has_a_name ? "" : std::string(own.name)});
      if (storage[tensor] != tensor) {
        lifetime.fate = Fate::kView;
      } else if (!own.is_output) {
        std::tie(lifetime.last_reader, lifetime.fate) =
            std::pair(last_reader[tensor], is_overwritten(tensor) ? Fate::kOverwritten : Fate::kFreed);
      } else if (own.graph != 0) {
        std::tie(lifetime.last_reader, lifetime.fate) = std::pair(profiled[optimised.graphs[own.graph].owner],
                                                                  fate_of_subgraph_output(optimised, tensor));
      }
    }
  }
}

}  // namespace ortprof
