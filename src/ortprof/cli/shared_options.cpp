#include "ortprof/cli/shared_options.hpp"

#include "ortprof/cli/option_syntax.hpp"
#include "ortprof/profile/provider.hpp"

namespace ortprof {

void add_session_options(CLI::App& app, RunOptions& run) {
  SessionSettings& session = run.session;
  const OptionGroup group(app, "Session");
  group.number_or_sweep("--threads", "Intra-op threads (default: ORT chooses); a list sweeps",
                        session.threads, run.thread_counts, 0, 1024);
  group.text({"--provider"}, "NAME[:k=v,...]", "Repeat in order of priority; or auto",
             [&](const std::string& word) { session.providers.push_back(parse_provider(word)); });
  group.choice<OptLevel>("--opt-level", "Graph optimisation (default all)", session.opt_level);
  group.text({"--config"}, "KEY=VALUE", "A session, run or ep.dynamic entry", [&](const std::string& entry) {
    const auto [key, value] = split_assignment(entry, "--config");
    session.config[key] = value;
  });
  group.number("--parallel", "N", "The parallel executor, with N inter-op threads", session.parallel, 0,
               1024);
  group.flag("--no-arena", "No CPU memory arena", session.arena, false);
  group.flag("--arena", "The arena, even if a program switches it off", session.arena);
  group.flag("--no-memory-pattern", "No memory pattern", session.memory_pattern, false);
  group.flag("--memory-pattern", "", session.memory_pattern);
  group.text({"--fix-dim"}, "NAME=N", "Let ORT optimise for one size of a dimension",
             [&](const std::string& entry) {
               const auto [name, size] = split_assignment(entry, "--fix-dim");
               session.fixed_dims[name] = parse_number<int64_t>(size).value_or(-1);
               if (session.fixed_dims[name] < 0) fail<UsageError>("--fix-dim {}: write NAME=N.", entry);
             });
  group.list({"--op-library"}, "LIBRARY", "Load custom operators", session.op_libraries);
  group.text({"--replace"}, "OLD=NEW", "Give a program or a workload another model",
             [&](const std::string& entry) {
               const auto [old, replacement] = split_assignment(entry, "--replace");
               run.replacements[old] = replacement;
             });
  for (const std::string& name : names_of<Setting>())
    group.on_use("--" + name, [&run, name] { run.restated.insert(from_name<Setting>(name).value()); });
}

void add_session_choice(const OptionGroup& group, std::string& session) {
  group.value("--session", "NAME", "Only this session of a program, a workload or a merged report", session);
}

void add_method(const OptionGroup& group, RunOptions& run) {
  group.choice("--method", "auto|probe|ort|none", "How nodes are timed",
               [&](const std::string& method) { run.method = from_name<Instrument>(method); });
}

void add_runtime_options(const OptionGroup& group, RunOptions& run) {
  group.value("--runtime", "PATH", "ORT's library, a Python environment or a release", run.runtime);
  group.list({"--plugin"}, "LIBRARY", "Load a plugin provider", run.session.plugins);
}

void add_run_options(CLI::App& app, RunOptions& run, bool with_counts) {
  const OptionGroup inputs(app, "Inputs");
  inputs.text({"--dim"}, "NAME=N[,N...]", "Size of a free dimension; a list sweeps",
              [&](const std::string& word) { parse_dims(word, run.dims); });
  inputs.text({"--shape", "--shapes", "--data_shape"}, "INPUT=1x3x224x224",
              "Shape of an input; several sweep",
              [&](const std::string& word) { parse_shapes(word, run.shapes); });
  inputs.text({"--input"}, "[INPUT=]PATH", ".npy, .npz, .pb, raw bytes, or a folder; several take turns",
              [&](const std::string& word) { run.inputs.push_back(parse_input(word)); });
  inputs.text({"--value"}, "INPUT=N", "A value, a list 1,2,3 or a range 0..9",
              [&](const std::string& word) { run.values.push_back(parse_value(word)); });
  inputs.number<uint64_t>("--seed", "N", "Seed of the generated inputs", run.seed, 0, UINT64_MAX);
  inputs.number_or_sweep("--prompt", "Tokens in a language model's prompt (default 128); a list sweeps",
                         run.prompt, run.prompts, 1, 1 << 20);
  inputs.number("--generate", "N", "Tokens to generate (default 64)", run.generate, 1, 1 << 16);
  add_session_options(app, run);
  add_runtime_options(OptionGroup(app, "Session"), run);

  const OptionGroup timing(app, "Timing");
  if (with_counts) {
    timing.number<uint32_t>("--runs", "N", "Timed runs; 0 only creates the session", run.runs, 0, 20'000'000);
    timing.number("--time", "SECONDS", "Time for the timed runs (default: a few seconds)", run.seconds, 0.001,
                  1e6);
    add_method(timing, run);
  }
  timing.number<uint32_t>("--warmup", "N", "Leave out the first N runs", run.warmup, 0, 20'000'000);
  timing.number_or_sweep("--concurrency", "Requests in flight at once; a list sweeps",
                         run.traffic.concurrency, run.concurrencies, 1, 1024);
  timing.number("--rate", "N", "Requests a second; latency counts from when each is due", run.traffic.rate,
                0.01, 1e7);
  timing.flag("--io-binding", "Keep inputs and outputs on the device", run.traffic.io_binding);
  timing.number("--timeout", "SECONDS", "Give up on a load or a run (default 600)", run.timeout_seconds,
                0.001, 1e9);
  timing.flag("--verbose", "Show ORT's own log", run.verbose);
}

void add_output_options(CLI::App& app, Command& command, bool with_view) {
  const OptionGroup group(app, "Output");
  const auto set_format = [&](const std::string& name) {
    command.format = name == "json"  ? Format::kJson
                     : name == "csv" ? Format::kCsv
                     : name == "md"  ? Format::kMarkdown
                                     : Format::kText;
  };
  group.choice("--format", "text|json|csv|md", "The form of the printed result", set_format);
  group.action("--csv", "", [=](bool on) { set_format(on ? "csv" : "text"); });
  group.list({"-o", "--output"}, "FILE",
             "Also write .html .png .svg .csv .md .json .runs.csv .trace.json .explorer.json or .netron.json",
             command.outputs);
  View& view = command.view;
  group.value("--title", "TEXT", "The heading of the result", view.title);
  if (!with_view) return;
  group.text({"--by", "-g", "--group_by"}, "KEY[,KEY]",
             "op, node, provider, shape, module, kernel, run, session, phase or sample",
             [&](const std::string& keys) { view.by = parse_keys(keys); });
  group.number<size_t>("--depth", "N", "Levels of a module", view.depth, 0, 1000);
  group.number<size_t>("--top", "N", "Rows to show (default 20; 0 for all)", view.top, 0, 1'000'000'000);
  group.text({"--sort"}, "time|self|calls|nodes|memory|name", "Order of the rows",
             [&](const std::string& order) { view.sort = parse_sort_order(order); });
  group.value("--filter", "PATTERN", "Show only rows that match", view.filter);
}

void add_run_range(const OptionGroup& group, Command& command) {
  group.text({"--run"}, "last|N|A:B", "Count only these runs of a trace, numbered from 0",
             [&](const std::string& word) { command.run_range = parse_run_range(word); });
  add_session_choice(group, command.session);
}

}  // namespace ortprof
