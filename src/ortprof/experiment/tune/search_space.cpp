#include "ortprof/experiment/tune/search_space.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/profile/session_settings.hpp"

namespace ortprof {
namespace {

constexpr const char* kDisabledOptimisers = "optimization.disable_specified_optimizers";

constexpr const char* kSpinning = "session.intra_op.allow_spinning";

/// Each of ORT's optimisers that can lose, by an operator that it leaves behind.
constexpr auto kOptimisers = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"ReorderOutput", "NchwcTransformer"},
    {"QLinearConv", "NhwcTransformer"},
    {"FusedConv", "ConvActivationFusion"},
    {"Gemm", "MatMulAddFusion"},
    {"FusedGemm", "GemmActivationFusion"},
    {"FusedMatMul", "MatMulScaleFusion"},
    {"FusedMatMul", "MatmulTransposeFusion"},
    {"SkipLayerNormalization", "SkipLayerNormFusion"},
    {"EmbedLayerNormalization", "EmbedLayerNormFusion"},
    {"BiasGelu", "BiasGeluFusion"},
    {"FastGelu", "FastGeluFusion"},
    {"QuickGelu", "QuickGeluFusion"},
    {"Attention", "AttentionFusion"},
    {"DynamicQuantizeMatMul", "DynamicQuantizeMatMulFusion"},
    {"MatMulIntegerToFloat", "MatMulIntegerToFloatFusion"},
});

struct ProviderOption {
  std::string_view provider, key, value;
  std::string_view usual;  ///< what ORT does without it
  bool lowers_precision = false;
};

/// Those that lower the precision win only within the tolerance.
constexpr auto kProviderOptions = std::to_array<ProviderOption>({
    {"CUDA", "enable_cuda_graph", "1", "0"},
    {"CUDA", "prefer_nhwc", "1", "0"},
    {"CUDA", "cudnn_conv_algo_search", "HEURISTIC", "EXHAUSTIVE"},
    {"CUDA", "cudnn_conv_algo_search", "DEFAULT", "EXHAUSTIVE"},
    {"CUDA", "cudnn_conv1d_pad_to_nc1d", "1", "0"},
    {"CUDA", "use_tf32", "0", "1"},
    {"Tensorrt", "trt_fp16_enable", "1", "0", true},
    {"Tensorrt", "trt_cuda_graph_enable", "1", "0"},
    {"MIGraphX", "migraphx_fp16_enable", "1", "0", true},
    {"ROCM", "enable_hip_graph", "1", "0"},
    {"QNN", "htp_performance_mode", "burst", "default"},
    {"QNN", "htp_graph_finalization_optimization_mode", "3", "0"},
    {"OpenVINO", "load_config",
     R"({"CPU":{"INFERENCE_PRECISION_HINT":"bf16"},"GPU":{"INFERENCE_PRECISION_HINT":"f16"}})", "", true},
    {"OpenVINO", "num_streams", "2", "1"},
    {"WebGpu", "enableGraphCapture", "1", "0"},
    {"WebGpu", "preferredLayout", "NCHW", "NHWC"},
    {"WebGpu", "validationMode", "disabled", "basic"},
});

/// A config entry of the CPU's that matters only if one of these operators ran.
struct OperatorSwitch {
  const char* key;
  std::array<std::string_view, 3> ops;
};

constexpr auto kOperatorSwitches = std::to_array<OperatorSwitch>({
    {"session.disable_quant_qdq", {"DequantizeLinear", "QLinear", "MatMulNBits"}},
    {"session.qdqisint8allowed", {"DequantizeLinear", "QLinear", "QGemm"}},
    {"session.enable_quant_qdq_cleanup", {"DequantizeLinear"}},
    {"optimization.enable_gelu_approximation", {"Gelu", "BiasGelu"}},
    {"mlas.use_lut_gemm", {"MatMulNBits"}},
});

