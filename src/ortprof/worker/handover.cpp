#include "ortprof/worker/handover.hpp"

#include "ortprof/measure/protocol.hpp"
#include "ortprof/profile/json_fields.hpp"

namespace ortprof {

ORTPROF_DEFINE_JSON(Fill, kind, numbers, text, is_given)
ORTPROF_DEFINE_JSON(InputSpec, name, type, container, key_type, is_optional, shape, fill, seed, files, array)
ORTPROF_DEFINE_JSON(HostTensor, type, dims, bytes, strings)
ORTPROF_DEFINE_JSON(NamedTensors, name, tensors)

ORTPROF_DEFINE_JSON(InputPlan, name, inputs)

std::string encode_plans(const std::vector<InputPlan>& plans) { return encode_message(plans); }

std::vector<InputPlan> decode_plans(const std::string& encoded) {
  return encoded.empty() ? std::vector<InputPlan>() : decode_message(encoded).get<std::vector<InputPlan>>();
}

void write_outputs(const RunOutputs& outputs, const Path& file) {
  write_atomically(file, encode_message(outputs));
}

RunOutputs read_outputs(const Path& file) { return decode_message(MappedFile(file).bytes()); }

}  // namespace ortprof
