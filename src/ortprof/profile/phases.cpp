#include "ortprof/profile/phases.hpp"

#include <algorithm>
#include <array>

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

struct NodeKinds {
  std::vector<bool> reads_hidden_state;
  bool attends = false;
  bool branches = false;
};

NodeKinds kinds_of(const std::vector<Node>& nodes) {
  NodeKinds kinds;
  for (const Node& node : nodes) {
    kinds.reads_hidden_state.push_back(
        contains_any(node.op, {"MatMul", "LayerNormalization", "RMSNormalization", "Attention"}));
    kinds.attends |= contains_any(node.op, {"Softmax", "Attention"});
    kinds.branches |= node.op == "If";
  }
  return kinds;
}

}  // namespace

void find_recorded_phases(Profile& profile) {
  const NodeKinds kinds = kinds_of(profile.nodes);
  std::vector<Phase> of_sample(profile.samples.size());
  for (uint32_t at = 0; at < profile.runs.size(); ++at) {
    if (const Run& run = profile.runs[at]; run.counts_nodes() && of_sample[run.sample] == Phase::kNone)
      of_sample[run.sample] = count_tokens(profile, calls_of(profile, at), kinds.reads_hidden_state) == 1
                                  ? Phase::kDecode
                                  : Phase::kPrefill;
  }
  std::array<size_t, 4> counts{};
  const auto count = [&](Phase phase) -> size_t& { return counts.at(static_cast<size_t>(phase)); };
  for (const Run& run : profile.runs) {
    if (run.instrument == Instrument::kNone && run.sample != kNone) ++count(of_sample[run.sample]);
  }
  if (!kinds.attends || count(Phase::kPrefill) == 0 || count(Phase::kDecode) < 2 * count(Phase::kPrefill))
    return;
  for (Run& run : profile.runs) run.phase = run.sample != kNone ? of_sample[run.sample] : Phase::kNone;
}

void find_phases(Profile& profile) {
  if (profile.runs.size() < 3) return;
  const auto [reads_hidden_state, attends, branches] = kinds_of(profile.nodes);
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
  if (phases.size() < 2 || (profile.latency_instrument() == Instrument::kNone && !profile.is_recorded()) ||
      (!is_split && !is_merged))
    return;
  for (Run& run : profile.runs) {
    const Phase phase = phases[profile.session_of(run)];
    if (run.phase == Phase::kNone && (is_split || phase == Phase::kEncode)) run.phase = phase;
  }
}

}  // namespace ortprof
