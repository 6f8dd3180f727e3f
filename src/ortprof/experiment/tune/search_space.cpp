#include "ortprof/experiment/tune/search_space.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/profile/provider.hpp"

namespace ortprof {
namespace {

constexpr const char* kDisabledOptimisers = "optimization.disable_specified_optimizers";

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

std::string plain_name(std::string_view option) {
  option = trim(option, "-");
  return std::string(option.starts_with("no-") ? option.substr(3) : option);
}

class MoveList {
 public:
  MoveList(const Report& baseline, const TuneOptions& options)
      : baseline_(baseline), measurement_(baseline.profile->sessions.front()), options_(options) {}

  void add_remedies() {
    for (const Finding& finding : baseline_.findings) {
      if (!finding.settings) continue;
      // The same move is further down the list, and there it knows its names for --keep.
      const auto remedy = std::ranges::find_if(moves, [&](const Move& move) {
        RunOptions moved{.session = measurement_.settings};
        move.apply(moved);
        return moved.session == finding.settings;
      });
      if (remedy != moves.end()) std::rotate(moves.begin(), remedy, remedy + 1);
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

  void add_threads() {
    const int cores = measurement_.machine.usable_cores();
    std::set<int, std::greater<>> counts{cores, std::min(cores, measurement_.machine.physical_cores),
                                         std::max(1, 3 * cores / 4)};
    for (int count = 1; count < cores; count *= 2) counts.insert(count);
    for (const int threads : counts) {
      if (threads != measurement_.threads)
        add({"threads"}, [threads](RunOptions& run) { run.session.threads = threads; });
      if (options_.goal != Goal::kThroughput || threads > cores / 2) continue;
      add({"threads", "concurrency"}, [threads, cores](RunOptions& run) {
        run.session.threads = threads;
        run.traffic.concurrency = cores / threads;
      });
    }
    if (options_.goal == Goal::kThroughput)
      add({"concurrency"}, [cores](RunOptions& run) { run.traffic.concurrency = std::max(cores, 2); });
  }

  void add_switches() {
    if (const auto& dims = measurement_.dims; !dims.empty()) {
      add({"fix-dim", "dim"},
          [dims](RunOptions& run) { run.session.fixed_dims.insert(dims.begin(), dims.end()); });
    }
    for (const OptLevel level : {OptLevel::kAll, OptLevel::kExtended, OptLevel::kBasic})
      add({"opt-level"}, [level](RunOptions& run) { run.session.opt_level = level; });
    add_config("spinning", "session.intra_op.allow_spinning", "1");
    add_config("denormals", "session.set_denormal_as_zero", "0");
    add({"arena"}, [value = !measurement_.settings.arena](RunOptions& run) { run.session.arena = value; });
    add({"memory-pattern"}, [value = !measurement_.settings.memory_pattern](RunOptions& run) {
      run.session.memory_pattern = value;
    });
    const int parallel =
        measurement_.settings.parallel > 0 ? 0 : std::clamp(measurement_.machine.usable_cores(), 2, 4);
    add({"parallel"}, [parallel](RunOptions& run) { run.session.parallel = parallel; });
    if (options_.goal == Goal::kMemory) add_config("prepacking", "session.disable_prepacking", "0");
    if (options_.goal == Goal::kCpu) add_config("spinning", "session.force_spinning_stop", "0");
  }

  void add_optimisers() {
    for (const auto& [op, optimiser] : kOptimisers) {
      if (std::ranges::count(baseline_.profile->nodes, op, &Node::op) == 0) continue;
      add({"optimizers", "config", kDisabledOptimisers}, [name = std::string(optimiser)](RunOptions& run) {
        std::string& disabled = run.session.config[kDisabledOptimisers];
        if (!contains(disabled, name)) disabled += (disabled.empty() ? "" : ";") + name;
      });
    }
  }

  std::vector<Move> moves;

 private:
  void add(std::vector<std::string> names, std::function<void(RunOptions&)> apply) {
    const auto pins = [&](const std::string& kept) {
      return std::ranges::count(names, plain_name(kept)) > 0;
    };
    if (std::ranges::none_of(options_.keep, pins)) moves.push_back({std::move(names), std::move(apply)});
  }

  /// Flips a 0 or 1 whose default is `usual`.
  void add_config(const char* name, const std::string& key, const std::string& usual) {
    const auto given = measurement_.settings.config.find(key);
    const bool is_usual = given == measurement_.settings.config.end() || given->second == usual;
    add({name, "config", key}, [=](RunOptions& run) {
      run.session.config[key] = usual == "1" ? "0" : "1";
      if (!is_usual) run.session.config.erase(key);
    });
  }

  const Report& baseline_;
  const Session& measurement_;
  const TuneOptions& options_;
};

}  // namespace

void check_kept_options(const std::vector<std::string>& keep) {
  const std::vector<std::string> names{"threads",        "provider",  "opt-level",  "parallel",    "arena",
                                       "memory-pattern", "fix-dim",   "dim",        "concurrency", "config",
                                       "spinning",       "denormals", "prepacking", "optimizers"};
  for (const std::string& kept : keep) {
    if (!contains(kept, ".") && std::ranges::count(names, plain_name(kept)) == 0)
      fail<UsageError>("--keep {}: {} A config key works too.", kept, suggest(kept, names));
  }
}

std::vector<Move> list_moves(const Report& baseline, const std::vector<std::string>& loadable_providers,
                             const TuneOptions& options) {
  MoveList list(baseline, options);
  list.add_providers(loadable_providers);
  list.add_threads();
  list.add_switches();
  list.add_optimisers();
  list.add_remedies();
  return std::move(list.moves);
}

}  // namespace ortprof