std::string plain_name(std::string_view option) {
  option = trim(option, "-");
  return std::string(option.starts_with("no-") ? option.substr(3) : option);
}

void put_likely_first(std::vector<Move>& moves) {
  std::ranges::stable_sort(moves, std::greater(),
                           [](const Move& move) { return std::pair(move.restores_default, move.is_remedy); });
}

class MoveList {
 public:
  MoveList(const Report& baseline, const TuneOptions& options, bool is_of_workload = false)
      : baseline_(baseline),
        measurement_(baseline.profile->sessions.front()),
        options_(options),
        is_of_workload_(is_of_workload) {}

  /// The same move is in the list, and there it knows its names for --keep.
  void mark_remedies(const std::vector<Finding>& findings) {
    for (Move& move : moves) {
      RunOptions moved{.session = measurement_.settings};
      move.apply(moved);
      move.is_remedy =
          std::ranges::count(findings, join_for_shell(to_flags(moved.session, measurement_.settings)),
                             &Finding::flags) > 0;
      move.restores_default = to_flags(moved.session).size() < to_flags(measurement_.settings).size();
    }
  }

  void add_providers(const std::vector<std::string>& loadable) {
    for (const std::string& provider : loadable) {
      const std::string name = short_provider_name(provider);
      const bool is_current = provider == measurement_.runtime.providers.front();
      // Azure's sends requests to a service, and runs no node here.
      if (!is_current && name != "Azure")
        add({"provider"}, [name](RunOptions& run) { run.session.providers = {{lowercase(name)}}; });
    }
  }

  /// Each acts while its provider is among the best settings. A lower precision can make a provider win that
  /// lost without it, so that also brings its provider.
  void add_provider_options(const std::vector<std::string>& loadable) {
    for (const ProviderOption& option : kProviderOptions) {
      if (std::ranges::count(loadable, full_provider_name(option.provider)) == 0) continue;
      const bool brings_provider = option.lowers_precision && !is_kept({"provider"});
      add({"provider-options", std::string(option.key)}, [option, brings_provider](RunOptions& run) {
        const auto is_own = [&](const ProviderRequest& provider) {
          return same_provider(provider.name, option.provider);
        };
        if (brings_provider && std::ranges::none_of(run.session.providers, is_own))
          run.session.providers = {{lowercase(option.provider)}};
        for (ProviderRequest& provider : run.session.providers) {
          if (!is_own(provider)) continue;
          const auto [entry, is_new] = provider.options.try_emplace(std::string(option.key), option.value);
          // What the user wrote stays, unless the option has known values.
          if (!is_new && !option.usual.empty())
            entry->second = entry->second == option.value ? option.usual : option.value;
        }
      });
    }
    add({"io-binding"}, [](RunOptions& run) {
      run.traffic.io_binding |=
          !run.session.providers.empty() && !facts_of(run.session.providers.front().name).memory_name.empty();
    });
  }

  void add_operator_switches() {
    for (const auto& [key, ops] : kOperatorSwitches) {
      const auto ran = [&](std::string_view op) { return !op.empty() && matters(op); };
      if (std::ranges::any_of(ops, ran) || measurement_.settings.config.contains(key))
        add_config("optimizers", key, "0");
    }
  }

  void add_threads() {
    const int cores = measurement_.machine.usable_cores();
    const bool tries_callers = options_.goal == Goal::kThroughput && !baseline_.generation;
    std::set<int, std::greater<>> counts{cores, std::min(cores, measurement_.machine.physical_cores),
                                         std::max(1, 3 * cores / 4)};
    for (int count = 1; count < cores; count *= 2) counts.insert(count);
    for (const int threads : counts) {
      if (threads != measurement_.threads)
        add({"threads"}, [threads](RunOptions& run) { run.session.threads = threads; });
      if (!tries_callers || threads > cores / 2) continue;
      add({"threads", "concurrency"}, [threads, cores](RunOptions& run) {
        run.session.threads = threads;
        run.traffic.concurrency = cores / threads;
      });
    }
    if (tries_callers)
      add({"concurrency"}, [cores](RunOptions& run) { run.traffic.concurrency = std::max(cores, 2); });
  }

