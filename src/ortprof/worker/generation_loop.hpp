#pragma once

#include "ortprof/graph/generation/prompt.hpp"
#include "ortprof/worker/workload.hpp"

namespace ortprof {

/// A prompt, and then greedy steps that feed the cache back. To prepare a step, it first runs any that lie
/// between the last one and that. The last step can run again at once.
class GenerationLoop final : public Workload {
 public:
  struct Model {
    InferenceSession* session;
    const GraphIndex* graph;
  };

  /// Fails, naming the cause, unless the models are of a layout that it knows.
  GenerationLoop(const OrtLibrary& ort, std::vector<Model> models, GenerationJob job);

  uint32_t steps() const override { return static_cast<uint32_t>(steps_.size()); }
  void set_callers(size_t /*count*/) override {}
  InferenceSession& prepare(uint32_t step, size_t caller) override;
  std::string name_of(uint32_t step) const override;

  /// After a whole pass.
  Generated describe();

  /// Runs up to a new token, and gives its logits and its id.
  std::vector<NamedTensors> outputs_for(uint32_t token);
  /// Goes on from the token in these outputs of another model, in place of its own last one.
  void follow(const std::vector<NamedTensors>& outputs);

 private:
  struct Step : GenerationStep {
    uint32_t model = 0;
    uint32_t tokens_in = 1;
    bool times_nodes = false;
  };

  void study_models();
  int64_t find_vocabulary() const;
  void add_steps(uint32_t first_tokens, uint32_t new_tokens, bool counts);
  void start_text(const Step& step);
  /// Of an input that no output feeds.
  InputSpec spec_for(const DecoderInput& input, const Step& step) const;
  const Ort::Value& carried_for(const DecoderInput& input) const;
  bool is_shared(const DecoderInput& input) const;
  InferenceSession& feed(uint32_t step);
  void read_token();
  void carry_outputs();
  InferenceSession& last_session() const { return *models_[steps_[next_ - 1].model].session; }

  const OrtLibrary& ort_;
  std::vector<Model> models_;
  GenerationJob job_;
  ModelConfig config_;
  std::vector<std::vector<DecoderInput>> inputs_;  ///< of each model but the encoder
  std::string logits_name_, encoded_name_, embeddings_name_;
  std::set<std::string> carried_names_, kept_from_prefill_;
  Prompt prompt_;
  std::vector<Step> steps_;

  uint32_t next_ = 0;
  bool has_read_token_ = false;
  std::vector<double> text_;
  std::map<std::string, Ort::Value> carried_;  ///< by the name of an output
  HostTensor logits_;
  Generation generation_;
  std::map<uint32_t, InputPlan> plans_;  ///< of the steps that time nodes
};

}  // namespace ortprof
