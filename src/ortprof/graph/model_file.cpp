#include "ortprof/graph/model_file.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <climits>
#include <fstream>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

namespace protobuf = google::protobuf;
using Wire = protobuf::internal::WireFormatLite;

/// A constant that shapes the graph is smaller than this.
constexpr size_t kLargeField = 1024;
constexpr int kMaxNesting = 100;  // protobuf's own

[[noreturn]] void refuse_broken(const Path& path) {
  fail(
      "{} is not a whole ONNX model. It may be cut off, or a file of another kind. Download or export it "
      "again.",
      path.string());
}

struct OutlineReader {
  const Path& path;
  std::string_view file;

  /// Leaves the small fields to protobuf, and steps into or over the large ones.
  void read(std::string_view bytes, protobuf::Message& message, int nesting) const {
    protobuf::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(bytes.data()),
                                      static_cast<int>(bytes.size()));
    const auto position = [&] { return static_cast<size_t>(in.CurrentPosition()); };
    size_t unread = 0;
    const auto merge_up_to = [&](size_t end) {
      if (!message.MergeFromString(bytes.substr(unread, end - unread))) refuse_broken(path);
    };
    for (size_t start = 0; start < bytes.size(); start = position()) {
      const uint32_t tag = in.ReadTag();
      if (Wire::GetTagWireType(tag) != Wire::WIRETYPE_LENGTH_DELIMITED) {
        if (!Wire::SkipField(&in, tag)) refuse_broken(path);
        continue;
      }
      int length = 0;
      if (!in.ReadVarintSizeAsInt(&length) || !in.Skip(length) || nesting > kMaxNesting) refuse_broken(path);
      const auto size = static_cast<size_t>(length);
      const auto* field = message.GetDescriptor()->FindFieldByNumber(Wire::GetTagFieldNumber(tag));
      if (size < kLargeField || field == nullptr || (field->message_type() == nullptr && !is_data(*field)))
        continue;
      merge_up_to(start);
      unread = position();
      read_large(bytes.substr(unread - size, size), *field, message, nesting);
    }
    merge_up_to(bytes.size());
  }

  static bool is_data(const protobuf::FieldDescriptor& field) {
    return field.containing_type() == onnx::TensorProto::descriptor() && field.name().ends_with("_data");
  }

  void read_large(std::string_view value, const protobuf::FieldDescriptor& field, protobuf::Message& message,
                  int nesting) const {
    const protobuf::Reflection& access = *message.GetReflection();
    if (field.message_type() != nullptr) {
      read(value,
           field.is_repeated() ? *access.AddMessage(&message, &field)
                               : *access.MutableMessage(&message, &field),
           nesting + 1);
    } else if (field.name() == "raw_data" || field.name() == "float_data") {  // the two that lie as in memory
      auto& tensor = *protobuf::DynamicCastMessage<onnx::TensorProto>(&message);
      const auto add = [&](const char* key, const std::string& text) {
        auto& entry = *tensor.add_external_data();
        entry.set_key(key);
        entry.set_value(text);
      };
      add("location", path.filename().string());
      add("offset", std::to_string(value.data() - file.data()));
      outsourced.push_back(&tensor);
    }
  }

  /// Marked last, since a file may spell out the default location after the data.
  std::vector<onnx::TensorProto*>& outsourced;
};

/// ORT writes a subgraph's initializers twice when it saves external data.
void keep_last_initializers(onnx::GraphProto& graph) {
  HashSet<std::string> seen;
  for (int at = graph.initializer_size(); at-- > 0;) {
    if (!seen.insert(graph.initializer(at).name()).second) graph.mutable_initializer()->DeleteSubrange(at, 1);
  }
}

}  // namespace

void for_each_graph(onnx::GraphProto& graph, const std::function<void(onnx::GraphProto&)>& visit) {
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) for_each_graph(*attribute.mutable_g(), visit);
    }
  }
  visit(graph);
}

bool check_model_file(const Path& path) {
  const MappedFile file(path);
  const std::string_view start = file.bytes().substr(0, 256);
  const std::string name = path.string();
  if (start.empty()) fail("{} is empty. Download or export the model again.", name);
  if (start.size() > 8 && start.substr(4, 4) == "ORTM") return true;
  if (start.starts_with("version https://git-lfs"))
    fail("{} is a Git LFS pointer, not the model. Run git lfs pull.", name);
  const std::string_view text = trim(start, " \t\r\n\xef\xbb\xbf");
  const bool is_json = (text.starts_with('[') || text.starts_with('{')) && contains(text, "\"");
  if (is_json || start.starts_with("\x1f\x8b") || start.starts_with("\x28\xb5\x2f\xfd")) {
    fail("{} looks like a trace, not a model. To analyse a trace, use ortprof report.", name);
  }
  if (start.starts_with("PK\x03\x04"))
    fail("{} is a zip archive, as PyTorch saves. Export the model to ONNX first.", name);
  return false;
}

onnx::ModelProto read_model_outline(const Path& path) {
  const MappedFile file(path);
  if (file.bytes().size() > INT_MAX) {
    fail("{} is over 2 GB, which no ONNX file can be. Save the model with external data.", path.string());
  }
  onnx::ModelProto model;
  std::vector<onnx::TensorProto*> outsourced;
  OutlineReader{path, file.bytes(), outsourced}.read(file.bytes(), model, 0);
  if (!model.has_graph()) refuse_broken(path);
  for (onnx::TensorProto* tensor : outsourced) tensor->set_data_location(onnx::TensorProto::EXTERNAL);
  return model;
}

onnx::ModelProto read_whole_model(const Path& path) {
  onnx::ModelProto model;
  if (!model.ParseFromString(MappedFile(path).bytes())) refuse_broken(path);
  for_each_graph(*model.mutable_graph(), keep_last_initializers);
  return model;
}

void write_model(const onnx::ModelProto& model, const Path& path) {
  std::ofstream file(path, std::ios::binary);
  if (!model.SerializeToOstream(&file) || !file.flush()) fail_with_errno("cannot write " + path.string());
}

}  // namespace ortprof
