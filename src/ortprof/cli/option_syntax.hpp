#pragma once

#include <map>
#include <string>
#include <vector>

#include "ortprof/profile/tensor_shape.hpp"

// The text of options, into typed values. Each function adds what one argument says.
namespace ortprof {

/// Reads "a=1x3x8", trtexec's "a:1x3,'b:0':scalar", perf_test's "a:[1,64][1,128]", benchmark_app's
/// "a[1,64],b[1,64]", and "a=1,3,8".
void parse_shapes(const std::string& argument, std::map<std::string, std::vector<Dims>>& all);

/// Reads "batch=1,4,16", "batch:8" and "batch=1,sequence=64".
void parse_dims(const std::string& argument, std::map<std::string, std::vector<int64_t>>& all);

/// Reads "INPUT=1", "INPUT=1,2,3", "INPUT=0..9" and "INPUT=text".
InputValue parse_value(const std::string& argument);

/// Reads "PATH" and "INPUT=PATH".
InputFile parse_input(const std::string& argument);

/// Reads "last", "3", "2:5" and "-10:".
RunRange parse_run_range(const std::string& argument);

/// Splits "NAME=VALUE" or "NAME:VALUE". `flag` is for the message.
std::pair<std::string, std::string> split_assignment(const std::string& text, std::string_view flag);

}  // namespace ortprof
