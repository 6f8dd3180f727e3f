#include "ortprof/profile/phases.hpp"

#include <algorithm>

#include "ortprof/base/text.hpp"
#include "ortprof/profile/run_shapes.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

/// A transformer's hidden state is [batch, tokens, width]. 0 if the run shows none.
int64_t count_tokens(const Profile& profile, std::span<const Call> calls,
                     const std::vector<bool>& reads_hidden_state) {
  for (const Call& call : calls) {
    const std::vector<TensorShape>& inputs = profile.shapes[call.shapes].inputs;
    if (reads_hidden_state[call.node] && !inputs.empty() && inputs.front().dims.size() == 3)
      return inputs.front().dims[1];
  }
  return 0;
}

}  // namespace

void find_phases(Profile& profile) {
  if (profile.runs.size() < 3) return;
  std::vector<bool> reads_hidden_state;
  bool attends = false;
  bool branches = false;
  for (const Node& node : profile.nodes) {
    reads_hidden_state.push_back(
        contains_any(node.op, {"MatMul", "LayerNormalization", "RMSNormalization", "Attention"}));
    attends |= contains_any(node.op, {"Softmax", "Attention"});
    branches |= node.op == "If";
  }
  // Decoding takes at least half of the runs, so a few of them tell whether to look at all.
  const auto tokens_in = [&](size_t run) {
    return count_tokens(profile, calls_of(profile, static_cast<uint32_t>(run)), reads_hidden_state);
  };
  bool has_one_token = false;
  for (size_t part = 1; part <= 17; ++part)
    has_one_token |= tokens_in((profile.runs.size() - 1) * part / 17) == 1;
  if (!has_one_token) return;

  std::vector<Phase> phases;
  std::vector<double> calls;
  for (uint32_t run = 0; run < profile.runs.size(); ++run) {
    phases.push_back(tokens_in(run) == 1 ? Phase::kDecode : Phase::kPrefill);
    calls.push_back(static_cast<double>(calls_of(profile, run).size()));
  }
  // A merged decoder takes another branch for its first step, even if the prompt is one token.
  const double usual_calls = median(calls);
  for (size_t run = 0; attends && branches && run < phases.size(); ++run) {
    if (calls[run] != usual_calls) phases[run] = Phase::kPrefill;
  }
  const auto steps = static_cast<size_t>(std::ranges::count(phases, Phase::kDecode));
  const bool is_generation = phases.front() == Phase::kPrefill ? 2 * steps >= phases.size()
                                                               : attends && 5 * steps >= 4 * phases.size();
  if (!is_generation || steps == phases.size()) return;
  for (size_t run = 0; run < phases.size(); ++run) profile.runs[run].phase = phases[run];
}

void name_phases(Profile& profile) {
  const auto is_named = [&](uint32_t session, std::string_view part) {
    return contains(lowercase(profile.sessions[session].name), part);
  };
  std::vector<Phase> phases(profile.sessions.size());
  for (uint32_t session = 0; session < phases.size(); ++session) {
    phases[session] = is_named(session, "with_past") ? Phase::kDecode
                      : is_named(session, "encoder") ? Phase::kEncode
                      : is_named(session, "decoder") ? Phase::kPrefill
                                                     : Phase::kNone;
  }
  const bool is_split = std::ranges::count(phases, Phase::kDecode) > 0;
  const bool is_merged = std::ranges::count(profile.runs, Phase::kDecode, &Run::phase) > 0;
  if (phases.size() < 2 || profile.latency_instrument() == Instrument::kNone || (!is_split && !is_merged))
    return;
  for (Run& run : profile.runs) {
    const Phase phase = phases[profile.session_of(run)];
    if (run.phase == Phase::kNone && (is_split || phase == Phase::kEncode)) run.phase = phase;
  }
}

}  // namespace ortprof