  void add_switches() {
    if (const auto& dims = measurement_.dims; !dims.empty() && (has_short_nodes() || !matters("Conv", 0.4))) {
      add({"fix-dim", "dim"},
          [dims](RunOptions& run) { run.session.fixed_dims.insert(dims.begin(), dims.end()); });
    }
    for (const OptLevel level : {OptLevel::kAll, OptLevel::kExtended, OptLevel::kBasic}) {
      // A lower level only takes away what the nodes show: ORT's layouts, and then its fusions.
      const bool undoes_something =
          level == OptLevel::kExtended
              ? matters("Reorder", 0.05) || matters("Transpose", 0.05)
              : matters("Fused") || matters("Bias") || matters("Skip") || matters("Q");
      if (level > measurement_.settings.opt_level || undoes_something || options_.goal == Goal::kMemory)
        add({"opt-level"}, [level](RunOptions& run) { run.session.opt_level = level; });
    }
    const auto is_set = [&](const char* key) { return measurement_.settings.config.contains(key); };
    if (is_set(kSpinning) || options_.goal == Goal::kCpu || is_of_workload_ ||
        (has_short_nodes() && measurement_.machine.usable_cores() > 1))
      add_config("spinning", kSpinning, "1");
    add_config("denormals", "session.set_denormal_as_zero", "0");
    if (!measurement_.settings.arena || options_.goal == Goal::kMemory || has_short_nodes())
      add({"arena"}, [value = !measurement_.settings.arena](RunOptions& run) { run.session.arena = value; });
    add({"memory-pattern"}, [value = !measurement_.settings.memory_pattern](RunOptions& run) {
      run.session.memory_pattern = value;
    });
    const int parallel =
        measurement_.settings.parallel > 0 ? 0 : std::clamp(measurement_.machine.usable_cores(), 2, 4);
    // Where large nodes already use every core, there is none left for a second branch.
    if (parallel == 0 || has_short_nodes() || !baseline_.pool || baseline_.pool->idle_share > 0.3)
      add({"parallel"}, [parallel](RunOptions& run) { run.session.parallel = parallel; });
    if (options_.goal == Goal::kMemory || is_set("session.disable_prepacking"))
      add_config("prepacking", "session.disable_prepacking", "0");
    // A program's own runs cannot be given either of these.
    if (options_.goal == Goal::kMemory && !is_of_workload_) {
      add_config("arena", kArenaGrowthKey, "0");
      add_config("arena", "memory.enable_memory_arena_shrinkage", "", "cpu:0");
    }
    // Where runs follow each other at once, spinning between them costs nothing.
    if (options_.goal == Goal::kCpu || measurement_.traffic.rate > 0 || is_of_workload_)
      add_config("spinning", "session.force_spinning_stop", "0");
    if (measurement_.threads < 2) return;
    if (has_short_nodes()) add_config("spinning", "session.intra_op.spin_duration_us", "", "1000");
    add_config("threads", "session.dynamic_block_base", "", "4");
  }

  void add_optimisers() {
    for (const auto& [op, optimiser] : kOptimisers) {
      if (!matters(op)) continue;
      add({"optimizers", "config", kDisabledOptimisers}, [name = std::string(optimiser)](RunOptions& run) {
        std::string& disabled = run.session.config[kDisabledOptimisers];
        if (!contains(disabled, name)) disabled += (disabled.empty() ? "" : ";") + name;
      });
    }
  }

  std::vector<Move> moves;

 private:
  /// Whether the operators that start so take enough time for a change in them to show.
  bool matters(std::string_view op, double least_share = 0.03) const {
    double share = 0;
    for (const Row& row : baseline_.node_rows)
      share +=
          baseline_.profile->nodes[row.node].op.starts_with(op) ? baseline_.node_totals.share_of(row) : 0;
    return share >= least_share;
  }

