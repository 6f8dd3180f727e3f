// library-call JOB FILE: makes one call of libortprof, as a user's program would.
#include <functional>
#include <iostream>
#include <map>

#include "ortprof/api/ortprof.hpp"

int main(int argc, char** argv) try {
  using namespace ortprof;
  if (argc != 3) throw UsageError("give a job and a file.");
  const Path file = argv[2];
  const RunOptions brief{.model = file, .runs = 20};
  const std::map<std::string, std::function<std::string()>> jobs{
      {"report", [&] { return render(report({file}), Format::kText); }},
      {"nodes", [&] { return render(report({file}, {.view = {.by = {Key::kNode}}}), Format::kText); }},
      {"html", [&] { return render(report({file}), Format::kHtml); }},
      {"diff-traces", [&] { return render(diff({.model = file}, {.model = file}), Format::kText); }},
      {"run", [&] { return render(run(brief), Format::kText); }},
      {"diff-models", [&] { return render(diff(brief, brief), Format::kText); }},
      {"tune", [&] { return render(tune({.model = file}, {.budget_seconds = 2}), Format::kText); }},
      {"runtimes", [&] { return render(list_runtimes(), Format::kText); }},
  };
  std::cout << jobs.at(argv[1])();
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
