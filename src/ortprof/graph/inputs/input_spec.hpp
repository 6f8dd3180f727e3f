#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ortprof/profile/conclusions.hpp"

namespace ortprof {

enum class Container : uint8_t { kTensor, kSequence, kMap };

struct Axis {
  int64_t size = -1;  ///< negative if free
  std::string symbol;
  std::string denotation;
};

/// An input as the model declares it.
struct InputDeclaration {
  std::string name;
  int type = 0;
  Container container = Container::kTensor;
  int key_type = 0;  ///< of a map
  bool is_optional = false;
  std::optional<std::vector<Axis>> axes;  ///< empty if even the rank is free
};

/// How an input's values are made.
struct Fill {
  enum Kind : uint8_t { kRandom, kRepeat, kRamp } kind = kRandom;
  /// Random: the least and the greatest. Repeat: the values. Ramp: the first along the last axis.
  std::vector<double> numbers;
  std::string text;  ///< for every string; if empty, they are random words
  bool is_given = false;
  bool operator==(const Fill&) const = default;
};

/// All that it takes to make the same input again in another process.
struct InputSpec {
  std::string name;
  int type = 0;
  Container container = Container::kTensor;
  int key_type = 0;
  bool is_optional = false;
  Dims shape;
  Fill fill;
  uint64_t seed = 0;
  std::vector<std::string> files;  ///< instead of `fill`; several for a sequence
  std::string array;               ///< its key in an .npz file
  bool operator==(const InputSpec&) const = default;
};

/// All of a model's inputs for one sample.
struct InputPlan {
  std::string name;
  std::vector<InputSpec> inputs;
  std::map<std::string, int64_t> dims;  ///< each named free dimension
  std::vector<std::string> assumed;     ///< "batch=1", for those that the user did not set
  std::optional<int64_t> batch;
};

InputSummary summarize(const InputSpec& input);
/// Of each input, over all samples.
std::vector<InputSummary> summarize(const std::vector<InputPlan>& samples);

}  // namespace ortprof
