#include "ortprof/measure/runtime_list.hpp"

#include "ortprof/base/fail.hpp"
#include "ortprof/measure/runtime_search.hpp"
#include "ortprof/measure/worker_process.hpp"

namespace ortprof {

RuntimeList list_runtimes(const std::string& request, const std::vector<std::string>& plugins) {
  constexpr double kPatienceSeconds = 60;
  std::vector<RuntimeChoice> choices = request.empty() ? find_runtimes() : std::vector<RuntimeChoice>();
  if (choices.empty()) choices.push_back(choose_runtime(request));
  RuntimeList list{.has_default = request.empty()};
  for (const RuntimeChoice& choice : choices) {
    RuntimeList::Entry& entry = list.entries.emplace_back(
        RuntimeList::Entry{{.runtime = {.path = choice.library.string()}}, choice.origin, ""});
    try {
      entry.details = WorkerProcess({choice.library, kPatienceSeconds}).describe(plugins);
    } catch (const Error& error) {
      if (!request.empty()) throw;
      entry.failure = error.what();
    }
  }
  return list;
}

}  // namespace ortprof