  /// Only then do the costs between nodes count: waking threads, allocating, and computing shapes.
  bool has_short_nodes() const {
    constexpr double kShortUs = 200;
    return baseline_.node_totals.typical_us() <= kShortUs * baseline_.node_totals.calls_per_run;
  }

  bool is_kept(const std::vector<std::string>& names) const {
    return std::ranges::any_of(options_.keep, [&](const std::string& kept) {
      return std::ranges::count(names, plain_name(kept)) > 0;
    });
  }

  void add(std::vector<std::string> names, std::function<void(RunOptions&)> apply) {
    if (!is_kept(names)) moves.push_back({std::move(names), std::move(apply)});
  }

  /// Sets an entry that is as usual to `other`, by default the other of 0 and 1. Takes out one that is not.
  void add_config(const char* name, const std::string& key, const std::string& usual,
                  const std::string& other = "") {
    const auto given = measurement_.settings.config.find(key);
    const bool is_usual = given == measurement_.settings.config.end() || given->second == usual;
    // An override cannot take an entry out.
    const bool restates = is_of_workload_ && !usual.empty();
    add({name, "config", key}, [=](RunOptions& run) {
      run.session.config[key] = !is_usual ? usual : !other.empty() ? other : usual == "1" ? "0" : "1";
      if (!is_usual && !restates) run.session.config.erase(key);
    });
  }

  const Report& baseline_;
  const Session& measurement_;
  const TuneOptions& options_;
  bool is_of_workload_;
};

}  // namespace

void check_kept_options(const std::vector<std::string>& keep) {
  std::vector<std::string> names{"threads",     "provider", "provider-options", "io-binding", "opt-level",
                                 "parallel",    "arena",    "memory-pattern",   "fix-dim",    "dim",
                                 "concurrency", "config",   "spinning",         "denormals",  "prepacking",
                                 "optimizers"};
  for (const ProviderOption& option : kProviderOptions) names.emplace_back(option.key);
  for (const std::string& kept : keep) {
    if (!contains(kept, ".") && std::ranges::count(names, plain_name(kept)) == 0)
      fail<UsageError>("--keep {}: {} A config key works too.", kept, suggest(kept, names));
  }
}

std::vector<Move> list_moves(const Report& baseline, const std::vector<std::string>& loadable_providers,
                             const TuneOptions& options) {
  MoveList list(baseline, options);
  list.add_providers(loadable_providers);
  list.add_provider_options(loadable_providers);
  list.add_operator_switches();
  list.add_threads();
  list.add_switches();
  list.add_optimisers();
  list.mark_remedies(baseline.findings);
  put_likely_first(list.moves);
  return std::move(list.moves);
}

std::vector<Move> list_overrides(const Report& baseline, const TuneOptions& options) {
  std::vector<const Report*> parts = baseline.parts_or_whole();
  std::ranges::stable_sort(parts, std::greater(),
                           [](const Report* part) { return part->sessions.front().total_us; });
  std::vector<Move> moves;
  for (const Report* part : parts) {
    if (part->sessions.front().total_us < 0.02 * parts.front()->sessions.front().total_us) break;
    MoveList list(*part, options, true);
    list.add_operator_switches();
    list.add_threads();
    list.add_switches();
    list.add_optimisers();
    list.mark_remedies(baseline.findings);
    for (Move& move : list.moves) {
      move.apply = [apply = move.apply, setting = from_name<Setting>(move.options.front()),
                    is_config = move.options.size() > 1](RunOptions& run) {
        apply(run);
        if (setting && !is_config) run.restated.insert(*setting);
      };
      moves.push_back(std::move(move));
    }
  }
  put_likely_first(moves);
  return moves;
}

}  // namespace ortprof
