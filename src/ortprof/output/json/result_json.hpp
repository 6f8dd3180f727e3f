#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

#include "ortprof/output/output.hpp"

// docs/json.md describes every field.
namespace ortprof {

using Json = nlohmann::ordered_json;

Json as_json(const Report& report);
Json as_json(const Sweep& sweep);
Json as_json(const Comparison& comparison);
Json as_json(const Tuning& tuning);
Json as_json(const Optimization& optimization);
Json as_json(const RuntimeList& list);
Json as_json(const Result& result);

/// The flat rows that CSV and data frames hold.
Json main_table(const Result& result);

std::string write_json(const Result& result);
/// Bytes that are not UTF-8 become U+FFFD. An indent of -1 gives one line.
std::string dump(const Json& value, int indent);

}  // namespace ortprof
