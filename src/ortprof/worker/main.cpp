// ortprof-worker SCRATCH_FOLDER ORT_LIBRARY verbose|quiet
#include <nlohmann/json.hpp>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/process.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/profile/json_fields.hpp"
#include "ortprof/worker/server.hpp"

namespace ortprof {
namespace {

/// Progress also tells the host that nothing hangs.
class ProgressSender final : public Watcher {
 public:
  explicit ProgressSender(const Channel& host) : host_(host) {}
  void on_progress(std::string_view stage, double fraction) override {
    if (stage != "Reading") host_.send(encode_message({{"stage", stage}, {"progress", fraction}}));
  }

 private:
  const Channel& host_;
};

nlohmann::json answer(Server& server, const nlohmann::json& request) {
  try {
    return {{"result", server.handle(request["command"].get<WorkerCommand>(), request["argument"])}};
  } catch (const UsageError& error) {
    return {{"error", error.what()}, {"usage", true}};
  } catch (const Ort::Exception& error) {
    return {{"error", "ONNX Runtime failed: " + tidy_message(error)}};
  } catch (const std::bad_alloc&) {
    return {{"error", "there is not enough memory. Make the inputs smaller with --dim or --shape."}};
  } catch (const std::exception& error) {
    return {{"error", error.what()}};
  }
}

[[noreturn]] void leave(const Path& scratch) {
  std::error_code ignored;
  std::filesystem::remove_all(scratch, ignored);
  std::_Exit(EXIT_SUCCESS);
}

[[noreturn]] void serve(const Path& scratch, const Path& library, bool verbose) {
  const Channel host = Channel::to_parent([scratch] { leave(scratch); });
  const ProgressSender progress(host);
  Server server(scratch, library, verbose);
  while (const std::optional<std::string> request = host.receive())
    host.send(encode_message(answer(server, decode_message(*request))));
  leave(scratch);
}

}  // namespace
}  // namespace ortprof

int main(int argc, char** argv) try {
  // A write that fails is then an error with a cause.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  // The folder is deleted at the end, so it must be one that ortprof made.
  if (argc != 4 || !ortprof::Path(argv[1]).filename().string().starts_with("ortprof-"))
    ortprof::fail("this program is for ortprof to start");
  ortprof::serve(argv[1], argv[2], std::string_view(argv[3]) == "verbose");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
