#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/cli/command.hpp"
#include "ortprof/cli/completion.hpp"
#include "ortprof/record/input_options.hpp"

namespace ortprof {
namespace {

using Handler = std::function<void(const std::string&)>;

/// Adds options to one group of the help. Each takes one word, and may be given again.
class Group {
 public:
  Group(CLI::App& app, std::string title) : app_(app), title_(std::move(title)) {}

  /// The help shows only the first name, so that aliases do not lengthen it.
  void text(const std::vector<std::string>& names, const std::string& word, const std::string& help,
            const Handler& handle) const {
    for (const std::string& name : names) {
      app_.add_option_function<std::string>(name, handle, help)
          ->trigger_on_parse()
          ->option_text(word)
          ->group(&name == names.data() ? title_ : "");
    }
  }

  void list(const std::vector<std::string>& names, const std::string& word, const std::string& help,
            auto& items) const {
    text(names, word, help, [&items](const std::string& item) { items.emplace_back(item); });
  }

  void value(const std::string& name, const std::string& word, const std::string& help, auto& target) const {
    text({name}, word, help, [&target](const std::string& given) { target = given; });
  }

  void choice(const std::string& name, const std::string& choices, const std::string& help,
              const Handler& handle) const {
    text({name}, choices, help, [=](const std::string& given) {
      const std::vector<std::string> words = split(choices, '|');
      if (std::ranges::count(words, given) == 0)
        fail<UsageError>("{} {}: {}", name, given, suggest(given, words));
      handle(given);
    });
  }

  template <typename Number>
  void number(const std::string& name, const std::string& word, const std::string& help, auto& target,
              Number least, Number most) const {
    text({name}, word, help, [=, &target](const std::string& given) {
      const std::optional<Number> parsed = parse_number<Number>(given);
      if (!parsed || !(*parsed >= least && *parsed <= most)) {
        fail<UsageError>("{} {}: give a {}number from {} to {}.", name, given,
                         std::is_integral_v<Number> ? "whole " : "", least, most);
      }
      target = parsed.value_or(least);
    });
  }

  void percent(const std::string& name, const std::string& help, auto& fraction) const {
    text({name}, "N%", help, [=, &fraction](const std::string& given) {
      const std::optional<double> parsed = parse_number<double>(without_suffix(given, "%"));
      const bool may_be_fraction = parsed && !given.ends_with('%') && *parsed > 0 && *parsed < 1;
      if (!parsed || !(*parsed >= 0 && *parsed < 1e6) || may_be_fraction)
        fail<UsageError>("{} {}: give a percentage, such as 5%.", name, given);
      fraction = *parsed / 100;
    });
  }

  void flag(const std::string& name, const std::string& help, bool& target, bool meaning = true) const {
    app_.add_flag_callback(
            name, [&target, meaning] { target = meaning; }, help)
        ->trigger_on_parse()
        ->group(help.empty() ? "" : title_);
  }

