#include "ortprof/worker/tapped_session.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/graph/model_file.hpp"
#include "ortprof/graph/output_padding.hpp"
#include "ortprof/graph/tensors/element_type.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/worker/timed_runs.hpp"

namespace ortprof {

TappedSession::TappedSession(Workspace& workspace, const Rotation& rotation, uint32_t runs)
    : workspace_(workspace) {
  if (workspace.graph() == nullptr)
    fail("{} is in ORT's own format, whose tensors cannot be read. Name the .onnx model.",
         workspace.job.model);
  SessionSettings settings = workspace.job.session;
  settings.parallel = 0;
  SessionExtras extras = workspace.tracing("optimized.onnx");
  extras.io_binding = false;
  {
    // ORT cannot save what a provider compiled, so that provider gets the nodes of a plain graph, one by one.
    SessionSettings saving = settings;
    if (compiles_graph(saving))
      std::tie(saving.providers, saving.opt_level) =
          std::pair(std::vector<ProviderRequest>(), std::min(saving.opt_level, OptLevel::kBasic));
    InferenceSession plain(workspace.ort, workspace.job.model, saving, extras);
    time_block(plain, workspace.inputs(), {.min_runs = runs, .max_runs = runs, .rotation = rotation});
    traced_ = workspace.read_own_trace(plain.end_profiling());
  }
  const Path tapped = workspace.scratch / "tapped.onnx";
  {
    const Outline optimised(extras.optimized_model);
    const Execution execution = learn_execution(optimised.graph, traced_);
    workspace.annotate(traced_, optimised.graph, execution.profiled, rotation);
    taps_ = plan_taps(*workspace.graph(), optimised.graph, execution, traced_);
    onnx::ModelProto model = read_whole_model(extras.optimized_model);
    add_taps(model, optimised.graph, taps_);
    write_model(model, tapped);
  }
  session_ = std::make_unique<InferenceSession>(workspace.ort, tapped, as_already_optimised(settings),
                                                SessionExtras{.custom_ops = &op_.domain});
  for (const Path& file : {tapped, extras.optimized_model}) std::filesystem::remove(file);

  for (size_t id = 0; id < taps_.size(); ++id) tap_named_[taps_[id].name] = id;
  tallies_ = std::vector<Tally>(taps_.size());
  pair_.fill({{"", {HostTensor()}}});
  saved_.file = workspace.scratch / "tensors";
  own_file_.open(saved_.file, std::ios::binary | std::ios::out);
}

void TappedSession::watch(size_t id, const HostTensor& tensor, uint32_t sample) {
  const Finiteness kind = finiteness_of(tensor);
  if (kind <= tallies_[id].worst) return;
  tallies_[id].worst = kind;
  findings_.non_finite.push_back(
      {taps_[id].name, workspace_.inputs().name_of(sample), taps_[id].node, kind == Finiteness::kNan});
}

void TappedSession::save(const Tap& tap, const HostTensor& tensor) {
  saved_.tensors[tap.name].push_back({tensor.type, tensor.dims, static_cast<uint64_t>(own_file_.tellp()),
                                      tensor.bytes.size(), tap.may_be_rearranged});
  if (!own_file_.write(tensor.bytes.data(), std::ssize(tensor.bytes)))
    fail_with_errno(fmt::format("cannot keep one sample's tensors in {} (TMPDIR chooses another place)",
                                workspace_.scratch.parent_path().string()));
}

void TappedSession::read_theirs(size_t id, const SavedTensors::Entry& entry, const HostTensor& own) {
  HostTensor& theirs = pair_[0].front().tensors.front();
  std::tie(theirs.type, theirs.dims) = std::tie(entry.type, entry.dims);
  theirs.bytes.resize(entry.bytes);
  if (!their_file_.seekg(static_cast<std::streamoff>(entry.offset))
           .read(theirs.bytes.data(), std::ssize(theirs.bytes)))
    fail_with_errno("cannot read the other side's tensors");
  if (theirs.size() != own.size() || !(entry.may_be_rearranged || taps_[id].may_be_rearranged)) return;
  std::optional<ChannelMove>& move = tallies_[id].move;
  if (!move) move = find_channel_move(theirs, own);
  move_channels(theirs, *move);
  theirs.dims = own.dims;
}

void TappedSession::compare(OutputComparison& comparison, HostTensor& own) {
  HostTensor& theirs = pair_[0].front().tensors.front();
  HostTensor& lent = pair_[1].front().tensors.front();
  const Dims dims = own.dims;
  const bool are_alike = theirs.dims == dims;
  const Padding padding = are_alike ? find_inner_padding(matrices_, own.dims) : Padding();
  if (are_alike) theirs.dims = own.dims;
  std::swap(lent, own);
  comparison.add(pair_[0], pair_[1], {padding});
  std::swap(lent, own);
  own.dims = dims;
  if (are_alike) theirs.dims = dims;
}

void TappedSession::replace(const Tap& tap, HostTensor& own) {
  HostTensor& theirs = pair_[0].front().tensors.front();
  const bool selects =
      is_one_of(traced_.nodes[tap.node].op, {"NonZero", "Compress", "NonMaxSuppression", "Unique"});
  if (theirs.dims != own.dims && !(selects && theirs.type == own.type)) return;
  if (theirs.type == own.type) return std::swap(own, theirs);
  const ElementType& from = element_type(theirs.type);
  const ElementType& to = element_type(own.type);
  if ((from.family == ElementType::kFloat) != (to.family == ElementType::kFloat)) return;
  for (size_t at = 0, count = own.size(); at < count; ++at)
    to.write(own.bytes.data(), at, from.read(theirs.bytes.data(), at));
}

std::vector<NamedTensors> TappedSession::run_pass(const TapRequest& request,
                                                  std::span<const std::string> tensors, const Pass& pass) {
  std::vector<std::optional<size_t>> calls(taps_.size());
  for (const std::string& name : tensors) calls[tap_named_.at(name)] = 0;
  op_.on_tensor = [&](size_t id, HostTensor& tensor) {
    const Tap& tap = taps_[id];
    if (tap.blocked_channels > 0) resize_channels(tensor, tap.channels);
    if (!pass.replaces) watch(id, tensor, request.sample);
    if (std::optional<size_t>& call = calls[id]) {
      if (pass.saves) save(tap, tensor);
      const auto entries = request.theirs.tensors.find(tap.name);
      if (entries != request.theirs.tensors.end() && *call < entries->second.size()) {
        read_theirs(id, entries->second[(*call)++], tensor);
        if (pass.compares != nullptr) {
          std::optional<OutputComparison>& comparison = tallies_[id].*pass.compares;
          compare(comparison ? *comparison : comparison.emplace(), tensor);
        }
        if (pass.replaces) replace(tap, tensor);
      }
    }
    if (tap.blocked_channels > 0) resize_channels(tensor, tap.blocked_channels);
  };
  std::vector<NamedTensors> outputs;
  try {
    outputs = outputs_of(*session_, workspace_.inputs(), request.sample);
  } catch (const std::exception& error) {
    if (!pass.replaces && !op_.failure) throw;
    findings_.failure = error.what();
  }
  if (op_.failure) std::rethrow_exception(std::exchange(op_.failure, nullptr));
  report_progress("Comparing tensors", 0);
  return outputs;
}

void TappedSession::weigh(const TapRequest& request) {
  const std::vector<NamedTensors> exact = run_pass(request, {}, {});
  const std::vector<Padding> padding = find_padding(workspace_.graph(), matrices_, exact);
  for (const std::string& name : request.tensors) {
    const std::vector<NamedTensors> outputs = run_pass(request, {&name, 1}, {.replaces = true});
    std::optional<OutputComparison>& effect = tallies_[tap_named_.at(name)].effect;
    if (!outputs.empty()) (effect ? *effect : effect.emplace()).add(exact, outputs, padding);
  }
}

SavedTensors TappedSession::run(const TapRequest& request) {
  saved_.tensors.clear();
  own_file_.seekp(0);
  their_file_ = std::ifstream(request.theirs.file, std::ios::binary);
  matrices_ = read_matrices(*workspace_.inputs().inputs_of(request.sample));
  if (request.job == TapJob::kSave) {
    run_pass(request, request.tensors, {.saves = true});
  } else if (request.job == TapJob::kWeigh) {
    weigh(request);
  } else {
    if (request.job == TapJob::kCompare) run_pass(request, request.tensors, {&Tally::error});
    run_pass(request, request.tensors, {&Tally::own_error, request.job == TapJob::kCompareAndSave, true});
  }
  own_file_.flush();
  return saved_;
}

TapFindings TappedSession::finish() {
  for (size_t id = 0; Tally& tally : std::exchange(tallies_, std::vector<Tally>(taps_.size()))) {
    const std::string& name = taps_[id++].name;
    if (tally.error) findings_.errors[name] = tally.error->finish().front();
    if (tally.own_error) findings_.own_errors[name] = tally.own_error->finish().front();
    if (tally.effect) findings_.effects[name] = largest_error(tally.effect->finish()).value_or(1);
  }
  return std::exchange(findings_, {});
}

}  // namespace ortprof
