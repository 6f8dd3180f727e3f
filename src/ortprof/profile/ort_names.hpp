#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ortprof {

// What ORT's operators, and the names that it makes up, say about a node.

bool is_control_flow(std::string_view op);
/// Whether the operator only changes a tensor's layout, or the device that it is on.
bool is_layout_or_copy(std::string_view op);

/// Whether ORT added this Cast, to run a float16 node in float32.
bool is_inserted_cast(std::string_view node_name);
/// The name of the tensor that such a Cast stands for. Any other name stays.
std::string_view before_inserted_cast(std::string_view tensor_name);

/// ORT makes a name unique by adding this and a number.
inline constexpr std::string_view kTokenMark = "_token_";
std::string_view without_token(std::string_view name);

/// "encoder" for "models/encoder.onnx" and for "encoder.json.gz".
std::string session_name_of(std::string_view file);

/// What a trace calls a node that has no name.
std::string name_of_unnamed(std::string_view op, uint32_t index);

}  // namespace ortprof
