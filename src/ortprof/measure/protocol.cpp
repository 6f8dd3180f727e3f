#include "ortprof/measure/protocol.hpp"

#include "ortprof/profile/json_fields.hpp"

namespace ortprof {

ORTPROF_DEFINE_JSON(RecordedTensor, input, node, type, dims)
ORTPROF_DEFINE_JSON(InputFile, input, path)
ORTPROF_DEFINE_JSON(InputValue, input, numbers, is_range, text)
ORTPROF_DEFINE_JSON(InputRequest, dims, shapes, values, files, samples, seed, recorded)
ORTPROF_DEFINE_JSON(Job, model, session, io_binding, inputs, inputs_to_copy, create_only, cache_folder,
                    may_stay_profiled, shared_buffers, name)
ORTPROF_DEFINE_JSON(WorkloadStep, session, sample)
ORTPROF_DEFINE_JSON(Loaded, session, samples, input_plans, is_random, has_real_inputs, is_compiled,
                    restarts_cheaply, is_profiled, empty_outputs, model_files, input_files, source, notes)
ORTPROF_DEFINE_JSON(Rotation, samples, in_turn)
ORTPROF_DEFINE_JSON(NodeTimerRequest, job, instrument, warmup, rotation, probed_folder)
ORTPROF_DEFINE_JSON(NodeTimerReady, max_runs, rotation)
ORTPROF_DEFINE_JSON(BlockRequest, min_runs, max_runs, seconds, settle_seconds, traffic, rotation, first_turn)
ORTPROF_DEFINE_JSON(Block, latency_us, samples, usage, memory, median_run_us)
ORTPROF_DEFINE_JSON(GenerationJob, model, encoder, embedder, prefill, decode, prompt_tokens, new_tokens,
                    inputs)
ORTPROF_DEFINE_JSON(StepsForNodes, input_plans, shared_buffers, samples, later_tokens)
ORTPROF_DEFINE_JSON(Generated, generation, steps, session_of_step, inputs, files_read, first_pass, for_nodes)
ORTPROF_DEFINE_JSON(SavedOutputs, file, end_turn)
ORTPROF_DEFINE_JSON(SavedTensors::Entry, type, dims, offset, bytes, may_be_rearranged)
ORTPROF_DEFINE_JSON(SavedTensors, file, tensors)
ORTPROF_DEFINE_JSON(TapRequest, job, sample, tensors, theirs)
ORTPROF_DEFINE_JSON(TapFindings::NonFinite, tensor, sample, node, is_nan)
ORTPROF_DEFINE_JSON(TapFindings, errors, own_errors, effects, non_finite, failure)
ORTPROF_DEFINE_JSON(Layer, name, op, followers, is_in_subgraph)
ORTPROF_DEFINE_JSON(ModelSurvey, layers, other_nodes, opset, has_softmax, lists_all_weights,
                    shares_gemm_weights, has_unnamed_nodes, needs_folding, is_large)
ORTPROF_DEFINE_JSON(ChosenSamples::Input, name, type, shape, file, array)
ORTPROF_DEFINE_JSON(ChosenSamples, input_plans, folders, inputs)
ORTPROF_DEFINE_JSON(Collected, profile, probe_cost_us)
ORTPROF_DEFINE_JSON(Device, provider, kind, vendor)
ORTPROF_DEFINE_JSON(RuntimeDetails, runtime, unloadable, devices)

std::string encode_message(const nlohmann::json& message) {
  std::string bytes;
  nlohmann::json::to_cbor(message, bytes);
  return bytes;
}

nlohmann::json decode_message(std::string_view bytes) { return nlohmann::json::from_cbor(bytes); }

}  // namespace ortprof