 private:
  CLI::App& app_;
  std::string title_;
};

void add_runtime_options(const Group& group, RunOptions& run) {
  group.value("--runtime", "PATH", "ORT's library, a Python environment or a release", run.runtime);
  group.list({"--plugin"}, "LIBRARY", "Load a plugin provider", run.session.plugins);
}

void add_session_options(CLI::App& app, RunOptions& run) {
  SessionSettings& session = run.session;
  const Group group(app, "Session");
  group.number("--threads", "N", "Intra-op threads (default: ORT chooses)", session.threads, 0, 1024);
  group.list({"--provider"}, "NAME[:k=v,...]", "Repeat in order of priority; or auto", session.providers);
  group.choice("--opt-level", "none|basic|extended|layout|all", "Graph optimisation (default all)",
               [&](const std::string& level) { session.opt_level = level; });
  group.text({"--config"}, "KEY=VALUE", "A session, run or ep.dynamic entry", [&](const std::string& entry) {
    const auto [key, value] = split_assignment(entry, "--config");
    session.config[key] = value;
  });
  group.number("--parallel", "N", "The parallel executor, with N inter-op threads", session.parallel, 0,
               1024);
  group.flag("--no-arena", "No CPU memory arena", session.arena, false);
  group.flag("--arena", "", session.arena);
  group.flag("--no-memory-pattern", "No memory pattern", session.memory_pattern, false);
  group.flag("--memory-pattern", "", session.memory_pattern);
  group.text({"--fix-dim"}, "NAME=N", "Let ORT optimise for one size of a dimension",
             [&](const std::string& entry) {
               const auto [name, size] = split_assignment(entry, "--fix-dim");
               session.fixed_dims[name] = parse_number<int64_t>(size).value_or(-1);
               if (session.fixed_dims[name] < 0) fail<UsageError>("--fix-dim {}: write NAME=N.", entry);
             });
  group.list({"--op-library"}, "LIBRARY", "Load custom operators", session.op_libraries);
  add_runtime_options(group, run);
}

void add_run_options(CLI::App& app, RunOptions& run, bool with_counts = true) {
  const Group inputs(app, "Inputs");
  inputs.list({"--dim"}, "NAME=N[,N...]", "Size of a free dimension; a list sweeps", run.dims);
  inputs.list({"--shape", "--shapes", "--data_shape"}, "INPUT=1x3x224x224", "Shape of an input", run.shapes);
  inputs.list({"--input"}, "[INPUT=]PATH", ".npy, .npz, .pb, raw bytes or a test-data folder", run.inputs);
  inputs.list({"--value"}, "INPUT=N", "A value, a list 1,2,3 or a range 0..9", run.values);
  inputs.number<uint64_t>("--seed", "N", "Seed of the generated inputs", run.seed, 0, UINT64_MAX);
  add_session_options(app, run);

  const Group timing(app, "Timing");
  if (with_counts) {
    timing.number<uint32_t>("--runs", "N", "Timed runs; 0 only creates the session", run.runs, 0, 20'000'000);
    timing.number("--time", "SECONDS", "Time for the timed runs (default: a few seconds)", run.seconds, 0.001,
                  1e6);
    timing.choice("--method", "auto|probe|ort|none", "How nodes are timed",
                  [&](const std::string& method) { run.method = method; });
  }
  timing.number<uint32_t>("--warmup", "N", "Leave out the first N runs", run.warmup, 0, 20'000'000);
  timing.number("--concurrency", "N", "Requests in flight at once", run.traffic.concurrency, 1, 1024);
  timing.number("--rate", "N", "Requests a second; latency counts from when each is due", run.traffic.rate,
                0.01, 1e7);
  timing.flag("--io-binding", "Keep inputs and outputs on the device", run.traffic.io_binding);
  timing.number("--timeout", "SECONDS", "Give up on a load or a run (default 600)", run.timeout_seconds,
                0.001, 1e9);
  timing.flag("--verbose", "Show ORT's own log", run.verbose);
}

void add_output_options(CLI::App& app, Command& command, bool with_view) {
  const Group group(app, "Output");
  const auto set_format = [&](const std::string& name) {
    command.format = name == "json"  ? Format::kJson
                     : name == "csv" ? Format::kCsv
                     : name == "md"  ? Format::kMarkdown
                                     : Format::kText;
  };
  group.choice("--format", "text|json|csv|md", "What goes to standard output", set_format);
  app.add_flag_callback("--csv", [=] { set_format("csv"); })->group("");
  group.list({"-o", "--output"}, "FILE", "Also write .html .png .svg .csv .md .json .runs.csv or .trace.json",
             command.outputs);
  if (!with_view) return;
  View& view = command.view;
  group.text({"--by", "-g", "--group_by"}, "KEY[,KEY]", "op, node, provider, shape, module, kernel or run",
             [&](const std::string& keys) { view.by = parse_keys(keys); });
  group.number<size_t>("--depth", "N", "Levels of a module", view.depth, 0, 1000);
  group.number<size_t>("--top", "N", "Rows to show (default 20; 0 for all)", view.top, 0, 1'000'000'000);
  group.text({"--sort"}, "time|self|calls|nodes|name", "Order of the rows",
             [&](const std::string& order) { view.sort = parse_sort_order(order); });
  group.value("--filter", "PATTERN", "Show only rows that match", view.filter);
}

void add_run_range(const Group& group, Command& command) {
  group.value("--run", "last|N|A:B", "Count only these runs of a trace, numbered from 0", command.run_range);
}

/// Joins "-g name args.op_name" and "-g args op_name" into one word.
void join_key_words(std::vector<std::string>& words) {
  for (size_t at = 0; at + 2 < words.size() && words[at] != "--"; ++at) {
    if (!is_one_of(words[at], {"--by", "-g", "--group_by"})) continue;
    std::error_code unreachable;
    while (at + 2 < words.size() && is_key(words[at + 2]) &&
           !std::filesystem::exists(words[at + 2], unreachable)) {
      words[at + 1] += (words[at + 1].ends_with("args") ? "." : ",") + words[at + 2];
      words.erase(words.begin() + static_cast<ptrdiff_t>(at) + 2);
    }
  }
}

RunOptions side_of(RunOptions common, const std::string& flag, const std::string& words) {
  const std::vector<std::string> common_providers = std::exchange(common.session.providers, {});
  CLI::App app;
  app.set_help_flag();
  add_run_options(app, common);
  Group(app, "").value("--model", "", "", common.model);
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    fail<UsageError>("{} \"{}\": {}", flag, words, error.what());
  }
  if (common.session.providers.empty()) common.session.providers = common_providers;
  return common;
}

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "ortprof " + std::string(version()));
    app_.require_subcommand(0, 1);
    app_.footer("ortprof COMMAND --help lists a command's options.");
    app_.get_formatter()->column_width(34);
    app_.get_formatter()->long_option_alignment_ratio(0.07F);
    add_run();
    add_report();
    add_diff();
    add_tune();
    CLI::App& runtimes =
        *app_.add_subcommand("runtimes", "List the ORT builds found, with their providers and devices");
    add_runtime_options(Group(runtimes, "Options"), command_.run);
    add_output_options(runtimes, command_, false);
    app_.add_subcommand("completion", "Print the completion script for a shell")
        ->add_option("SHELL", shell_, "bash, zsh or fish")
        ->required()
        ->option_text(" ");
  }

  Command parse(std::vector<std::string> words) {
    join_key_words(words);
    std::vector<std::string> commands;
    for (const CLI::App* subcommand : std::as_const(app_).get_subcommands({}))
      commands.push_back(subcommand->get_name());
    if (words.empty())
      fail<UsageError>("name a command, as in ortprof run model.onnx. {}", suggest("", commands));
    if (!words.front().starts_with('-') && std::ranges::count(commands, words.front()) == 0) {
      fail<UsageError>("{} is not a command. {}", words.front(), suggest(words.front(), commands));
    }
    try {
      app_.parse(std::vector(words.rbegin(), words.rend()));
    } catch (const CLI::Success& request) {
      std::ostringstream text;
      app_.exit(request, text, text);
      return {.message = text.str()};
    } catch (const CLI::ParseError& error) {
      fail<UsageError>("{}. ortprof {}--help lists the options.", without_suffix(error.what(), "."),
                       words.front().starts_with('-') ? "" : words.front() + " ");
    }
    if (app_.get_subcommands().empty()) return {.message = app_.help()};
    command_.name = app_.get_subcommands().front()->get_name();
    if (command_.name == "completion") return {.message = completion_script(shell_, describe_commands())};
    if (command_.run.runs && command_.run.seconds) fail<UsageError>("give --runs or --time, not both.");
    assign_files();
    return std::move(command_);
  }

 private:
  CLI::App& add_command(const std::string& name, const std::string& help, const std::string& files,
                        const std::string& files_help) {
    CLI::App& subcommand = *app_.add_subcommand(name, help);
    subcommand.add_option(files, files_, files_help)->option_text(" ")->delimiter('\0');
    subcommand.usage(fmt::format("Usage: ortprof {} {} [OPTIONS]", name,
                                 name == "report" ? "TRACE..."
                                 : name == "diff" ? "A [B]"
                                                  : files));
    if (name != "report") Group(subcommand, "").list({"--model"}, "", "", files_);
    return subcommand;
  }

  void add_run() {
    CLI::App& run = add_command("run", "Measure a model and profile it", "MODEL",
                                "An .onnx or .ort file; --model MODEL is the same");
    add_run_options(run, command_.run);
    const Group more(run, "Going further");
    more.flag("--roofline", "Measure the machine's peaks, and say what bounds each node",
              command_.run.roofline);
    more.flag("--verify", "Measure each finding's remedy", command_.run.verify);
    more.value("--save-optimized", "FILE", "Keep ORT's optimised model", command_.run.save_optimized);
    more.value("--save-trace", "FILE", "Keep a trace from ORT's own profiler", command_.run.save_trace);
    add_output_options(run, command_, true);
  }

  void add_report() {
    CLI::App& report = add_command("report", "Analyse ORT traces or saved profiles; needs no ORT", "TRACE",
                                   "Files, folders, or - for standard input");
    const Group group(report, "Reading");
    group.number<uint32_t>("--warmup", "N", "Leave out each trace's first N runs (default 1)",
                           command_.run.warmup, 0, UINT32_MAX);
    add_run_range(group, command_);
    group.value("--model", "MODEL", "Map the nodes to this model", command_.run.model);
    add_output_options(report, command_, true);
  }

  void add_diff() {
    CLI::App& diff = add_command("diff", "Compare two models, traces or saved profiles", "SIDES",
                                 "With one model, both sides use it");
    const Group group(diff, "Comparing");
    group.text({"--a"}, "\"OPTIONS\"", "Run options for side A only",
               [&](const std::string& words) { side_words_[0] += " " + words; });
    group.text({"--b"}, "\"OPTIONS\"", "Run options for side B only",
               [&](const std::string& words) { side_words_[1] += " " + words; });
    group.percent("--threshold", "A smaller change counts as the same (default 2%)", command_.threshold);
    group.percent("--fail-if-slower", "Exit 3 if B is surely this much slower", command_.fail_if_slower);
    add_run_range(group, command_);
    add_run_options(diff, command_.run);
    add_output_options(diff, command_, true);
  }

  void add_tune() {
    CLI::App& tune = add_command("tune", "Search the session settings for the fastest", "MODEL",
                                 "The options given are the baseline");
    const Group group(tune, "Searching");
    group.number("--budget", "SECONDS", "How long to search (default 60)", command_.tune.budget_seconds, 1.0,
                 1e6);
    group.choice("--goal", "latency|p99|throughput|cpu|memory", "What to improve",
                 [&](const std::string& goal) { command_.tune.goal = goal; });
    group.text({"--keep"}, "OPTION", "Leave an option as given, such as threads",
               [&](const std::string& names) {
                 std::ranges::move(split(names, ','), std::back_inserter(command_.tune.keep));
               });
    group.number("--tolerance", "X", "Largest relative change of an output (default 0.001)",
                 command_.tune.tolerance, 0.0, 1e9);
    add_run_options(tune, command_.run, false);
    add_output_options(tune, command_, false);
  }

  void assign_files() {
    const std::string& name = command_.name;
    if (name == "runtimes") return;
    if (files_.empty())
      fail<UsageError>("name {}. ortprof {} --help lists the options.",
                       name == "report" ? "a trace"
                       : name == "diff" ? "two models or traces"
                                        : "a model",
                       name);
    if (name == "report") return command_.traces.assign(files_.begin(), files_.end());
    if (files_.size() > (name == "diff" ? 2 : 1))
      fail<UsageError>("{} is one file too many for ortprof {}.", files_.back(), name);
    command_.run.model = files_.front();
    if (name != "diff") return;
    command_.side_b = command_.run;
    command_.side_b.model = files_.back();
    command_.run = side_of(command_.run, "--a", side_words_[0]);
    command_.side_b = side_of(command_.side_b, "--b", side_words_[1]);
  }

  std::vector<CommandOutline> describe_commands() const {
    std::vector<CommandOutline> commands;
    for (const CLI::App* subcommand : app_.get_subcommands({})) {
      CommandOutline& outline = commands.emplace_back(CommandOutline{subcommand->get_name(), {}});
      for (const CLI::Option* option : subcommand->get_options()) {
        if (option->get_group().empty() || option->get_lnames().empty()) continue;
        const std::string& word = option->get_option_text();
        outline.options.push_back({option->get_lnames().front(), contains(word, "|") && !contains(word, ":")
                                                                     ? split(word, '|')
                                                                     : std::vector<std::string>()});
      }
    }
    return commands;
  }

  CLI::App app_{"Where does an ONNX model spend its time in ONNX Runtime, did a change help, and what next?",
                "ortprof"};
  Command command_;
  std::vector<std::string> files_;
  std::array<std::string, 2> side_words_;
  std::string shell_;
};

}  // namespace

Command parse_command(std::vector<std::string> words) { return Parser().parse(std::move(words)); }

}  // namespace ortprof
