#pragma once

#include <span>
#include <string>
#include <string_view>

namespace ortprof {

/// The hierarchy in a node's name: "encoder/layer.0" for "/encoder/layer.0/MatMul".
std::string module_of_name(std::string_view node_name);

/// The deepest module that holds all of `modules`.
std::string common_module(std::span<const std::string> modules);

/// The first `depth` levels. 0 keeps all.
std::string_view cut_module(std::string_view module, size_t depth);

}  // namespace ortprof
