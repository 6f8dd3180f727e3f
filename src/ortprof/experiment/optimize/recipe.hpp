#pragma once

#include "ortprof/measure/model_survey.hpp"

namespace ortprof {

ORTPROF_ENUM(Precision, kFloat, kFloat16, kDynamicInt8, kDynamicInt8PerTensor, kStaticInt8,
             kStaticInt8PerTensor, kWeights8, kWeights4)

/// How to make a candidate from the user's model.
struct Recipe {
  std::vector<Rewrite> rewrites;
  std::vector<Precision>
      precisions;  ///< then, for each layer of the rewritten model; empty leaves all as they are

  bool operator==(const Recipe&) const = default;
  /// Whether ortprof can make it without Python.
  bool is_plain_edit() const;
};

bool is_static(Precision precision);
bool applies_to(Precision precision, const Layer& layer);
/// Gives that precision to each layer that can take it. Empty if none can.
std::vector<Precision> everywhere(Precision precision, const ModelSurvey& survey);

/// "dynamic int8 ×24, 8-bit weights ×10, float ×2".
std::string describe(const Recipe& recipe, const ModelSurvey& survey);

}  // namespace ortprof
