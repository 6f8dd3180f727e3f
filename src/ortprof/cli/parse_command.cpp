#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "ortprof/base/text.hpp"
#include "ortprof/cli/command.hpp"
#include "ortprof/cli/completion.hpp"
#include "ortprof/cli/shared_options.hpp"
#include "ortprof/measure/kept_workload.hpp"
#include "ortprof/measure/model_folder.hpp"

namespace ortprof {
namespace {

/// A program's report has a table for each of its sessions.
constexpr size_t kRowsOfEachSession = 6;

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

/// Takes the words after "--" out of a command that may run a program. They stay if they name files to
/// profile.
std::vector<std::string> take_program(std::vector<std::string>& words) {
  const auto dashes = std::ranges::find(words, "--");
  if (dashes == words.end() || dashes + 1 == words.end() ||
      !is_one_of(words.front(), {"record", "diff", "tune", "optimize"}))
    return {};
  const bool is_subject = is_one_of(lowercase(Path(dashes[1]).extension().string()),
                                    {".onnx", ".ort", ".json", ".jsonl", ".gz", ".zst"});
  if (words.front() != "record" && (is_subject || is_kept_workload(dashes[1]) || is_model_folder(dashes[1])))
    return {};
  std::vector<std::string> program(dashes + 1, words.end());
  words.erase(dashes, words.end());
  return program;
}

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "ortprof " + std::string(version()));
    app_.require_subcommand(0, 1);
    app_.footer("ortprof COMMAND --help lists a command's options.");
    app_.get_formatter()->column_width(34);
    app_.get_formatter()->long_option_alignment_ratio(0.07F);
    add_record();
    add_run();
    add_report();
    add_diff();
    add_tune();
    add_optimize();
    CLI::App& runtimes =
        *app_.add_subcommand("runtimes", "List the ORT builds found, with their providers and devices");
    add_runtime_options(OptionGroup(runtimes, "Options"), command_.run);
    add_output_options(runtimes, command_, false);
    app_.add_subcommand("completion", "Print the completion script for a shell")
        ->add_option("SHELL", shell_, "bash, zsh or fish")
        ->required()
        ->option_text(" ");
  }

  Command parse(std::vector<std::string> words) {
    command_.run.command = take_program(words);
    if (!words.empty() && words.front() == "record") command_.view.top = kRowsOfEachSession;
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
    const std::string name = app_.get_subcommands().front()->get_name();
    command_.action = from_name<Action>(name).value_or(Action::kPrint);
    if (command_.action == Action::kPrint) return {.message = completion_script(shell_, describe_commands())};
    if (command_.run.runs && command_.run.seconds) fail<UsageError>("give --runs or --time, not both.");
    assign_files();
    if (command_.action == Action::kOptimize) command_.take_model_from_outputs();

    return std::move(command_);
  }

 private:
  CLI::App& add_command(const std::string& name, const std::string& help, const std::string& files,
                        const std::string& files_help) {
    CLI::App& subcommand = *app_.add_subcommand(name, help);
    subcommand.add_option(files, files_, files_help)->option_text(" ")->delimiter('\0');
    subcommand.usage(fmt::format(
        "Usage: ortprof {0} {1} [OPTIONS]{2}", name,
        name == "report" ? "TRACE..."
        : name == "diff" ? "A [B]"
                         : files,
        is_one_of(name, {"diff", "tune"})
            ? "\n       ortprof " + name + " [OPTIONS] -- COMMAND...   runs a program several times"
            : ""));
    if (name != "report") OptionGroup(subcommand, "").list({"--model"}, "", "", files_);
    return subcommand;
  }

  void add_record() {
    CLI::App& record =
        *app_.add_subcommand("record", "Profile any program that uses ONNX Runtime, unchanged");
    record.usage("Usage: ortprof record [OPTIONS] -- COMMAND...");
    record.footer("Session options override the program's own. The report goes to standard error.");
    record.add_option("COMMAND", files_)->group("");
    const OptionGroup group(record, "Recording");
    group.value("--keep", "DIR", "Keep the models, settings and sampled inputs, for run, diff and tune",
                command_.run.keep);
    add_session_choice(group, command_.session);
    add_method(group, command_.run);
    add_session_options(record, command_.run);
    record.get_option("--threads")->type_name("N")->description("Intra-op threads");
    record.get_option("--provider")->description("Repeat in order of priority");
    add_output_options(record, command_, true);
  }

  void add_run() {
    CLI::App& run =
        add_command("run", "Measure a model and profile it", "MODEL",
                    "An .onnx or .ort file, a model's folder, or a kept workload; --model MODEL is the same");
    add_run_options(run, command_.run);
    const OptionGroup more(run, "Going further");
    add_session_choice(more, command_.session);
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
    const OptionGroup group(report, "Reading");
    group.number<uint32_t>("--warmup", "N", "Leave out each trace's first N runs (default: the cold ones)",
                           command_.run.warmup, 0, UINT32_MAX);
    add_run_range(group, command_);
    group.value("--model", "MODEL", "Map the nodes to this model", command_.run.model);
    add_output_options(report, command_, true);
  }

  void add_diff() {
    CLI::App& diff = add_command("diff", "Compare two models, traces or saved profiles", "SIDES",
                                 "With one model, both sides use it");
    const OptionGroup group(diff, "Comparing");
    group.text({"--a"}, "\"OPTIONS\"", "Run options for side A only",
               [&](const std::string& words) { side_words_[0] += " " + words; });
    group.text({"--b"}, "\"OPTIONS\"", "Run options for side B only",
               [&](const std::string& words) { side_words_[1] += " " + words; });
    group.value("--label-a", "TEXT", "What to call side A", command_.labels[0]);
    group.value("--label-b", "TEXT", "What to call side B", command_.labels[1]);
    group.flag("--accuracy", "Also give each node's error, and how much of it is its own", command_.accuracy);
    group.percent("--threshold", "A smaller change counts as the same (default 2%)", command_.threshold);
    group.percent("--fail-if-slower", "Exit 3 if B is surely this much slower", command_.fail_if_slower);
    group.percent("--fail-if-larger", "Exit 3 if B's peak memory is this much larger",
                  command_.fail_if_larger);
    add_run_range(group, command_);
    add_run_options(diff, command_.run);
    add_output_options(diff, command_, true);
  }

  void add_tune() {
    CLI::App& tune = add_command("tune", "Search the session settings for the fastest", "MODEL",
                                 "The options given are the baseline");
    const OptionGroup group(tune, "Searching");
    group.number("--budget", "SECONDS", "How long to search (default 60)", command_.tune.budget_seconds, 1.0,
                 1e6);
    group.choice<Goal>("--goal", "What to improve", command_.tune.goal);
    group.text({"--keep"}, "OPTION", "Leave an option as given, such as threads",
               [&](const std::string& names) {
                 std::ranges::move(split(names, ','), std::back_inserter(command_.tune.keep));
               });
    group.number("--tolerance", "X", "Largest relative change of an output (default 0.001)",
                 command_.tune.tolerance, 0.0, 1e9);
    add_session_choice(group, command_.session);
    add_run_options(tune, command_.run, false);
    add_output_options(tune, command_, false);
  }

  void add_optimize() {
    CLI::App& optimize =
        add_command("optimize", "Write the fastest rewrite of a model, within an error that you allow",
                    "MODEL", "An .onnx file, or a kept workload");
    const OptionGroup group(optimize, "Searching");
    group.percent("--max-error", "The error allowed in the outputs, on real samples (default: none)",
                  command_.optimize.max_error);
    group.number("--budget", "SECONDS", "How long to search (default 120)", command_.optimize.budget_seconds,
                 1.0, 1e6);
    add_session_choice(group, command_.session);
    add_run_options(optimize, command_.run, false);
    add_output_options(optimize, command_, false);
    optimize.get_option("--output")
        ->description("Write the model as .onnx, and the report as .html .png .svg .csv .md or .json");
  }

  void assign_files() {
    const std::string& name = to_string(command_.action);
    if (name == "runtimes") return;
    const bool has_program = !command_.run.command.empty();
    if (name == "record" && (!has_program || !files_.empty()))
      fail<UsageError>("put the program after --, as in ortprof record -- python app.py.");
    if (has_program && !files_.empty())
      fail<UsageError>("give ortprof {} either {} or a program, not both.", name, files_.front());
    if (has_program) files_.emplace_back();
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
    for (const size_t side : {0, 1}) {
      RunOptions& options = side == 0 ? command_.run : command_.side_b;
      add_side_options(options, [&] {
        const std::string label = parse_side_flags(side == 0 ? "--a" : "--b", side_words_[side], options);
        if (!label.empty()) command_.labels[side] = label;
      });
    }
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
